#include "symbols/address_sort.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define DIGIT_BITS 11
#define DIGIT_MASK ((1U << DIGIT_BITS) - 1)

static uint64_t address_at(const char *records, size_t size, size_t index)
{
	uint64_t address;
	memcpy(&address, records + index * size, sizeof(address));
	return address;
}

static void distribute(char *to, const char *from, size_t size, size_t count, unsigned shift)
{
	uint32_t starts[DIGIT_MASK + 2] = { 0 };
	for (size_t i = 0; i < count; i++)
		starts[(address_at(from, size, i) >> shift & DIGIT_MASK) + 1]++;
	for (size_t digit = 1; digit <= DIGIT_MASK; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		memcpy(to + starts[address_at(from, size, i) >> shift & DIGIT_MASK]++ * size, from + i * size,
		       size);
}

void sort_by_address(GArray *records)
{
	size_t size = g_array_get_element_size(records), count = records->len;
	uint64_t varying_bits = 0;
	bool is_sorted = true;
	for (size_t i = 1; i < count; i++) {
		uint64_t previous = address_at(records->data, size, i - 1),
			 address = address_at(records->data, size, i);
		varying_bits |= previous ^ address;
		is_sorted &= previous <= address;
	}
	if (is_sorted)
		return;

	g_autofree char *spare = g_malloc(count * size);
	char *from = records->data;
	for (unsigned shift = 0; shift < 64 && varying_bits >> shift; shift += DIGIT_BITS) {
		char *to = from == spare ? records->data : spare;
		distribute(to, from, size, count, shift);
		from = to;
	}
	if (from == spare)
		memcpy(records->data, spare, count * size);
}
