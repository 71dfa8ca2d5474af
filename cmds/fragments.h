// Text that is worked out once for an id (a function's or a task's) and then copied for every event.
#pragma once

#include "trace/trace.h"
#include "utils/output.h"

#define FRAGMENT_STRIDE 32 // a fragment may be read in blocks of this size

struct fragment {
	const char *text; // NULL until it is set. A NUL follows it
	size_t size;
};

// All zeros is empty.
struct fragments {
	struct fragment *by_id;
	uint32_t count;
	GSList *blocks;
	char *cursor; // in the newest block
	size_t room;
};

// NULL if it was not set yet. Valid until another one is set; its text stays.
static inline const struct fragment *fragment_find(const struct fragments *fragments, uint32_t id)
{
	return G_LIKELY(id < fragments->count && fragments->by_id[id].text) ? &fragments->by_id[id] : NULL;
}

// Room for `size` bytes and PUT_MAX more. Fill it with put_*(), then commit the end.
char *fragment_reserve(struct fragments *fragments, size_t size);
const struct fragment *fragment_commit(struct fragments *fragments, uint32_t id, char *end);
const struct fragment *fragment_set(struct fragments *fragments, uint32_t id, const char *format, ...)
	PRINTF_LIKE(3);
const struct fragment *fragment_set_escaped(struct fragments *fragments, uint32_t id, enum escape escape,
					    const char *text);
void fragments_clear(struct fragments *fragments);
#define scoped_fragments __attribute__((cleanup(fragments_clear))) struct fragments

// For a set that holds nothing but escaped names.
static inline const struct fragment *fragment_name(struct fragments *names, struct trace *trace,
						   uint32_t function, enum escape escape)
{
	const struct fragment *known = fragment_find(names, function);
	return known ? known
		     : fragment_set_escaped(names, function, escape, trace_function_name(trace, function));
}

// May write FRAGMENT_STRIDE bytes too many: a copy of a fixed size is a couple of instructions.
static inline char *put_fragment(char *to, const struct fragment *fragment)
{
	const struct fragment from = *fragment;
	size_t done = 0;
	do
		memcpy(to + done, from.text + done, FRAGMENT_STRIDE);
	while ((done += FRAGMENT_STRIDE) < from.size);
	return to + from.size;
}

static inline void output_fragment(struct output *out, const struct fragment *fragment)
{
	output_commit(out, put_fragment(output_reserve(out, fragment->size), fragment));
}
