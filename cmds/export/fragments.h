// Text that is worked out once for an id (a function's or a task's) and then copied for every event.
#pragma once

#include "trace/trace.h"
#include "utils/output.h"

struct fragment {
	char *text; // NULL until it is set
	size_t size;
};

// All zeros is empty.
struct fragments {
	struct fragment *by_id;
	size_t count;
};

// NULL if it was not set yet.
static inline const struct fragment *fragment_find(const struct fragments *fragments, uint32_t id)
{
	return G_LIKELY(id < fragments->count && fragments->by_id[id].text) ? &fragments->by_id[id] : NULL;
}

const struct fragment *fragment_set(struct fragments *fragments, uint32_t id, const char *format, ...)
	PRINTF_LIKE(3);
void fragments_clear(struct fragments *fragments);

// For a set that holds nothing but escaped names.
const struct fragment *fragment_name(struct fragments *names, struct trace *trace, uint32_t function,
				     enum escape escape);

#define FRAGMENT_SHORT 32

// May write FRAGMENT_SHORT bytes: a copy of a fixed size is a couple of instructions.
static inline char *put_fragment(char *to, const struct fragment *fragment)
{
	if (G_LIKELY(fragment->size <= FRAGMENT_SHORT))
		memcpy(to, fragment->text, FRAGMENT_SHORT);
	else
		memcpy(to, fragment->text, fragment->size);
	return to + fragment->size;
}
