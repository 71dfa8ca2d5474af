// Binary search for a boundary, which bsearch() cannot find. A macro, so that the test is inlined.
#pragma once

#include <stddef.h>

// How many of `count` items pass `test`, an expression in their index `i`. Those that pass must come first.
#define BISECT(i, count, test)                                     \
	({                                                         \
		size_t bisect_low = 0, bisect_high = (count);      \
		while (bisect_low < bisect_high) {                 \
			size_t i = (bisect_low + bisect_high) / 2; \
			if (test)                                  \
				bisect_low = (i) + 1;              \
			else                                       \
				bisect_high = (i);                 \
		}                                                  \
		bisect_low;                                        \
	})
