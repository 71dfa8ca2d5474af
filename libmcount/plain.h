// A plain call: no rule singles it out, and it comes from where the return stack expects one. The hooks
// that take these give up at the first doubt, and the general ones start over.
#pragma once

#include "libmcount/clock.h"
#include "libmcount/thread.h"
#include "libmcount/thunks.h"

static ALWAYS_INLINE bool cursor_load_fast(struct cursor *cursor)
{
	return cursor_load(cursor) && likely((int32_t)state_head(cursor->state) < cursor->ring->limit);
}

// Finds the call's thunk, or for a tail call, which has one already, counts it in `*identity`.
static ALWAYS_INLINE bool plain_find_return(const struct frame *top, const uintptr_t *return_slot,
					    uintptr_t *thunk, uint64_t *identity)
{
	uintptr_t slot = (uintptr_t)return_slot;
	if (likely(slot < top->slot))
		return likely(slot >= local.stubs.floor && (*thunk = thunk_find(*return_slot)));
	*identity |= frame_identity(0, 0, top->tail_calls + 1);
	return slot == top->slot && is_thunk_address(*return_slot) && top->tail_calls < MAX_TAIL_CALLS;
}

static ALWAYS_INLINE bool plain_can_push(const struct frame *top)
{
	return likely(top->filter.depth_left && !(top->flags & FRAME_NO_THUNK) && top < local.last_frame);
}

// depth_left is the word's low half.
static ALWAYS_INLINE uint64_t plain_filter_word(const struct frame *top)
{
	return top->filter_word - 1;
}

static ALWAYS_INLINE uint64_t plain_stamp(void)
{
	return clock_fast_stamp(local.mode.coarse_time);
}

// `identity` holds the function, and no flags.
static ALWAYS_INLINE bool plain_push(const struct cursor *cursor, uintptr_t slot, uint64_t identity)
{
	struct frame *top = cursor->top;
	if (!commit_push(local.sequence, cursor->ring, cursor->state, cursor->state + local.mode.push_step,
			 cursor->ring->words + state_head(cursor->state), plain_stamp() | (uint32_t)identity,
			 top + 1, slot, identity | local.mode.identity, plain_filter_word(top)))
		return false;
	local.top = top + 1;
	return true;
}

static ALWAYS_INLINE bool plain_can_pop(const struct frame *top)
{
	return likely(top->flags == ((struct frame){ .identity = local.mode.identity }).flags);
}

static ALWAYS_INLINE bool plain_pop(const struct cursor *cursor, uint64_t event)
{
	if (!commit_pop(local.sequence, cursor->ring, cursor->state, cursor->state + local.mode.pop_step,
			cursor->ring->words + state_head(cursor->state), event, &local.stubs.muted_below))
		return false;
	local.top = cursor->top - 1;
	return true;
}

// For a call that is filtered out. If its like would be too, has the stubs turn them away until the top
// frame changes.
static ALWAYS_INLINE bool plain_mute(const struct frame *top)
{
	if (top->filter.depth_left || (top->flags & FRAME_NO_THUNK))
		return false;
	local.stubs.muted_below = top->slot;
	return true;
}
