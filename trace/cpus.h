// Which processors a task ran on, as the kernel's scheduling events tell.
#pragma once

#include "trace/trace.h"

#define MAX_CPUS 1024

// All zeros is empty.
struct cpu_list {
	uint64_t words[MAX_CPUS / 64];
};

// Comes before the next one. False if the recording does not tell.
bool trace_load_cpus(struct trace *trace);
// Adds those that the task ran on between these times.
void cpu_list_add_stays(struct cpu_list *cpus, const struct trace_task *task, uint64_t start, uint64_t end);
void cpu_list_merge(struct cpu_list *cpus, const struct cpu_list *other);
uint32_t cpu_list_count(const struct cpu_list *cpus);
// For g_free(), in the kernel's notations: "0000000d" and "0,2-3".
char *cpu_list_mask_text(const struct cpu_list *cpus);
char *cpu_list_text(const struct cpu_list *cpus);
