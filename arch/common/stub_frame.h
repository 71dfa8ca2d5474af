// Unwind information for one place in a stub, in the form of .eh_frame_hdr and .eh_frame.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "frame_columns.h"

struct __attribute__((packed)) stub_frame {
	uint8_t header[4];
	uint64_t entries;

	uint32_t common_size;
	uint8_t common[12];

	uint32_t size;
	uint32_t common_distance;
	uint64_t start, length;
	uint8_t define_cfa[2];
	uint8_t cfa_offset[2];
	uint8_t stack_pointer[5];
	// Zeros do nothing.
	uint8_t return_is_saved[5];
	uint8_t return_is_constant[4];
	uint64_t constant;
	uint8_t padding[6];

	uint32_t end;
};

// The stub's caller is the patched function at `original`, or if that is 0, whatever has just called it.
// Unwinders tell frames apart by their CFA, so this one's lies 4 bytes above the caller's stack pointer.
static inline void stub_frame_describe(struct stub_frame *frame, uintptr_t address, uintptr_t original,
				       unsigned pushed)
{
	unsigned cfa_offset = pushed + 4 + (original ? 0 : CALL_PUSHES);
	*frame = (struct stub_frame){
		.header = { 1, 0x04, 0xff, 0xff }, // an absolute pointer, and no table
		.entries = (uintptr_t)&frame->common_size,
		.common_size = sizeof(frame->common),
		.common = { 0, 0, 0, 0, 1, 0, 1, 0x78,
			    original ? COLUMN_PC : COLUMN_RETURN }, // no augmentation
		.size = offsetof(struct stub_frame, end) - offsetof(struct stub_frame, common_distance),
		.common_distance = offsetof(struct stub_frame, common_distance) -
				   offsetof(struct stub_frame, common_size),
		.start = address,
		.length = 1,
		.define_cfa = { 0x0c, COLUMN_SP },
		.cfa_offset = { cfa_offset | 0x80, cfa_offset >> 7 },
		.stack_pointer = { 0x16, COLUMN_SP, 2, 0x34, 0x1c }, // DW_CFA_val_expression: CFA - 4
	};
	// DW_CFA_expression: at CFA - 12
	if (stub_has_return_address_on_top(original, pushed))
		__builtin_memcpy(frame->return_is_saved, (uint8_t[]){ 0x10, COLUMN_RETURN, 2, 0x3c, 0x1c },
				 5);
	// DW_CFA_val_expression: a constant, from which the unwinder takes 1
	if (original) {
		__builtin_memcpy(frame->return_is_constant, (uint8_t[]){ 0x16, COLUMN_PC, 9, 0x0e }, 4);
		frame->constant = original + 1;
	}
}
