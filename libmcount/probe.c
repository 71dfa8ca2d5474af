#include "libmcount/probe.h"

#include "libmcount/capture.h"
#include "libmcount/counters.h"
#include "libmcount/event.h"
#include "libmcount/memory.h"

#define NO_PRECISION SIZE_MAX

struct gathering {
	const struct probe_recipe *recipe;
	const struct probe_registers *registers;
	uint8_t *fields;
	size_t precision;
};

static uint64_t register_or_zero(const struct probe_registers *registers, uint8_t number)
{
	return number == PROBE_NO_REGISTER ? 0 : registers->words[number];
}

static bool is_on_live_stack(const struct probe_registers *registers, uintptr_t address, size_t size)
{
	const struct thread *thread = local.thread;
	uintptr_t stack = (uintptr_t)registers;
	return stack > thread->home_low && address >= stack && address < thread->home_high - size;
}

static bool is_surely_mapped(const struct probe_field *field, const struct probe_registers *registers,
			     uintptr_t address)
{
	bool is_variable = field->base == PROBE_SITE && field->index == PROBE_NO_REGISTER;
	return is_variable || is_on_live_stack(registers, address, field->size);
}

// The program itself never loads an SDT operand, so its address may be bad. Such a value stays 0.
static void fetch(const struct probe_field *field, const struct probe_registers *registers, uint64_t *words)
{
	if (field->source == PROBE_REGISTER) {
		words[0] = registers->words[field->base];
		return;
	}
	if (field->source == PROBE_VECTOR) {
		read_vector_register(field->base, (struct float_register *)words);
		return;
	}
	uintptr_t sum = field->displacement + register_or_zero(registers, field->base) +
			(register_or_zero(registers, field->index) << field->index_shift);
	if (field->source == PROBE_SUM)
		words[0] = sum;
	else if (!is_surely_mapped(field, registers, sum))
		capture_memory(words, sum, field->size);
	else if (field->size == sizeof(uint64_t))
		__builtin_memcpy(words, (const void *)sum, sizeof(uint64_t));
	else if (field->size == sizeof(uint32_t))
		__builtin_memcpy(words, (const void *)sum, sizeof(uint32_t));
	else
		memcpy(words, (const void *)sum, field->size);
}

// By hand, to leave the floating-point unit alone. What is too small for a normal double becomes 0.
static uint64_t narrow_long_double(const uint64_t *words)
{
	enum {
		WIDE_BIAS = 16383,
		WIDE_SPECIAL = 0x7fff,
		BIAS = 1023,
		SPECIAL = 0x7ff,
		FRACTION_BITS = 52
	};
	uint16_t top;
	__builtin_memcpy(&top, (const char *)words + LONG_DOUBLE_EXPONENT_AT, sizeof(top));
	uint64_t sign = (uint64_t)(top >> 15) << 63, fraction = long_double_fraction(words);
	int64_t exponent = (top & WIDE_SPECIAL) - WIDE_BIAS + BIAS;
	if (exponent <= 0)
		return sign;
	if (exponent >= SPECIAL)
		return sign | (uint64_t)SPECIAL << FRACTION_BITS |
		       ((top & WIDE_SPECIAL) == WIDE_SPECIAL && fraction);
	return sign |
	       (((uint64_t)exponent << FRACTION_BITS) + (((fraction >> (63 - FRACTION_BITS)) + 1) >> 1));
}

static uint8_t *put_number(uint8_t *out, uint64_t value, unsigned size)
{
	value &= UINT64_MAX >> (64 - 8 * size);
	__builtin_memcpy(out, &value, sizeof(value));
	return out + (size > sizeof(uint32_t) ? sizeof(uint64_t) : sizeof(uint32_t));
}

static uint8_t *put_string(struct gathering *gathering, const struct probe_field *field, uintptr_t address,
			   uint8_t *out)
{
	const struct probe_recipe *recipe = gathering->recipe;
	bool is_mapped = address - gathering->registers->words[PROBE_SITE] - recipe->constants_start <
				 recipe->constants_size ||
			 is_on_live_stack(gathering->registers, address, 1);
	uint16_t length;
	uint8_t *text = out + sizeof(length);
	length = capture_text(text, address, is_mapped, gathering->precision,
			      gathering->fields + field->end - text);
	gathering->precision = NO_PRECISION;
	__builtin_memcpy(out, &length, sizeof(length));
	__builtin_memset(text + length, 0, PROBE_ALIGNMENT);
	return out + ((sizeof(length) + length + PROBE_ALIGNMENT - 1) & -PROBE_ALIGNMENT);
}

__attribute__((noinline)) static uint8_t *put_field(struct gathering *gathering,
						    const struct probe_field *field, uint8_t *out)
{
	uint64_t words[2] = { 0 };
	fetch(field, gathering->registers, words);
	switch (field->use) {
	case PROBE_NUMBER:
		return put_number(out, words[0] >> field->right_shift, field->size);
	case PROBE_STRING:
		return put_string(gathering, field, words[0], out);
	case PROBE_PRECISION:
		gathering->precision = (int32_t)words[0] < 0 ? NO_PRECISION : (uint32_t)words[0];
		return out;
	default:
		return put_number(out, narrow_long_double(words), sizeof(double));
	}
}

void hook_probe(const struct probe_recipe *recipe, const struct probe_registers *registers)
{
	if (unlikely(!recipe->event)) {
		counters_add(recipe->block, recipe->counter);
		return;
	}
	if (!event_is_wanted(registers->words[PROBE_STACK_POINTER] - sizeof(uintptr_t)))
		return;

	struct event_buffer event;
	struct gathering gathering = { recipe, registers, event.fields, NO_PRECISION };
	uint8_t *out = event.fields;
	for (const struct probe_field *field = recipe->fields; field < recipe->fields + recipe->field_count;
	     field++)
		out = likely(field->source == PROBE_REGISTER && field->use == PROBE_NUMBER)
			      ? put_number(out, registers->words[field->base] >> field->right_shift,
					   field->size)
			      : put_field(&gathering, field, out);
	event.id = recipe->event;
	event_write(&event, out - event.fields);
}
