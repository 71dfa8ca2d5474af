#include "libmcount/stack.h"

#include "libmcount/clock.h"
#include "libmcount/fiber.h"
#include "libmcount/memory.h"
#include "libmcount/modules.h"
#include "libmcount/ring.h"
#include "libmcount/samples.h"

// Two stack pointers this close are taken to be on one stack.
#define NEAR 4096
#define NO_FIT UINTPTR_MAX
#define FRAMES_PER_CLOSE 16

static bool is_recorded(const struct frame *frame)
{
	return !(frame->flags & (FRAME_HIDDEN | FRAME_UNSEEN)) && !local.thread->is_paused;
}

bool stack_pop(const struct cursor *cursor, enum op op)
{
	if (op != OP_INFERRED && samples_precede_exit(cursor))
		return false;
	uint32_t count = is_recorded(cursor->top);
	uint64_t word = count ? clock_stamp() | op : 0;
	return cursor_commit(cursor, &word, count, -1, NULL);
}

// No return address is stored at such an address, and it does not look like an explicit frame's.
static uintptr_t root_slot(uintptr_t stack_top)
{
	return (stack_top & ~3UL) | 2;
}

static bool is_in_home(uintptr_t address)
{
	return address > local.thread->home_low && address <= local.thread->home_high;
}

// Inlined functions share their host's slot, and only the host's code holds the caller.
static bool is_called_from(const struct fiber *fiber, const struct frame *frame, uintptr_t caller)
{
	for (uintptr_t slot = frame->slot; caller && frame > fiber->frames && frame->slot == slot; frame--)
		if (function_contains(frame->function, caller))
			return true;
	return false;
}

// The innermost frame that survives the visit, or frames[0].
static const struct frame *find_survivor(const struct fiber *fiber, const struct frame *top, uintptr_t bound)
{
	const struct frame *low = fiber->frames;
	while (low < top) {
		const struct frame *middle = low + (top - low + 1) / 2;
		if (middle->slot >= bound)
			low = middle;
		else
			top = middle - 1;
	}
	return low;
}

// How far the visit is from this fiber's frames, if it can be on the same stack at all.
static uintptr_t fit(const struct fiber *fiber, const struct frame *top, const struct visit *visit)
{
	if (top == fiber->frames)
		return NO_FIT;
	uintptr_t bound = visit->bound;
	const struct frame *survivor = find_survivor(fiber, top, bound);
	uintptr_t below = survivor > fiber->frames ? survivor->slot - bound : NO_FIT;
	if (below == 0 || is_called_from(fiber, survivor, visit->caller))
		return below;
	if (survivor == top)
		return bound > fiber->floor || below <= NEAR ? below : NO_FIT;

	uintptr_t above = bound - survivor[1].slot;
	// A call well inside another function's frame is on a stack that is one of its variables.
	if (above > NEAR && (visit->caller || bound > fiber->frames[0].slot))
		return NO_FIT;
	return above < below ? above : below;
}

static struct fiber *find_fiber(const struct visit *visit)
{
	struct fiber *running = local.thread->fiber, *candidates[FIBER_NEIGHBOURS + 1];
	uintptr_t best_fit = fit(running, ring_top(), visit);
	struct fiber *best = best_fit == NO_FIT ? NULL : running;

	unsigned count = fiber_neighbours(visit->bound, candidates);
	struct fiber *home = local.thread->suspended_home;
	if (home && home->home == local.thread && !home->is_running)
		candidates[count++] = home;
	for (unsigned i = 0; i < count; i++) {
		uintptr_t distance = fit(candidates[i], candidates[i]->top, visit);
		if (distance < best_fit) {
			best_fit = distance;
			best = candidates[i];
		}
	}
	return best;
}

// Gives the visit an empty fiber, whose stack is the thread's own unless that one is in use.
static bool start_fiber(uintptr_t bound)
{
	struct thread *thread = local.thread;
	if (ring_top() != thread->fiber->frames) {
		struct fiber *fresh = fiber_create();
		if (!fresh)
			return false;
		fiber_switch(fresh);
	}
	struct fiber *fiber = thread->fiber;
	bool is_home = is_in_home(bound) && !thread->suspended_home;
	fiber->home = is_home ? thread : NULL;
	fiber->floor = is_home ? thread->home_low : bound;
	fiber->frames[0].slot = root_slot(is_home ? thread->home_high : bound + NEAR);
	return true;
}

// Closes some of the frames that are over, from the top down. `root` is frames[0] of the cursor's fiber.
static void close_some(const struct cursor *cursor, const struct frame *root, const struct visit *visit)
{
	uint64_t words[FRAMES_PER_CLOSE], stamp = clock_stamp();
	uint32_t count = 0;
	const struct frame *top = cursor->top;
	for (; top > root && top->slot < visit->bound && count < FRAMES_PER_CLOSE; top--) {
		bool has_returned = visit->is_return && (top - 1 == root || top[-1].slot >= visit->bound);
		if (is_recorded(top))
			words[count++] = stamp | (top->flags & FRAME_NO_THUNK ? OP_INFERRED
						  : has_returned              ? OP_LEAVE
									      : OP_UNWOUND);
	}
	cursor_commit(cursor, words, count, (int)(top - cursor->top), NULL);
}

// Needs signals blocked.
static void close_all(const struct visit *visit)
{
	const struct frame *root = local.thread->fiber->frames;
	while (ring_top() > root && ring_top()->slot < visit->bound) {
		struct cursor cursor;
		ring_make_room();
		if (!cursor_load(&cursor))
			return;
		close_some(&cursor, root, visit);
	}
}

// Where no other fiber could be meant, that needs no lock, and no system calls to block signals.
static bool close_in_place(const struct cursor *cursor, const struct visit *visit)
{
	const struct fiber fiber = *local.thread->fiber;
	if (!cursor_is_current(cursor))
		return true;
	if (fibers_are_waiting() || visit->bound <= cursor->top->slot ||
	    visit->bound > fiber.frames[0].slot || fit(&fiber, cursor->top, visit) == NO_FIT)
		return false;
	close_some(cursor, fiber.frames, visit);
	return true;
}

// Without this, calls that a handler left by siglongjmp would seem to be waiting for their turn.
static bool is_on_signal_stack(void)
{
	stack_t stack = { 0 };
	return !system_call(SYS_sigaltstack, NULL, &stack) && (stack.ss_flags & SS_ONSTACK);
}

static bool choose_fiber(const struct visit *visit, bool abandons_signal_stack)
{
	LOCK_IN_SCOPE();
	struct fiber *fiber = find_fiber(visit);
	if (fiber != local.thread->fiber && abandons_signal_stack && is_on_signal_stack())
		close_all(&(struct visit){ .bound = UINTPTR_MAX });
	if (!fiber)
		return start_fiber(visit->bound);
	if (fiber != local.thread->fiber)
		fiber_switch(fiber);
	return true;
}

static bool relocate(const struct visit *visit, bool abandons_signal_stack)
{
	BLOCK_SIGNALS_IN_SCOPE();
	struct cursor cursor;
	if (!cursor_acquire(&cursor) || !choose_fiber(visit, abandons_signal_stack))
		return false;
	close_all(visit);

	struct fiber *fiber = local.thread->fiber;
	if (visit->bound <= fiber->floor)
		fiber->floor = visit->bound - NEAR;
	if (visit->bound > fiber->frames[0].slot)
		fiber->frames[0].slot = root_slot(visit->bound + NEAR);
	local.stubs.floor = fiber->floor;
	return true;
}

// The compiler may put off popping a call's arguments until after an inlined function's entry hook.
static bool is_inlined_near(const struct frame *top, uintptr_t bound)
{
	return frame_is_explicit(top) && frame_is_explicit(top - 1) && bound <= top[-1].slot &&
	       top[-1].slot - top->slot <= INLINE_SLACK;
}

bool stack_repair(struct cursor *cursor, const struct visit *visit)
{
	for (uintptr_t bound = visit->bound; cursor_acquire(cursor);) {
		const struct frame *top = cursor->top;
		bool is_in_range = bound > local.stubs.floor, is_below_top = bound <= top->slot;
		if (is_in_range && (top->flags & FRAME_NO_THUNK) && bound <= top[-1].slot) {
			// A call from deeper down is its callee only if its return address is still there.
			if (is_below_top && slot_holds(top->slot, top->return_address))
				return true;
			stack_pop(cursor, OP_INFERRED);
		} else if (is_in_range && is_below_top) {
			return true;
		} else if (is_in_range && !visit->is_return && is_inlined_near(top, bound)) {
			struct frame raised = *top;
			raised.slot = top[-1].slot;
			cursor_commit(cursor, NULL, 0, 0, &raised);
		} else if (!close_in_place(cursor, visit) && !relocate(visit, false)) {
			break;
		}
	}
	return false;
}

void stack_land(uintptr_t slot)
{
	struct cursor cursor;
	// A thread that has made no traced call has no frames to close.
	if (!recorder_is_active() || !local.thread)
		return;
	GUARD_COMMITS_IN_SCOPE();
	const struct visit visit = { .bound = slot + 1 };
	while (cursor_acquire(&cursor) && (slot >= cursor.top->slot || slot < local.stubs.floor)) {
		if (!close_in_place(&cursor, &visit)) {
			relocate(&visit, true);
			break;
		}
	}
	// Calls without a thunk may have ended too.
	stack_visit(&cursor, &visit);
}

void stack_unwind_thunk(uintptr_t stack_pointer)
{
	struct cursor cursor;
	if (!recorder_is_active() || !local.thread)
		return;
	GUARD_COMMITS_IN_SCOPE();
	for (bool is_done = false;
	     !is_done && stack_visit(&cursor, &(struct visit){ .bound = stack_pointer });) {
		const struct frame *top = cursor.top;
		if (top == local.thread->fiber->frames)
			return;
		bool is_last = !frame_is_explicit(top) && !(top->flags & FRAME_NO_THUNK) && !top->tail_calls;
		is_done = stack_pop(&cursor, OP_UNWOUND) && is_last;
	}
}
