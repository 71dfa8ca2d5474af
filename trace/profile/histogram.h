// Durations in log-linear buckets: exact below 128 ns, and each bucket above at most 1/64 of its
// value wide, so that its middle is within 0.8%. Only the range of buckets in use takes memory.
#pragma once

#include <glib.h>
#include <stdint.h>

#define HISTOGRAM_PRECISION_BITS 6

// All zeros is empty.
struct histogram {
	uint64_t *counts; // of the buckets from `first`
	uint32_t first;
	uint32_t length;
};

static inline uint32_t histogram_bucket(uint64_t value)
{
	uint32_t shift =
		63 - HISTOGRAM_PRECISION_BITS - __builtin_clzll(value | 1 << HISTOGRAM_PRECISION_BITS);
	return (shift << HISTOGRAM_PRECISION_BITS) + (value >> shift);
}

uint64_t histogram_bucket_start(uint32_t bucket);
void histogram_widen(struct histogram *histogram, uint32_t bucket);

static inline void histogram_add(struct histogram *histogram, uint64_t value)
{
	uint32_t bucket = histogram_bucket(value);
	if (G_UNLIKELY(bucket - histogram->first >= histogram->length))
		histogram_widen(histogram, bucket);
	histogram->counts[bucket - histogram->first]++;
}

void histogram_merge(struct histogram *histogram, const struct histogram *other);
void histogram_clear(struct histogram *histogram);
// The smallest value that at least this share of the values do not exceed; 0 if there are none.
uint64_t histogram_quantile(const struct histogram *histogram, uint32_t per_mille);
// The values in the buckets from `first` up to, but not including, `end`.
uint64_t histogram_count(const struct histogram *histogram, uint32_t first, uint32_t end);
