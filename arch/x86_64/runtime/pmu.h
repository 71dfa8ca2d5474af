// Reading a performance counter from user space.
#pragma once

#include <stdint.h>

// What perf_event_attr.config1 needs for that.
#define PMU_USER_ACCESS 0

static inline uint64_t pmu_read(uint32_t counter)
{
	uint32_t low, high;
	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(counter) : "memory");
	return (uint64_t)high << 32 | low;
}
