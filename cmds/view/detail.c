#include "cmds/view/detail.h"

// A kept call brings up to two runs with it: one before it and one at the end of its inside.
#define SLICES_PER_KEPT_CALL 3
#define MAX_SLOWEST 10
#define MAX_RESOLUTION 1000
// The calls that fill one's duration do so at each of several depths.
#define TYPICAL_NESTING 4

uint64_t detail_threshold(const struct histogram *histogram, uint64_t count)
{
	uint64_t seen = 0;
	for (uint32_t i = histogram->length; i--;) {
		seen += histogram->counts[i];
		if (seen > count)
			return histogram_bucket_start(histogram->first + i + 1);
	}
	return 0;
}

struct detail detail_choose(const struct profile *profile, uint64_t budget, uint64_t elapsed)
{
	struct histogram all = { 0 };
	for (size_t i = 0; i < profile->count; i++) {
		if (profile->rows[i].stats.spread)
			histogram_merge(&all, &profile->rows[i].stats.spread->histogram);
	}
	struct detail detail = { 0 };
	if (!budget || detail_threshold(&all, budget)) {
		uint64_t kept = budget / SLICES_PER_KEPT_CALL;
		uint64_t per_function = kept / MAX(profile->count, 1) / TYPICAL_NESTING;
		detail.threshold = kept ? detail_threshold(&all, kept) : UINT64_MAX;
		detail.run_span = kept ? MAX(detail.threshold, elapsed / kept) : UINT64_MAX;
		detail.slowest = CLAMP(per_function, 1, MAX_SLOWEST);
		detail.resolution = MIN(per_function, MAX_RESOLUTION);
	}
	histogram_clear(&all);
	return detail;
}
