#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "utils/output.h"
#include "utils/units.h"

#define assert_put(call, expected)                   \
	do {                                         \
		char text[4 * PUT_MAX];              \
		*(call) = '\0';                      \
		assert_string_equal(text, expected); \
	} while (0)

static void numbers_agree_with_printf(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (int i = 0; i < 20000; i++) {
		uint64_t value = ((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> i % 64;
		int width = i % 23;
		char expected[PUT_MAX];
		g_snprintf(expected, sizeof(expected), "%*" PRIu64, width, value);
		assert_put(put_uint_padded(text, value, width), expected);
		g_snprintf(expected, sizeof(expected), "%*" PRIx64, width, value);
		assert_put(put_hex_padded(text, value, width), expected);
		g_snprintf(expected, sizeof(expected), "%" PRId64, (int64_t)value);
		assert_put(put_int(text, value), expected);
	}
	assert_put(put_timestamp(text, 876040249040, 8), "     876.040249040");
}

static void durations_are_truncated_to_their_unit(G_GNUC_UNUSED void **state)
{
	assert_put(put_duration(text, MARKUP_PLAIN, 0), "          ");
	assert_put(put_duration(text, MARKUP_PLAIN, 69), "  0.069 us");
	assert_put(put_duration(text, MARKUP_PLAIN, 20520), " 20.520 us");
	assert_put(put_duration(text, MARKUP_PLAIN, 999999), "999.999 us");
	assert_put(put_duration(text, MARKUP_PLAIN, 2061999), "  2.061 ms");
	assert_put(put_duration(text, MARKUP_PLAIN, 59999999999), " 59.999  s");
	assert_put(put_duration(text, MARKUP_PLAIN, 90 * NS_PER_SECOND), "  1.030  m");
	assert_put(put_duration(text, MARKUP_PLAIN, 30 * NS_PER_SECOND * 60), " 30.000  m");
	assert_put(put_duration(text, MARKUP_PLAIN, 90 * NS_PER_SECOND * 60), "  1.030  h");
	assert_put(put_duration(text, MARKUP_COLOR, 2061999), "  2.061 \033[32mms\033[0m");
}

static void assert_taken(char *text, const char *expected)
{
	assert_string_equal(text, expected);
	g_free(text);
}

static void hostile_names_stay_text(G_GNUC_UNUSED void **state)
{
	assert_taken(escape_text(ESCAPE_TERMINAL, "\033[2J\xff\xc2\x9b é\\"), "\\x1b[2J\\xff\\xc2\\x9b é\\");
	assert_taken(escape_text(ESCAPE_HTML, "<a b='&'>"), "&lt;a b=&#39;&amp;&#39;&gt;");
	assert_taken(escape_text(ESCAPE_JSON, "</\"\\\n"), "\\u003c/\\\"\\\\\\\\x0a");
	assert_taken(escape_csv_cell("=f(\"a\", 1)"), "\"'=f(\"\"a\"\", 1)\"");
	assert_taken(escape_csv_cell("ns::f"), "ns::f");
}

// Long texts are tested a word at a time.
static void every_byte_is_escaped_in_every_place(G_GNUC_UNUSED void **state)
{
	for (enum escape escape = ESCAPE_TERMINAL; escape <= ESCAPE_DOT; escape++) {
		for (int i = 16; i < 256 * 16; i++) {
			char text[] = "abcdefghijklmnop", byte[] = { (char)(i / 16), '\0' };
			g_autofree char *alone = escape_text(escape, byte);
			g_autofree char *expected =
				g_strdup_printf("%.*s%s%s", i % 16, text, alone, text + i % 16 + 1);
			text[i % 16] = byte[0];
			assert_taken(escape_text(escape, text), expected);
		}
	}
}

static void units_are_exact(G_GNUC_UNUSED void **state)
{
	uint64_t value;
	assert_null(parse_time("1234.567890123s", &value));
	assert_int_equal(value, 1234567890123);
	assert_null(parse_time(" 1.5 MSEC", &value));
	assert_int_equal(value, 1500000);
	assert_null(parse_size("128k", &value));
	assert_int_equal(value, 131072);

	static const char *const bad[] = { "", ".", "ms", "-1", "1,5ms", "1.2.3", "5 days", "99999999999h" };
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
		scoped(error) err = parse_time(bad[i], &value);
		assert_non_null(err);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_agree_with_printf),
		cmocka_unit_test(durations_are_truncated_to_their_unit),
		cmocka_unit_test(hostile_names_stay_text),
		cmocka_unit_test(every_byte_is_escaped_in_every_place),
		cmocka_unit_test(units_are_exact),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
