// The fast hooks. They run on the program's own threads, twice per traced call, possibly inside a
// signal handler, inside malloc, or with the loader's lock held.
//
// - No allocation, locks or system calls; whatever needs one goes to a general hook.
// - errno and the vector registers are never touched. The trampolines save the other registers.
// - A hook reads the state word first, and changes nothing but through one commit from that state. If
//   a signal handler came between, the commit fails and the general hook starts over.
// - A ring has one writer. The state word is stored last, so a killed program shows no half record.
// - On failure we count a lost call. We never end the program.
//
// Checked by: the allow-list of imported symbols, and the register and signal cases in the tests.
#include "libmcount/hooks.h"

#include "libmcount/modules.h"
#include "libmcount/plain.h"
#include "runtime/counter_stub.h"

FAST_HOOK uintptr_t hook_enter(uint32_t function, const uintptr_t *return_slot)
{
	uintptr_t slot = (uintptr_t)return_slot, thunk = 0;
	struct cursor cursor;
	if (unlikely(!cursor_load_fast(&cursor)))
		return function;
	uint64_t identity = function;
	if (unlikely(!plain_can_push(cursor.top)))
		return slot < cursor.top->slot && slot >= local.stubs.floor && plain_mute(cursor.top)
			       ? 0
			       : function;
	return plain_find_return(cursor.top, return_slot, &thunk, &identity) &&
			       likely(plain_push(&cursor, slot, identity))
		       ? thunk
		       : function;
}

static ALWAYS_INLINE bool ends_plainly(const struct frame *top, uintptr_t slot)
{
	return likely(top->slot == slot) && plain_can_pop(top);
}

FAST_HOOK bool hook_leave(uintptr_t slot)
{
	struct cursor cursor;
	if (unlikely(!cursor_load_fast(&cursor)) || !ends_plainly(cursor.top, slot))
		return false;
	// A run of tail calls ends at one moment.
	uint64_t stamp = plain_stamp();
	do {
		bool is_last = !cursor.top->tail_calls;
		if (unlikely(!plain_pop(&cursor, stamp | OP_LEAVE)))
			return false;
		if (likely(is_last) || !cursor_load_fast(&cursor))
			return is_last;
	} while (ends_plainly(cursor.top, slot));
	return false;
}

void __cyg_profile_func_enter(void *address, void *caller)
{
	uintptr_t slot = CALLER_RETURN_SLOT(), entry = function_find((uintptr_t)address);
	struct cursor cursor;
	if (likely(entry && entry <= EVENT_CODE_MASK && cursor_load_fast(&cursor) &&
		   slot < cursor.top->slot && slot >= local.stubs.floor)) {
		if (plain_can_push(cursor.top) && likely(plain_push(&cursor, slot + 1, entry)))
			return;
		// A filtered call needs no frame where its exit cannot be taken for the top frame's.
		if (!cursor.top->filter.depth_left && slot + 1 < cursor.top->slot &&
		    cursor.top->function != entry && !(cursor.top->flags & FRAME_NO_THUNK))
			return;
	}
	struct ring *ring = entry & FUNCTION_IS_COUNTED ? *local.stubs.ring : NULL;
	if (ring)
		counter_add(&ring->counters[entry >> FUNCTION_COUNTER_SHIFT]);
	else
		hook_explicit_enter_general((uintptr_t)address, slot, (uintptr_t)caller);
}

void __cyg_profile_func_exit(void *address, void *caller)
{
	uintptr_t slot = CALLER_RETURN_SLOT();
	// The function may have taken down its frame and jumped here.
	bool is_tail_call = __builtin_return_address(0) == caller;
	struct cursor cursor;
	// An ifunc resolver runs before thread-local storage is set up, and before any function is known.
	uintptr_t entry = function_find((uintptr_t)address);
	if (likely(entry && cursor_load_fast(&cursor))) {
		const struct frame *top = cursor.top;
		bool is_top = top->function == (entry & EVENT_CODE_MASK) && (top->slot & 1);
		bool is_here = is_tail_call ? top->slot <= slot && is_top && slot < top[-1].slot
					    : top->slot == slot + 1;
		if (likely(is_top && is_here && plain_can_pop(top) &&
			   plain_pop(&cursor, plain_stamp() | OP_LEAVE)))
			return;
		if (!(is_top && is_here) && (entry & FUNCTION_IS_COUNTED) &&
		    slot + !is_tail_call <= top->slot)
			return;
		if (!is_top && !top->filter.depth_left && slot + !is_tail_call < top->slot &&
		    slot >= local.stubs.floor)
			return;
	}
	hook_explicit_leave_general((uintptr_t)address, slot, is_tail_call);
}
