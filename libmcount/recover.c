#include "libmcount/recover.h"

#include "libmcount/fiber.h"
#include "libmcount/modules.h"
#include "libmcount/stack.h"
#include "libmcount/thunks.h"

// Each slot is checked before it is written, and either value returns to the same place.

static void replace(uintptr_t *word, const struct frame *frame, uintptr_t address)
{
	uintptr_t replacement = function_saved_address(frame->function, frame->slot, *word, address);
	*word = replacement ? replacement : *word;
}

void recover_return_addresses(uintptr_t slot)
{
	BLOCK_SIGNALS_IN_SCOPE();
	struct cursor cursor;
	// Thunks outlast the recording, and the frames still tell where they are, if this is their stack.
	if (!cursor_acquire(&cursor)) {
		cursor.top = local.top;
		if (!cursor.top || slot <= local.stubs.floor || slot >= local.thread->fiber->frames->slot)
			return;
	}
	for (struct frame *frame = cursor.top; frame > local.thread->fiber->frames; frame--) {
		uintptr_t *word = frame->slot > slot ? saved_return_address(frame->slot) : NULL;
		if (word && !frame_is_explicit(frame) && is_thunk_address(plain_address(*word))) {
			frame->flags |= FRAME_RECOVERED;
			frame->return_address = real_return_address(plain_address(*word));
			replace(word, frame, frame->return_address);
		}
	}
}

void recover_thunks(void)
{
	BLOCK_SIGNALS_IN_SCOPE();
	struct cursor cursor;
	if (!cursor_acquire(&cursor))
		return;
	for (struct frame *frame = cursor.top; frame > local.thread->fiber->frames; frame--) {
		if ((frame->flags & FRAME_RECOVERED) && slot_holds(frame->slot, frame->return_address))
			replace(saved_return_address(frame->slot), frame,
				thunk_find(frame->return_address) + THUNK_CALL_SIZE);
		frame->flags &= ~FRAME_RECOVERED;
		// The frames further out stay real for this call's sake.
		if (frame->flags & FRAME_RECOVERS)
			return;
	}
}
