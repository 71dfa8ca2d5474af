// What each processor's layout is built with.
#pragma once

#include "plan/layout.h"

void layout_set_rewrite(struct layout *layout, uint32_t offset, enum rewrite_kind kind);
void layout_add_detour(struct layout *layout, struct detour detour);

// Whether a signal handler may know its instructions by their addresses, so that one which can fault must
// stay where it is.
bool routine_expects_faults(const struct survey *survey, const struct routine *routine);

const struct branch *first_jump_to(const struct survey *survey, uint32_t target);
const struct return_load *first_return_load(const struct survey *survey, uint32_t offset);

#define FOR_EACH_JUMP_TO(jump, survey, start, end)                                                      \
	for (const struct branch *(jump) = first_jump_to(survey, start);                                \
	     (jump) && (jump) < &g_array_index((survey)->jumps, struct branch, (survey)->jumps->len) && \
	     (jump)->target < (end);                                                                    \
	     (jump)++)

#define FOR_EACH_RETURN_LOAD(load, survey, routine)                                           \
	for (const struct return_load *(load) = first_return_load(survey, (routine)->offset); \
	     (load) &&                                                                        \
	     (load) < &g_array_index((survey)->return_loads, struct return_load,              \
				     (survey)->return_loads->len) &&                          \
	     (load)->offset < (routine)->offset + (routine)->size;                            \
	     (load)++)

// A jump to its own first byte is a loop, unless it would have gone through mcount again.
static inline bool is_new_call(const struct routine *routine, const struct branch *jump)
{
	return jump->target == routine->offset &&
	       (jump->source - routine->offset >= routine->size || (routine->flags & ROUTINE_PROFILED));
}
