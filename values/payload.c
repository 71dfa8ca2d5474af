#include "values/payload.h"

#include <math.h>
#include <string.h>

#define X87_EXPONENT_BIAS 16383
#define X87_EXPONENT_MASK 0x7fff

struct value_list *value_list_parse(const char *specs, const struct value_types *types)
{
	g_autoptr(GArray) parsed = value_specs_create();
	scoped(error) err = specs ? value_specs_parse(specs, parsed) : NULL;
	if (err || !parsed->len)
		return NULL;

	struct value_list *list = g_malloc(sizeof(*list) + parsed->len * sizeof(list->items[0]));
	list->types = types;
	list->count = parsed->len;
	for (uint32_t i = 0; i < list->count; i++) {
		list->items[i].spec = g_array_index(parsed, struct value_spec, i);
		list->items[i].type = value_types_find(types, &list->items[i].spec);
	}
	return list;
}

ssize_t value_payload_size(const struct value_list *list, const uint8_t *bytes, size_t available)
{
	struct value_reader reader = { .list = list, .bytes = bytes, .size = available };
	struct value value;
	while (value_reader_next(&reader, &value))
		continue;
	return reader.next == list->count ? (ssize_t)reader.offset : -1;
}

bool value_payload_argument(const struct value_list *list, const uint8_t *bytes, size_t size, unsigned number,
			    uint64_t *ret)
{
	struct value_reader reader = { .list = list, .bytes = bytes, .size = size };
	struct value value;
	while (value_reader_next(&reader, &value)) {
		const struct value_spec *spec = value.spec;
		if (spec->role == ROLE_ARGUMENT && spec->index == number && spec->format == VALUE_REPR)
			return value_repr_integer(&value, ret);
		if (spec->role == ROLE_ARGUMENT && spec->index == number &&
		    strchr("diuxocpeT", spec->format)) {
			*ret = strchr("di", spec->format) ? (uint64_t)value_signed(&value)
							  : value_unsigned(&value);
			return true;
		}
	}
	return false;
}

bool value_pointee(const struct value *value, struct value *pointee)
{
	size_t prefix = value_stored_size(value->spec) - value->spec->size;
	if (value->size < prefix || !value->bytes[VALUE_WORD_SIZE])
		return false;
	*pointee = (struct value){ value->spec, value->type, value->bytes + prefix, value->size - prefix };
	return true;
}

bool value_repr_integer(const struct value *value, uint64_t *ret)
{
	bool is_negative = value->size && value->bytes[0] == '-';
	uint64_t number = 0;
	size_t end = is_negative;
	for (; end < value->size && g_ascii_isdigit(value->bytes[end]); end++)
		number = number * 10 + (value->bytes[end] - '0');
	*ret = is_negative ? -number : number;
	return end == value->size && end > is_negative;
}

// By arithmetic, because the reading machine's long double may be of another kind.
static long double extended_float(int top, uint64_t significand)
{
	int exponent = top & X87_EXPONENT_MASK;
	long double magnitude = exponent != X87_EXPONENT_MASK
					? ldexpl(significand, MAX(exponent, 1) - X87_EXPONENT_BIAS - 63)
				: significand << 1 ? NAN
						   : INFINITY;
	return top == exponent ? magnitude : -magnitude;
}

// IEEE binary128 has the same exponent, and a leading bit that is implied.
static long double quad_float(const struct value *value)
{
	uint64_t low, high;
	memcpy(&low, value->bytes, sizeof(low));
	memcpy(&high, value->bytes + sizeof(low), sizeof(high));
	int top = high >> 48;
	return extended_float(top,
			      (uint64_t)((top & X87_EXPONENT_MASK) != 0) << 63 | high << 16 >> 1 | low >> 49);
}

long double value_float(const struct value *value)
{
	union {
		uint64_t bits;
		float single;
		double wide;
	} number = { value_unsigned(value) };
	if (value->size == VALUE_X87_SIZE)
		return extended_float(value->bytes[8] | value->bytes[9] << 8, value_unsigned(value));
	if (value->size == VALUE_QUAD_SIZE)
		return quad_float(value);
	return value->size == sizeof(float) ? number.single : number.wide;
}
