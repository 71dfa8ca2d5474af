// Reads the values of one entry or exit. Everything here may run on several threads at once.
#pragma once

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
bool value_reader_next(struct value_reader *reader, struct value *value);

// The size of the payload at `bytes`, a multiple of 4; or -1 if it needs more than `available`.
// uftrace pads each payload further, to a multiple of 8.
ssize_t value_payload_size(const struct value_list *list, const uint8_t *bytes, size_t available);
// Integer argument `number`, for if:argN. False if it was not recorded as a number.
bool value_payload_argument(const struct value_list *list, const uint8_t *bytes, size_t size, unsigned number,
			    uint64_t *ret);

// False unless a VALUE_REPR is an integer.
bool value_repr_integer(const struct value *value, uint64_t *ret);
uint64_t value_unsigned(const struct value *value);
int64_t value_signed(const struct value *value);
long double value_float(const struct value *value);
