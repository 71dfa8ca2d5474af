#include "record/python/functions.h"

#include <string.h>

#include "record/python/sources.h"
#include "values/rules.h"

#define MODULE_PATH "python"
#define FROZEN_IMPORTLIB "_frozen_importlib"
#define SITES_SIZE (PYTHON_MAX_FUNCTIONS * sizeof(struct site))
// These need registers and a return address.
#define RULES_FOR_NATIVE_CODE (RULE_CALLSITE | RULE_RECOVER)

struct python_functions {
	struct policy *policy;
	struct store *store;
	struct site *sites;
	uint64_t sites_offset;
	uint32_t module;
	uint32_t first_function;
	uint32_t count;
	GHashTable *entries; // by name and place, so that all processes agree
	GPtrArray *descriptions;
};

struct description {
	struct function_facts facts;
	uint32_t line;
	uint32_t argument_count;
	char *specs[SIDE_COUNT];
	struct site *site; // NULL if it has no id
};

static void description_destroy(void *pointer)
{
	struct description *description = pointer;
	for (int side = 0; side < SIDE_COUNT; side++)
		g_free(description->specs[side]);
	g_free((char *)description->facts.name);
	g_free(description);
}

static void store_function(struct python_functions *functions, const struct description *description)
{
	const struct function_facts *facts = &description->facts;
	g_autoptr(GString) strings = block_strings_create();
	struct module_record record = { .id = functions->module,
					.first_function = functions->first_function,
					.first_symbol = functions->count,
					.path = block_strings_add(strings, MODULE_PATH),
					.size = PYTHON_MAX_FUNCTIONS + 1 };
	struct symbol_record symbol = { .offset = functions->count + 1,
					.size = facts->size,
					.name = block_strings_add(strings, facts->name),
					.type = facts->is_plt ? 'P' : 'T' };
	struct detail_record details = {
		.source_file = block_strings_add(strings, facts->source_file),
		.source_line = description->line,
		.arguments = block_strings_add(strings, description->specs[SIDE_ARGUMENTS]),
		.retval = block_strings_add(strings, description->specs[SIDE_RETVAL])
	};
	const struct section sections[] = { [SECTION_RECORD] = { &record, sizeof(record) },
					    [SECTION_STRINGS] = { strings->str, strings->len },
					    [SECTION_SYMBOLS] = { &symbol, sizeof(symbol) },
					    [SECTION_DETAILS] = { &details, sizeof(details) } };
	store_describe(functions->store, BLOCK_MODULE, sections, G_N_ELEMENTS(sections));
	functions->count++;
}

struct python_functions *python_functions_create(struct policy *policy, struct segment *segment,
						 struct store *store, uint32_t module)
{
	uint64_t offset = session_allocate(segment->session, SITES_SIZE);
	struct site *sites = segment_at(segment, offset, SITES_SIZE);
	if (!sites || policy->next_function + PYTHON_MAX_FUNCTIONS > EVENT_CODE_MASK)
		return NULL;
	struct python_functions *functions = g_new(struct python_functions, 1);
	*functions = (struct python_functions){
		.policy = policy,
		.store = store,
		.sites = sites,
		.sites_offset = offset,
		.module = module,
		.first_function = policy->next_function,
		.entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.descriptions = g_ptr_array_new_with_free_func(description_destroy)
	};
	policy->next_function += PYTHON_MAX_FUNCTIONS;
	sites[0].rule.flags = RULE_OUTSIDE;
	store_function(functions,
		       &(struct description){ .facts = { .name = "<library>", .size = 1, .is_plt = true } });
	return functions;
}

void python_functions_destroy(struct python_functions *functions)
{
	if (!functions)
		return;
	g_hash_table_unref(functions->entries);
	g_ptr_array_unref(functions->descriptions);
	g_free(functions);
}

uint32_t python_first_function(const struct python_functions *functions)
{
	return functions->first_function;
}

uint64_t python_sites_offset(const struct python_functions *functions)
{
	return functions->sites_offset;
}

const struct filter_rule *python_rule_of(const struct python_functions *functions, uint32_t function)
{
	uint32_t index = function - functions->first_function;
	return index < PYTHON_MAX_FUNCTIONS ? &functions->sites[index].rule : NULL;
}

// Bit N stands for argument N + 1, or bit 0 for the result.
static char *specs_of(uint32_t wanted, enum value_side side)
{
	g_autoptr(GArray) specs = value_specs_create();
	for (; wanted; wanted &= wanted - 1) {
		struct value_spec spec = { .role = side == SIDE_RETVAL ? ROLE_RETVAL : ROLE_ARGUMENT,
					   .format = VALUE_REPR,
					   .index = __builtin_ctz(wanted) + 1 };
		g_array_append_val(specs, spec);
	}
	return specs->len ? value_specs_text(specs) : NULL;
}

static const char *automatic_specs(void *specs, enum value_side side)
{
	return ((char **)specs)[side];
}

// Whatever format an item names, a value is shown as its own type says. Gives the wanted arguments.
static uint32_t choose_values(struct value_rules *rules, struct description *description)
{
	const uint32_t available[SIDE_COUNT] = {
		[SIDE_ARGUMENTS] = (1ULL << MIN(description->argument_count, PYTHON_MAX_ARGUMENTS)) - 1,
		[SIDE_RETVAL] = description->facts.source_file != NULL,
	};
	g_autofree char *arguments = specs_of(available[SIDE_ARGUMENTS], SIDE_ARGUMENTS);
	g_autofree char *retval = specs_of(available[SIDE_RETVAL], SIDE_RETVAL);
	char *automatic[SIDE_COUNT] = { [SIDE_ARGUMENTS] = arguments, [SIDE_RETVAL] = retval };
	const struct value_function function = { description->facts.name, MODULE_PATH,
						 description->facts.is_plt, automatic_specs, automatic };
	uint32_t wanted[SIDE_COUNT] = { 0 };
	g_autoptr(GArray) specs = value_specs_create();
	for (int side = 0; side < SIDE_COUNT; side++) {
		value_rules_resolve(rules, &function, side, specs);
		for (guint i = 0; i < specs->len; i++) {
			uint32_t index = g_array_index(specs, struct value_spec, i).index - 1;
			wanted[side] |= index < PYTHON_MAX_ARGUMENTS ? 1U << index & available[side] : 0;
		}
		description->specs[side] = specs_of(wanted[side], side);
	}
	return wanted[SIDE_ARGUMENTS];
}

static struct filter_rule judge(const struct policy *policy, const struct description *description)
{
	struct filter_rule rule;
	rules_judge(policy->rules, &description->facts, &rule, NULL);
	rule.flags &= ~RULES_FOR_NATIVE_CODE;
	rule.function_size = description->facts.size;
	if (rule.condition.argument > description->argument_count)
		rule.condition = (struct filter_condition){ .argument = PYTHON_NO_ARGUMENT };
	return rule;
}

static void set_rule(const struct policy *policy, struct site *site, struct filter_rule rule)
{
	rule.flags |= policy->job->system->watches ? RULE_WATCH : 0;
	bool is_general = rule.flags || site->argument_steps || site->retval_steps ||
			  policy->job->filter.min_size || (rules_possible_flags(policy->rules) & RULE_SIZE);
	site->rule = rule;
	site->flags = is_general ? SITE_GENERAL : 0;
}

static uint64_t number_function(struct python_functions *functions, struct description *description)
{
	const struct policy *policy = functions->policy;
	uint64_t kind = description->facts.is_plt ? PYTHON_IS_LIBRARY : 0;
	struct filter_rule rule = judge(policy, description);
	if (rule.flags && !(rule.flags & ~(RULE_HIDE | RULE_OUTSIDE)))
		return functions->first_function | kind;
	if (functions->count == PYTHON_MAX_FUNCTIONS)
		return functions->first_function | kind | PYTHON_IS_UNNUMBERED;

	struct value_rules *values = details_value_rules(policy->details);
	uint64_t arguments = values ? choose_values(values, description) : 0;
	uint32_t index = functions->count;
	struct site *site = description->site = &functions->sites[index];
	site->argument_steps = arguments != 0;
	site->retval_steps = description->specs[SIDE_RETVAL] != NULL;
	set_rule(policy, site, rule);
	store_function(functions, description);
	return (functions->first_function + index) | kind | arguments << PYTHON_ARGUMENTS_SHIFT;
}

void python_functions_judge_again(struct python_functions *functions)
{
	for (guint i = 0; i < functions->descriptions->len; i++) {
		const struct description *description = functions->descriptions->pdata[i];
		struct filter_rule rule = judge(functions->policy, description);
		if (description->site)
			set_rule(functions->policy, description->site, rule);
	}
}

const char *python_function_name(const struct python_functions *functions, uint32_t function)
{
	for (guint i = 0; i < functions->descriptions->len; i++) {
		const struct description *description = functions->descriptions->pdata[i];
		if (description->site &&
		    functions->first_function + (description->site - functions->sites) == function)
			return description->facts.name;
	}
	return NULL;
}

static char *name_of(const struct python_function *function)
{
	// These two modules are renamed only once the program imports importlib.
	if (g_str_has_prefix(function->module, FROZEN_IMPORTLIB))
		return g_strconcat("importlib._bootstrap", function->module + strlen(FROZEN_IMPORTLIB), ".",
				   function->name, NULL);
	bool is_main = module_is_main(function->module);
	if (!*function->module || (is_main && !g_str_equal(function->name, "<module>")))
		return g_strdup(function->name);
	return g_strconcat(is_main ? "__main__" : function->module, ".", function->name, NULL);
}

uint64_t python_functions_add(struct python_functions *functions, const struct python_function *function,
			      const char *path, bool is_library)
{
	g_autofree char *name = name_of(function);
	g_autofree char *key = g_strdup_printf("%s %u %u %d %s", name, function->line,
					       function->argument_count, is_library, path);
	uint64_t entry = GPOINTER_TO_SIZE(g_hash_table_lookup(functions->entries, key));
	if (entry)
		return entry;
	struct description *description = g_new(struct description, 1);
	*description = (struct description){ .facts = { .name = g_steal_pointer(&name),
							.module_path = MODULE_PATH,
							.source_file = *path ? path : NULL,
							.size = 1,
							.is_plt = is_library },
					     .line = function->line,
					     .argument_count = function->argument_count };
	entry = number_function(functions, description);
	g_hash_table_insert(functions->entries, g_steal_pointer(&key), GSIZE_TO_POINTER(entry));
	g_ptr_array_add(functions->descriptions, description);
	return entry;
}

void python_functions_offer(const struct python_functions *functions)
{
	struct rules *rules = functions->policy->rules;
	struct value_rules *values = details_value_rules(functions->policy->details);
	for (guint i = 0; i < functions->descriptions->len; i++) {
		const struct function_facts *facts =
			&((struct description *)functions->descriptions->pdata[i])->facts;
		if (rules_have_unmatched(rules))
			rules_offer(rules, facts);
		if (values)
			value_rules_offer(values, facts->name);
	}
}
