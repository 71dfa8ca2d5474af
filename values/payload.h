// Reads the values of one entry or exit. Everything here may run on several threads at once.
#pragma once

#include <string.h>

#include "values/types.h"

// A function's arguments, or its return value.
struct value_list {
	const struct value_types *types;
	uint32_t count;
	struct value_list_item {
		struct value_spec spec;
		const struct value_type *type; // or NULL
	} items[];
};

// NULL if `specs` is NULL, empty or malformed. `types` may be NULL, and has to outlive the list, with
// no later additions. Free with g_free.
struct value_list *value_list_parse(const char *specs, const struct value_types *types);

struct value {
	const struct value_spec *spec;
	const struct value_type *type;
	const uint8_t *bytes; // of a string, the text: no length and no NUL
	size_t size;
};

// Start with { list, bytes, size }.
struct value_reader {
	const struct value_list *list;
	const uint8_t *bytes;
	size_t size;
	size_t offset;
	uint32_t next;
};

// False at the end, or where the payload is cut short.
static inline bool value_reader_next(struct value_reader *reader, struct value *value)
{
	if (reader->next == reader->list->count)
		return false;
	const struct value_list_item *item = &reader->list->items[reader->next];
	const uint8_t *bytes = reader->bytes + reader->offset;
	size_t available = reader->size - reader->offset;
	size_t size = value_stored_size(&item->spec), prefix = 0;

	if (value_is_string(&item->spec)) {
		prefix = sizeof(uint16_t);
		if (available < prefix)
			return false;
		size = bytes[0] | bytes[1] << 8;
	}
	if (value_padded(prefix + size) > available)
		return false;

	*value = (struct value){ &item->spec, item->type, bytes + prefix, size };
	// Older releases of uftrace store a null string this way.
	if (prefix && size == 4 && !memcmp(value->bytes, "\xff\xff\xff\xff", size))
		value->bytes = (const uint8_t *)"NULL";
	reader->offset += value_padded(prefix + size);
	reader->next++;
	return true;
}

// The size of the payload at `bytes`, a multiple of 4; or -1 if it needs more than `available`.
// uftrace pads each payload further, to a multiple of 8.
ssize_t value_payload_size(const struct value_list *list, const uint8_t *bytes, size_t available);
// Integer argument `number`, for if:argN. False if it was not recorded as a number.
bool value_payload_argument(const struct value_list *list, const uint8_t *bytes, size_t size, unsigned number,
			    uint64_t *ret);

// Of a VALUE_STRUCT_POINTER. False if it could not be followed.
bool value_pointee(const struct value *value, struct value *pointee);
// False unless a VALUE_REPR is an integer.
bool value_repr_integer(const struct value *value, uint64_t *ret);
long double value_float(const struct value *value);

static inline uint64_t value_unsigned(const struct value *value)
{
	// Each size has its own variable: reading one wider than it was just written stalls the processor.
	if (value->size == sizeof(uint32_t)) {
		uint32_t narrow;
		memcpy(&narrow, value->bytes, sizeof(narrow));
		return narrow;
	}
	uint64_t number = 0;
	if (value->size >= sizeof(number)) {
		memcpy(&number, value->bytes, sizeof(number));
		return number;
	}
	for (size_t i = 0; i < value->size; i++)
		number |= (uint64_t)value->bytes[i] << 8 * i;
	return number;
}

static inline int64_t value_signed(const struct value *value)
{
	unsigned unused_bits = value->size && value->size < sizeof(int64_t) ? 64 - 8 * value->size : 0;
	return (int64_t)(value_unsigned(value) << unused_bits) >> unused_bits;
}
