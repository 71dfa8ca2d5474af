#include "trace/profile/histogram.h"

#define BUCKETS_PER_OCTAVE (1U << HISTOGRAM_PRECISION_BITS)
#define WIDENING_STEP 16

uint64_t histogram_bucket_start(uint32_t bucket)
{
	if (bucket < BUCKETS_PER_OCTAVE)
		return bucket;
	uint64_t leading_bits = BUCKETS_PER_OCTAVE + bucket % BUCKETS_PER_OCTAVE;
	return leading_bits << (bucket / BUCKETS_PER_OCTAVE - 1);
}

void histogram_widen(struct histogram *histogram, uint32_t bucket)
{
	uint32_t first = bucket - bucket % WIDENING_STEP;
	uint32_t end = first + WIDENING_STEP;
	if (histogram->length) {
		first = MIN(first, histogram->first);
		end = MAX(end, histogram->first + histogram->length);
	}
	uint64_t *counts = g_new0(uint64_t, end - first);
	if (histogram->length)
		memcpy(counts + (histogram->first - first), histogram->counts,
		       histogram->length * sizeof(*counts));
	g_free(histogram->counts);
	*histogram = (struct histogram){ .counts = counts, .first = first, .length = end - first };
}

void histogram_merge(struct histogram *histogram, const struct histogram *other)
{
	if (!other->length)
		return;
	histogram_widen(histogram, other->first);
	histogram_widen(histogram, other->first + other->length - 1);
	for (uint32_t i = 0; i < other->length; i++)
		histogram->counts[other->first - histogram->first + i] += other->counts[i];
}

void histogram_clear(struct histogram *histogram)
{
	g_free(histogram->counts);
	*histogram = (struct histogram){ 0 };
}

uint64_t histogram_count(const struct histogram *histogram, uint32_t first, uint32_t end)
{
	uint64_t count = 0;
	end = MIN(end, histogram->first + histogram->length);
	for (uint32_t bucket = MAX(first, histogram->first); bucket < end; bucket++)
		count += histogram->counts[bucket - histogram->first];
	return count;
}

uint64_t histogram_quantile(const struct histogram *histogram, uint32_t per_mille)
{
	uint64_t rank = (histogram_count(histogram, 0, UINT32_MAX) * per_mille + 999) / 1000;
	uint64_t seen = 0;
	for (uint32_t i = 0; i < histogram->length; i++) {
		seen += histogram->counts[i];
		if (seen < rank)
			continue;
		uint64_t start = histogram_bucket_start(histogram->first + i);
		return start + (histogram_bucket_start(histogram->first + i + 1) - start) / 2;
	}
	return 0;
}
