#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "values/legacy.h"
#include "values/prototypes.h"

static void check(const char *items, bool automatic, const char *expected)
{
	struct legacy_value_lines lines = { .argspec = items, .auto_args = automatic };
	struct legacy_function function = { .symbol = "_ZN2ns4leafEid",
					    .module_path = "/lib/libdemo.so",
					    .debug_arguments = "@arg1,fparg1/64" };
	scoped(legacy_values) values = legacy_values_create(&lines);
	const char *arguments, *retval;
	legacy_values_resolve(values, &function, &arguments, &retval);
	assert_string_equal(arguments ? arguments : "", expected);
	assert_null(retval);
}

static void specs_merge_by_slot(G_GNUC_UNUSED void **state)
{
	check("ns::leaf@arg2,arg1/x;ns::leaf@arg2/s,arg3", false, "arg2/s,arg1/x,arg3/d");
	check("ns::leaf@arg1/x;le.f@arg1/s,arg2", false, "arg1/x,arg2/d");
	check("le.f@arg1/s;ns::leaf@arg1/x", false, "arg1/x");
	check("ns::leaf@arg1,fparg1,arg1/f32", false, "arg1/d,fparg1/f32");
	check("ns::leaf@arg1%RDI,arg1,arg2/x%rdi", false, "arg2/x%rdi,arg1/d");
	check("_ZN2ns4leafEv@arg1;leaf@arg2", false, "arg1/d");
	check("ns::leaf@arg1,libdemo;ns::leaf@arg2,libc;ns::leaf@arg3,PLT", false, "arg1/d");
}

static void types_fill_in_for_missing_specs(G_GNUC_UNUSED void **state)
{
	check(NULL, false, "");
	check(NULL, true, "arg1/d,fparg1/f");
	check("ns::leaf@arg2", true, "arg2/d");
	check("ns::leaf@libdemo", false, "arg1/d,fparg1/f");
	check("ns::leaf;ns::leaf@arg1/x", false, "arg1/x,fparg1/f");
	check("ns::leaf@retval", false, "");
}

static void malformed_items_are_refused(G_GNUC_UNUSED void **state)
{
	static const char *const items[] = {
		"@arg1",    "f@arg0",   "f@arg",       "f@arg1001",   "f@arg1/q",         "f@arg1/d7",
		"f@arg1/e", "f@arg1/t", "f@fparg1/s",  "f@fparg1/16", "f@arg1%",          "f@arg1%stack+0",
		"f@retval", "f@ar1/s",  "f@lib,other", "f@arg1/p128", "f@arg1%rdi+rsi+r8"
	};
	for (size_t i = 0; i < G_N_ELEMENTS(items); i++) {
		scoped(value_rules) rules = value_rules_create(PATTERN_REGEX, DEMANGLE_SIMPLE);
		scoped(error) err = value_rules_add(rules, SIDE_ARGUMENTS, items[i]);
		if (!err)
			fail_msg("%s was accepted", items[i]);
	}
}

static void prototypes_are_numbered_by_kind(G_GNUC_UNUSED void **state)
{
	g_autofree char *open_specs = prototype_specs("open64", SIDE_ARGUMENTS);
	g_autofree char *pow_specs = prototype_specs("pow", SIDE_ARGUMENTS);
	g_autofree char *flags = prototype_type_definition("uft_access_flag");
	assert_string_equal(open_specs, "arg1/s,arg2/e:uft_open_flag");
	assert_string_equal(pow_specs, "fparg1/f,fparg2/f");
	assert_string_equal(flags, "flags uft_access_flag {F_OK=0,X_OK=1,W_OK=2,R_OK=4}\n");
	assert_null(prototype_specs("free", SIDE_RETVAL));
	assert_null(prototype_specs("getpid", SIDE_ARGUMENTS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(specs_merge_by_slot),
		cmocka_unit_test(types_fill_in_for_missing_specs),
		cmocka_unit_test(malformed_items_are_refused),
		cmocka_unit_test(prototypes_are_numbered_by_kind),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
