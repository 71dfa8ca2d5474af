// How to record a function's values: one step for each, in payload order. The recorder works the
// steps out and copies them into the traced process, so they hold no pointers.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// No list of steps writes more than this, scratch space included.
#define CAPTURE_MAX_PAYLOAD 1024
// A longer string is cut to two bytes fewer, and "..." is added.
#define CAPTURE_MAX_STRING 97
// Enough for the text that stands for a bad pointer.
#define CAPTURE_MIN_ROOM 22

enum capture_kind {
	CAPTURE_SAVED_WORD,  // the fast case: the low `size` bytes of the register in pieces[0]
	CAPTURE_BYTES,       // `size` bytes
	CAPTURE_POINTEE,     // a pointer; uint32_t 1 if it was readable, else 0; `size` bytes from there
	CAPTURE_C_STRING,    // this and the next two: uint16_t length, then text, cut after `size` bytes
	CAPTURE_SPAN,        // the value is a pointer, then a length
	CAPTURE_LENGTH_SPAN, // the value is a length, then a pointer
};

enum capture_source {
	SOURCE_NONE,
	SOURCE_SAVED,    // `index` counts words into struct hook_registers
	SOURCE_STACK,    // the same, but past its end, where a page may be missing
	SOURCE_VECTOR,   // `index` is the number of a vector register
	SOURCE_X87,      // the top of the x87 stack
	SOURCE_CONSTANT, // capture_step.constant
};

struct capture_piece {
	uint8_t source;
	uint8_t offset; // within the value
	uint16_t index;
};

struct capture_step {
	uint64_t constant;
	struct capture_piece pieces[2];
	uint16_t size; // each value is padded with zeros to a multiple of 4 bytes
	uint8_t kind;
	bool is_indirect; // pieces[0] holds the value's address
	uint32_t reserved;
};
