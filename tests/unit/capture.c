// From specs, through capture steps and a payload, to text.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#include <cmocka.h>

#include "libmcount/capture.c" // NOLINT(bugprone-suspicious-include): it is not in the front end's archive
#include "plan/convention.h"
#include "plan/value_places.h"
#include "values/text.h"

#define GUARD 0xa5
#define INTEGER_ARGUMENT(number) value_registers[REGISTER_FIRST_INTEGER + (number)-1]

struct call {
	struct hook_registers registers;
	uint64_t stack[64];
};

static char *show(const char *text, const char *definitions, const struct call *call)
{
	g_autoptr(GArray) specs = value_specs_create();
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct capture_step));
	assert_null(value_specs_parse(text, specs));
	value_steps_create(specs, steps);

	uint8_t payload[CAPTURE_MAX_PAYLOAD + 1];
	memset(payload, GUARD, sizeof(payload));
	errno = EDOM;
	size_t size =
		capture_values((struct capture_step *)steps->data, steps->len, &call->registers, payload);
	assert_int_equal(errno, EDOM);
	assert_int_equal(payload[CAPTURE_MAX_PAYLOAD], GUARD);

	scoped(value_types) types = value_types_create(NULL);
	value_types_add(types, definitions);
	g_autofree char *kept = value_specs_text(specs);
	g_autofree struct value_list *list = value_list_parse(kept, types);
	assert_int_equal(value_payload_size(list, payload, size), size);
	GString *shown = g_string_new("");
	value_text_append(shown, list, payload, size, &(struct value_style){ .escape = ESCAPE_TERMINAL });
	return g_string_free(shown, false);
}

static void check_with(const char *specs, const char *types, const void *first, uint64_t second,
		       const char *expected)
{
	struct call call = { .stack = { 7, 8 } };
	uint64_t *saved = (uint64_t *)&call.registers;
	saved[INTEGER_ARGUMENT(1).piece.index] = (uintptr_t)first;
	saved[INTEGER_ARGUMENT(2).piece.index] = second;
	g_autofree char *shown = show(specs, types, &call);
	assert_string_equal(shown, expected);
}

static void check_number(const char *specs, uint64_t number, const char *expected)
{
	check_with(specs, "enum hue {RED,GREEN=4,BLUE=8};flags f {N=0,A=1,C=4};choice c {X=1,Y=2}",
		   (void *)number, 0, expected);
}

static void numbers(G_GNUC_UNUSED void **state)
{
	check_number("arg1,arg1/u,arg1/x,arg1/o,arg1/c", 77, "77, 77, 0x4d, 0115, 'M'");
	check_number("arg1,arg1/x,arg1/o,arg1/p,arg1/c", 0, "0, 0, 0, 0, '\\0'");
	check_number("arg1,arg1/i,arg1/u", 100001, "0x186a1, 100001, 0x186a1");
	check_number("arg1,arg1/i,arg1/d8,arg1/u16", 0xffffffff, "-1, 4294967295, -1, 65535");
	check_number("arg1/d32,arg1/i32", -100000, "0xfffe7960, -100000");
	check_number("arg1%stack+2,arg1/d32%=5,arg1/missing", 0, "8, 5, <optimized out>");
	g_autofree char *first_on_stack = g_strdup_printf("arg%d", INTEGER_ARGUMENT_REGISTERS + 1);
	check_number(first_on_stack, 0, "7");
	check_number("arg1/e:hue,arg1/e:f,arg1/e:c,arg1/e:none", 12, "BLUE|GREEN, C+0x8, 12, 12");
	check_number("arg1/e:hue", 0xdead00000004, "GREEN");
	check_with("arg1/d128", "", (void *)1, 2, "0x20000000000000001");
}

static void strings(G_GNUC_UNUSED void **state)
{
	check_with("arg1/s,arg2/s,arg3/s", "", "a\tb\n\033[2J\xff", 8,
		   "\"a\tb\\n\\x1b[2J\\xff\", \"<0x8>\", \"NULL\"");
	g_autofree char *swapped = g_strdup_printf("arg1/str,arg1/sv%%%s+%s", INTEGER_ARGUMENT(2).name,
						   INTEGER_ARGUMENT(1).name);
	check_with(swapped, "", "ab\0cd", 4, "\"ab\\0c\", \"ab\\0c\"sv");
	check_with("arg1/S,arg2/S", "", (uintptr_t[]){ (uintptr_t) "hello", 2 }, 16, "\"he\"s, \"<0x10>\"s");
	check_with("arg1/str", "", NULL, 0, "\"\"");

	g_autofree char *text = g_strnfill(98, 'x');
	g_autofree char *whole = g_strdup_printf("\"%.97s\"", text),
			*cut = g_strdup_printf("\"%.95s...\"", text);
	check_with("arg1/s", "", text + 1, 0, whole);
	check_with("arg1/s", "", text, 0, cut);
	check_with("arg1/str", "", text, 97, whole);
	check_with("arg1/str", "", text, UINT64_MAX - 1, cut);
}

static void reading_stops_at_an_unreadable_page(G_GNUC_UNUSED void **state)
{
	char *page = mmap(NULL, 2 * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *end = page + PAGE_BYTES;
	assert_int_equal(mprotect(end, PAGE_BYTES, PROT_NONE), 0);
	memcpy(end - 3, "ab", 3);
	check_with("arg1/s", "", end - 3, 0, "\"ab\"");
	end[-1] = 'c';
	check_with("arg1/s,arg1/str", "", end - 3, 9, "\"abc...\", \"abc...\"");
	g_autofree char *address = g_strdup_printf("%p", end - 3);
	check_with("arg1/T8:p", "expand;struct p {x@0/d}", end - 3, 0, address);

	// Stack arguments past the end of a small stack.
	struct hook_registers *registers = (struct hook_registers *)end - 1;
	g_autofree char *shown = show("arg1%stack+1,arg900", "", (struct call *)registers);
	assert_string_equal(shown, "0, 0");
	munmap(page, 2 * PAGE_BYTES);
}

static void structs(G_GNUC_UNUSED void **state)
{
	const char *types =
		"expand\nstruct pt {x@0/d32,b@4.1.3/d8}\nstruct o#2 {p@0/t8:pt,s@8*4/c,v@12*2/u16,z@16/d}";
	check_with("arg1/t8:pt,arg1/t0:e", "struct pt {x@0/d32}", (void *)1, 0, "pt{...}, e{}");
	check_with("arg1/t16:o#2", types, (void *)0xc00000001, 0x0009000800006968,
		   "o{p=pt{x=1, b=-2}, s=\"hi\", v={8, 9}, ...}");
	check_with("arg1/T8:pt,arg2/T8:pt", types, (int[]){ 5, 2 }, 0, "&pt{x=5, b=1}, 0");
}

static void any_list_of_specs_fits_one_payload(G_GNUC_UNUSED void **state)
{
	static const char *const formats[] = {
		"s", "s", "str", "S", "d", "c", "t100", "T60:p", "x16", "f80"
	};
	g_autofree char *text = g_strnfill(500, 'x');
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (int round = 0; round < 300; round++) {
		struct call call = { 0 };
		for (size_t i = 0; i < G_N_ELEMENTS(call.stack); i++)
			call.stack[i] =
				g_rand_int(random) % 4 ? (uintptr_t)text : (uint64_t)g_rand_int(random) << 32;
		g_autoptr(GString) specs = g_string_new("arg1");
		for (int i = 0; i < round % 70; i++)
			g_string_append_printf(
				specs, ",arg%d/%s", 9 + i % 40,
				formats[g_rand_int(random) % (round % 2 ? 4 : G_N_ELEMENTS(formats))]);
		g_free(show(specs->str, "", &call));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers),
		cmocka_unit_test(strings),
		cmocka_unit_test(reading_stops_at_an_unreadable_page),
		cmocka_unit_test(structs),
		cmocka_unit_test(any_list_of_specs_fits_one_payload),
	};
	cpu_start();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
