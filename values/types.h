// The enums and structs that value specs name. A recording holds them as text:
//
//   enum hue {RED,GREEN=4}       shown as uftrace does: a greedy sum
//   flags open {O_RDWR=2}        shown as the bits that are set
//   choice signal {SIGHUP=1}     shown as one name, or as the number
//   struct pt {x@0/d32,b@4.3.1/u8,v@8*4/f32}   offset, then .bit.width or *count, then format
//   expand                       show the members of structs
#pragma once

#include "values/spec.h"

enum type_kind {
	TYPE_ENUM,
	TYPE_FLAGS,
	TYPE_CHOICE,
	TYPE_STRUCT,
};

struct enumerator {
	const char *name;
	int64_t value;
};

struct member {
	const char *name;
	uint32_t offset;
	uint32_t count;    // of an array's elements; otherwise 0
	uint8_t first_bit; // of a bit field, from `offset`
	uint8_t bit_count; // of a bit field; otherwise 0
	struct value_spec spec;
};

struct value_type {
	enum type_kind kind;
	GArray *items; // struct enumerator, largest first; or struct member
};

struct value_types;

// A name that is not here is looked up in `fallback`, which may be NULL and has to outlive this.
struct value_types *value_types_create(const struct value_types *fallback);
void value_types_destroy(struct value_types *types);
DEFINE_SCOPED(value_types, value_types_destroy)

// Takes module_record.types, or the text after uftrace's "enumauto:" or "E: ". Definitions end at a
// newline or a ';'. Malformed ones are skipped, so that their values show as numbers.
void value_types_add(struct value_types *types, const char *text);
void value_types_expand_structs(struct value_types *types); // for --expand-structs when reading

// The enum or struct that `spec` names, or NULL. Structs are found only if they are to be expanded.
const struct value_type *value_types_find(const struct value_types *types, const struct value_spec *spec);
