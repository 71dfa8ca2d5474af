#include "record/system/kernel/functions.h"

#include <string.h>

#define MAX_FUNCTIONS (1U << 16)
#define MAX_ERRNO 255

struct error *kernel_functions_init(struct kernel_functions *functions, const struct job *job)
{
	const struct filter_options options = { .filters = job->filter.filters,
						.triggers = job->filter.triggers,
						.syntax = job->filter.syntax,
						.scope = SCOPE_KERNEL };
	struct error *err = rules_create(&options, DEMANGLE_NONE, &functions->rules);
	if (!err && (rules_possible_flags(functions->rules) & ~(RULE_FILTER | RULE_NOTRACE)))
		return error_create(
			"while recording, only -F and -N take @kernel; give the trigger when reading");
	return err;
}

void kernel_functions_clear(struct kernel_functions *functions)
{
	if (functions->store)
		rules_report_unmatched(functions->rules);
	rules_destroy(functions->rules);
}

static uint32_t judge(struct rules *rules, const char *name)
{
	struct filter_rule rule;
	rules_judge(rules, &(struct function_facts){ .name = name, .module_path = KERNEL_MODULE }, &rule,
		    NULL);
	if (rule.flags & RULE_NOTRACE)
		return CALL_EXCLUDED;
	return (rules_possible_flags(rules) & ~rule.flags & RULE_FILTER) ? CALL_NEEDS_CALLER : 0;
}

void kernel_functions_start(struct kernel_functions *functions, const struct system_outputs *outputs)
{
	functions->store = outputs->store;
	functions->is_usable = planner_reserve_module(outputs->planner, MAX_FUNCTIONS, &functions->module,
						      &functions->first);
}

static const char *error_names(void)
{
	static GString *names;
	if (names)
		return names->str;
	names = g_string_new("choice errno {");
	for (int number = 1; number <= MAX_ERRNO; number++)
		if (strerrorname_np(number))
			g_string_append_printf(names, "-%s=-%d,", strerrorname_np(number), number);
	return g_string_append_c(names, '}')->str;
}

uint32_t kernel_functions_add(struct kernel_functions *functions, const char *name, const char *arguments,
			      const char *retval)
{
	if (!functions->is_usable || functions->count == MAX_FUNCTIONS)
		return FUNCTION_UNKNOWN;
	g_autoptr(GString) strings = block_strings_create();
	struct module_record record = { .id = functions->module,
					.first_function = functions->first,
					.first_symbol = functions->count,
					.path = block_strings_add(strings, KERNEL_MODULE),
					.size = (MAX_FUNCTIONS + 1) * KERNEL_FUNCTION_SIZE };
	// Each block replaces the module's types.
	functions->has_results |= retval != NULL;
	record.types = block_strings_add(strings, functions->has_results ? error_names() : NULL);
	struct symbol_record symbol = { .offset = (functions->count + 1) * KERNEL_FUNCTION_SIZE,
					.size = KERNEL_FUNCTION_SIZE,
					.name = block_strings_add(strings, name),
					.type = 'T' };
	struct detail_record details = { .arguments = block_strings_add(strings, arguments) };
	details.retval = block_strings_add(strings, retval);
	const struct section sections[] = { [SECTION_RECORD] = { &record, sizeof(record) },
					    [SECTION_STRINGS] = { strings->str, strings->len },
					    [SECTION_SYMBOLS] = { &symbol, sizeof(symbol) },
					    [SECTION_DETAILS] = { &details, sizeof(details) } };
	store_describe(functions->store, BLOCK_MODULE, sections, G_N_ELEMENTS(sections));
	return (functions->first + functions->count++) | judge(functions->rules, name);
}
