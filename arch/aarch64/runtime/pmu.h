// Reading a performance counter from user space, which the sysctl kernel.perf_user_access must allow.
#pragma once

#include <stdint.h>

// What perf_event_attr.config1 needs for that: the "rdpmc" bit of the kernel's arm64/perf.rst.
#define PMU_USER_ACCESS 2
#define PMU_CYCLE_COUNTER 31
#define PMU_INSTRUCTION_COUNTER 32

static inline uint64_t pmu_read(uint32_t counter)
{
	uint64_t value;
	if (counter == PMU_CYCLE_COUNTER)
		__asm__ volatile("mrs %0, pmccntr_el0" : "=r"(value) : : "memory");
	else if (counter == PMU_INSTRUCTION_COUNTER)
		__asm__ volatile("mrs %0, s3_3_c9_c4_0 // pmicntr_el0" : "=r"(value) : : "memory");
	else
		__asm__ volatile("msr pmselr_el0, %1; isb; mrs %0, pmxevcntr_el0"
				 : "=r"(value)
				 : "r"((uint64_t)counter)
				 : "memory");
	return value;
}
