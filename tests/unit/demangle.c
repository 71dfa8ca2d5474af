#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#include "symbols/demangle.h"

static void check(const char *name, enum demangle_mode mode, const char *expected)
{
	g_autofree char *text = demangle(name, mode);
	assert_string_equal(text, expected);
}

static void simple_names(G_GNUC_UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "main", "main" },
		{ "f.isra.0", "f.isra.0" },
		{ "_Zbroken", "_Zbroken" },
		{ "_ZN2ns3BoxC2Ei", "ns::Box::Box" },
		{ "_ZN2ns3BoxIiED0Ev", "ns::Box::~Box" },
		{ "_ZN2ns3BoxpLEi", "ns::Box::operator+=" },
		{ "_ZNK2ns3BoxclEv", "ns::Box::operator()" },
		{ "_Znam", "operator new[]" },
		{ "_ZdlPvm", "operator delete" },
		{ "_Zli2_ky", "operator\"\"" },
		{ "_ZNK2ns3BoxcviEv", "ns::Box::operator(cast)" },
		{ "_ZN2ns3VecIiE3getIdEET_v", "ns::Vec::get" },
		{ "_ZZ4mainENKUlvE_clEv", "main::$_0::operator()" },
		{ "_ZZ4mainENKUliE0_clEi", "main::$_1::operator()" },
		{ "_ZN12_GLOBAL__N_13hidEv", "_GLOBAL__N_1::hid" },
		{ "_ZZ1fvEN1S1gEv", "f::S::g" },
		{ "_Z3tagB5cxx11v", "tag::cxx11" },
		{ "_ZNSs4swapERSs", "std::basic_string<>::swap" },
		{ "_ZNSolsEi", "std::basic_ostream::operator<<" },
		{ "_GLOBAL__sub_I__Z3tagv", "_GLOBAL__sub_I_tag" },
		{ "_ZThn8_N1A1fEv", "A::f" },
		{ "_ZTV1A", "__vtable__A" },
		{ "_ZGVZ1fvE1x", "__guard_variable__f::x" },
		{ "_ZTW1x", "TLS_wrap::x" },
		{ "_ZL1fi.isra.0.cold", "f" },
		{ "_ZN1AIXsr1BIiE1vEE1fEv", "A::f" },
		{ "_ZN1m1P3new17h9c48c665483e7f97E", "m::P::new" },
		{ "_ZN1m1P3new17h9c48c665483e7f97E.llvm.123", "m::P::new" },
		{ "_ZN1m4main28_$u7b$$u7b$closure$u7d$$u7d$17h7e99734c8ad083bfE", "m::main::_{{closure}}" },
		{ "_ZN30_$LT$m..P$u20$as$u20$m..Go$GT$2go17h7e99734c8ad083bfE", "_<m::P>::go" },
		{ "_ZN4core3ptr25drop_in_place$LT$m..P$GT$17h7e99734c8ad083bfE",
		  "core::ptr::drop_in_place<m::P>" },
		{ "_RNvMC1mNtB2_1P3new", "<m::P>::new" },
		{ "_RNvXC1mNtB2_1PNtB2_2Go2go", "<m::P>::go" },
		{ "_RNvC1m11CFGbuilder_", "m::CFGbuilder_" },
		{ "_RNvMINvC1m1fFGzzzzzzzzzz_EuEh1g", "_RNvMINvC1m1fFGzzzzzzzzzz_EuEh1g" },
		{ "_RINvC1m2idhE", "m::id<u8>" },
		{ "_RNCNvC1m4main0", "m::main::{closure}" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		check(cases[i][0], DEMANGLE_SIMPLE, cases[i][1]);
}

static void full_names_keep_instances_apart(G_GNUC_UNUSED void **state)
{
	check("_ZN2ns3VecIiE3getIdEET_v", DEMANGLE_FULL, "double ns::Vec<int>::get<double>()");
	check("_ZL1fi.isra.0", DEMANGLE_FULL, "f(int) [clone .isra.0]");
	check("_ZN1m1P3new17h9c48c665483e7f97E", DEMANGLE_FULL, "m::P::new::h9c48c665483e7f97");
	check("_RNvXC1mNtB2_1PNtB2_2Go2go", DEMANGLE_FULL, "<m::P as m::Go>::go");
	check("_ZN2ns3BoxC2Ei", DEMANGLE_NONE, "_ZN2ns3BoxC2Ei");
}

static char *nested_name(unsigned depth)
{
	GString *name = g_string_new("_ZN1A");
	for (unsigned i = 0; i < depth; i++)
		g_string_append(name, "I1B");
	for (unsigned i = 0; i < depth; i++)
		g_string_append_c(name, 'E');
	return g_string_free(g_string_append(name, "1fEv"), false);
}

static void deep_names_fall_back_step_by_step(G_GNUC_UNUSED void **state)
{
	g_autofree char *deep = nested_name(300), *deeper = nested_name(50000), *huge = nested_name(100000);
	g_autofree char *full = demangle(deep, DEMANGLE_FULL);
	assert_true(g_str_has_prefix(full, "A<B<B<") && g_str_has_suffix(full, "> >::f()"));
	check(deeper, DEMANGLE_SIMPLE, "A::f");
	check(deeper, DEMANGLE_FULL, "A::f");
	check(huge, DEMANGLE_SIMPLE, huge);
}

static void doubling_substitutions_are_cut_short(G_GNUC_UNUSED void **state)
{
	g_autoptr(GString) name = g_string_new("_Z1f1PIiiE");
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		g_string_append_printf(name, "S_IS%c_S%c_E", *digit, *digit);
	check(name->str, DEMANGLE_FULL, "f");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(simple_names),
		cmocka_unit_test(full_names_keep_instances_apart),
		cmocka_unit_test(deep_names_fall_back_step_by_step),
		cmocka_unit_test(doubling_substitutions_are_cut_short),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
