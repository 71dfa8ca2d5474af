// For the tightest loops: the walk's position stays in registers for as long as one task makes plain
// calls.
//
//	while (walk_next(walk, &event)) {
//		on_any_event(&state, &event);
//		walk_burst(walk, on_enter, on_leave, &state);
//	}
#pragma once

#include "trace/walk.h"

#define BURST_INLINE static inline __attribute__((always_inline))

// It may use walk_task() and walk_depth(), and must not move the walk.
typedef void burst_handler(void *context, struct event *event);

BURST_INLINE void walk_burst(struct walk *walk, burst_handler *enter, burst_handler *leave, void *context)
{
	struct walk local = *walk;
	for (; G_LIKELY(local.step->time < local.time_limit); local.step++) {
		struct event event;
		if (local.step->kind == STEP_ENTER && G_LIKELY(local.top < local.last)) {
			walk_enter(&local, local.step, &event);
			enter(context, &event);
		} else if (G_LIKELY(local.step->kind == STEP_LEAVE && local.top > local.root)) {
			walk_leave(&local, local.step, &event);
			leave(context, &event);
		} else {
			break;
		}
	}
	walk->step = local.step;
	walk->top = local.top;
}
