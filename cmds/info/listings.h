// info's tables: threads, symbols and patches.
#pragma once

#include "trace/trace.h"
#include "utils/output.h"

struct listed_thread {
	uint32_t tid;
	bool is_process;
	bool begins_session;
	uint64_t time;
	uint64_t data_size;
	const char *name;
};

GArray *info_list_threads(const struct trace *trace); // of struct listed_thread, in tid order
// How many functions could not be patched, for g_free(); NULL if none.
char *info_describe_refused_patches(const struct trace *trace);

void info_print_threads(struct output *out, const struct trace *trace);
void info_print_symbols(struct output *out, struct trace *trace);
void info_print_patches(struct output *out, struct trace *trace);
