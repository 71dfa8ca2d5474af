// The records of .eh_frame, and the numbers in them.
#pragma once

#include <dwarf.h>

#include "symbols/eh_frame.h"
#include "symbols/elf_internal.h"

#define ENCODING_FORMAT 0x0f
#define ENCODING_BASE 0x70

// Reading past the end gives zeros and sets `failed`.
struct cursor {
	struct elf_range rest;
	bool failed;
};

struct cie {
	bool has_handlers;
	uint64_t code_alignment;
	uint64_t data_alignment; // negative, in two's complement
	uint64_t return_register;
	uint8_t address_encoding;
	bool has_augmentation_data;
	bool is_signal_frame;
	struct elf_range program;
};

struct fde {
	struct frame_entry entry;
	struct cie cie;
	struct elf_range program;
};

bool eh_frame_read_fde(const struct eh_frame *table, uint64_t offset, struct fde *fde);

static inline struct elf_range take(struct cursor *cursor, uint64_t size)
{
	if (size > cursor->rest.size || !size) {
		cursor->failed |= size != 0;
		cursor->rest.size = size ? 0 : cursor->rest.size;
		return (struct elf_range){ 0 };
	}
	struct elf_range taken = { cursor->rest.address, size, cursor->rest.bytes };
	cursor->rest =
		(struct elf_range){ taken.address + size, cursor->rest.size - size, taken.bytes + size };
	return taken;
}

static inline uint64_t take_integer(struct cursor *cursor, size_t size)
{
	uint64_t value = 0;
	struct elf_range taken = take(cursor, size);
	if (taken.size)
		memcpy(&value, taken.bytes, size);
	return value;
}

static inline uint64_t take_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = take_integer(cursor, 1);
		value |= (byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		return is_signed && (byte & 0x40) && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
	}
	cursor->failed = true;
	return 0;
}

static inline uint64_t take_uleb(struct cursor *cursor)
{
	return take_leb(cursor, false);
}

static inline uint64_t take_sleb(struct cursor *cursor)
{
	return take_leb(cursor, true);
}

static inline uint64_t take_encoded_number(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & ENCODING_FORMAT) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return take_integer(cursor, 8);
	case DW_EH_PE_udata4:
		return take_integer(cursor, 4);
	case DW_EH_PE_sdata4:
		return (int32_t)take_integer(cursor, 4);
	case DW_EH_PE_udata2:
		return take_integer(cursor, 2);
	case DW_EH_PE_sdata2:
		return (int16_t)take_integer(cursor, 2);
	case DW_EH_PE_uleb128:
		return take_uleb(cursor);
	case DW_EH_PE_sleb128:
		return take_sleb(cursor);
	default:
		cursor->failed = true;
		return 0;
	}
}

static inline uint64_t take_address(struct cursor *cursor, uint8_t encoding)
{
	uint64_t here = cursor->rest.address;
	uint64_t number = take_encoded_number(cursor, encoding);
	if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
		return number ? here + number : 0; // zero marks an entry that the linker discarded
	cursor->failed |= (encoding & ENCODING_BASE) != DW_EH_PE_absptr;
	return number;
}
