// The input is a value of any of the options that have a syntax of their own.
#include "abi/session.h"
#include "record/remote/network.h"
#include "record/signals.h"
#include "trace/filter/items.h"
#include "trace/range.h"
#include "values/rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// As globs, because the time and memory of regcomp() are glibc's business.
static void try_patterns(const char *text)
{
	scoped(item) trigger = NULL;
	scoped(item) filter = NULL;
	scoped(item) location = NULL;
	error_destroy(item_parse("-T", text, 0, PATTERN_GLOB, DEMANGLE_SIMPLE, &trigger));
	error_destroy(item_parse("-F", text, RULE_FILTER, PATTERN_GLOB, DEMANGLE_FULL, &filter));
	error_destroy(item_parse_location(text, PATTERN_GLOB, &location));
	if (location)
		item_matches_location(location, "/usr/src/a/b.c");

	scoped(value_rules) rules = value_rules_create(PATTERN_GLOB, DEMANGLE_SIMPLE);
	error_destroy(value_rules_add(rules, SIDE_ARGUMENTS, text));
	value_rules_offer(rules, "ns::function");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
	try_patterns(text);

	struct time_range range;
	struct network network;
	uint8_t actions[sizeof((struct session_settings){ 0 }.signal_actions)];
	g_autoptr(GPtrArray) signals = g_ptr_array_new();
	g_ptr_array_add(signals, text);
	error_destroy(signal_actions_parse(signals, actions));
	error_destroy(range_parse(text, 1000, &range));
	error_destroy(network_parse(text, &network));
	return 0;
}
