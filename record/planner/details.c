#include "record/planner/details.h"

#include <string.h>

#include "plan/value_places.h"
#include "symbols/dwarf_info.h"
#include "utils/log.h"
#include "values/dwarf_signature.h"
#include "values/prototypes.h"
#include "values/rules.h"

struct details {
	struct details_config config;
	struct value_rules *rules; // NULL if no values are wanted
	GPtrArray *names;          // kept for suggestions, while some item has matched nothing
	GHashTable *named_types;   // interned name in an e:NAME that the user gave -> whether it was found
	bool has_noted_overflow;
};

// The work on one module.
struct builder {
	struct details *details;
	struct module_details *module;
	struct elf_file *file;
	struct dwarf_info *dwarf;
	bool has_looked_for_dwarf;
	struct dwarf_types *types;
	GHashTable *built_in_types; // interned name -> definition
	struct signature signature;
	GArray *specs;

	const struct detail_request *request;
	bool has_automatic;
	char *automatic[SIDE_COUNT];
};

static struct error *add_items(struct value_rules *rules, enum value_side side, const GPtrArray *items,
			       const char *option)
{
	for (unsigned i = 0; items && i < items->len; i++) {
		struct error *err = value_rules_add(rules, side, items->pdata[i]);
		if (err)
			return error_wrap(err, "%s", option);
	}
	return NULL;
}

static struct error *check_explicit_specs(struct details *details)
{
	g_autoptr(GArray) specs = value_rules_explicit_specs(details->rules);
	struct error *err = NULL;
	for (unsigned i = 0; i < specs->len && !err; i++) {
		const struct value_spec *spec = &g_array_index(specs, struct value_spec, i);
		err = spec->format == VALUE_REPR
			      ? error_create("Python values need no format; leave out /repr")
			      : value_place_check(spec);
		if (spec->format == VALUE_ENUM)
			g_hash_table_insert(details->named_types, (char *)spec->type_name, NULL);
	}
	return err;
}

static struct error *create_rules(struct details *details)
{
	const struct details_config *config = &details->config;
	struct value_rules *rules = details->rules = value_rules_create(config->syntax, config->demangle);
	struct error *err;
	if ((err = add_items(rules, SIDE_ARGUMENTS, rules_argument_items(config->rules), "-T")) ||
	    (err = add_items(rules, SIDE_RETVAL, rules_retval_items(config->rules), "-T")) ||
	    (err = add_items(rules, SIDE_ARGUMENTS, config->values->arguments, "-A")) ||
	    (err = add_items(rules, SIDE_RETVAL, config->values->retvals, "-R")) ||
	    (err = check_explicit_specs(details)))
		return err;

	if (config->values->automatic)
		value_rules_set_automatic(rules);
	else if (!value_rules_have_items(rules))
		g_clear_pointer(&details->rules, value_rules_destroy);
	return NULL;
}

struct error *details_create(const struct details_config *config, struct details **ret)
{
	scoped(details) details = g_new0(struct details, 1);
	details->config = *config;
	details->names = g_ptr_array_new_with_free_func(g_free);
	details->named_types = g_hash_table_new(NULL, NULL);
	struct error *err = create_rules(details);
	if (err)
		return err;

	bool is_wanted = details->rules || config->source_lines || rules_need_source_files(config->rules);
	*ret = is_wanted ? g_steal_pointer(&details) : NULL;
	return NULL;
}

void details_destroy(struct details *details)
{
	if (!details)
		return;
	value_rules_destroy(details->rules);
	g_ptr_array_unref(details->names);
	g_hash_table_unref(details->named_types);
	g_free(details);
}

bool details_have_values(const struct details *details)
{
	return details && details->rules;
}

struct value_rules *details_value_rules(struct details *details)
{
	return details ? details->rules : NULL;
}

static struct dwarf_info *dwarf_of(struct builder *builder)
{
	if (!builder->has_looked_for_dwarf)
		builder->dwarf = dwarf_info_create(builder->file, builder->details->config.with_syms);
	builder->has_looked_for_dwarf = true;
	return builder->dwarf;
}

// False if DWARF gives no values, as for a function written in assembly or built with -g1.
static bool read_automatic_from_dwarf(struct builder *builder)
{
	const struct detail_request *request = builder->request;
	struct signature_request wanted = { .symbol = request->name,
					    .address = request->address,
					    .is_local = request->type == 't',
					    .expand_structs =
						    builder->details->config.values->expand_structs };
	if (request->type == 'P' || !dwarf_info_function(dwarf_of(builder), request->address, &wanted.die))
		return false;

	g_autoptr(GArray) arguments = value_specs_create();
	g_autoptr(GArray) retval = value_specs_create();
	dwarf_signature_read(builder->types, &wanted, &builder->signature);
	value_places_assign(&builder->signature, arguments, retval);
	builder->automatic[SIDE_ARGUMENTS] = arguments->len ? value_specs_text(arguments) : NULL;
	builder->automatic[SIDE_RETVAL] = retval->len ? value_specs_text(retval) : NULL;
	return arguments->len || retval->len;
}

// A local function only shares its name with the library's.
static const char *find_automatic(void *context, enum value_side side)
{
	struct builder *builder = context;
	if (!builder->has_automatic && !read_automatic_from_dwarf(builder) && builder->request->type != 't') {
		for (int i = 0; i < SIDE_COUNT; i++)
			builder->automatic[i] = prototype_specs(builder->request->name, i);
	}
	builder->has_automatic = true;
	return builder->automatic[side];
}

// Sees to it that the module's types define the name, if anything does.
static bool define_type(struct builder *builder, const char *name)
{
	if (strchr(name, '#') || dwarf_types_has_name(builder->types, name) ||
	    g_hash_table_contains(builder->built_in_types, name))
		return true;
	char *definition = prototype_type_definition(name);
	if (definition) {
		g_hash_table_insert(builder->built_in_types, (char *)name, definition);
		return true;
	}
	Dwarf_Die die;
	return dwarf_info_type(dwarf_of(builder), name, &die) && dwarf_types_describe(builder->types, &die);
}

static void define_types(struct builder *builder)
{
	GHashTable *named = builder->details->named_types;
	for (unsigned i = 0; i < builder->specs->len; i++) {
		char *name = (char *)g_array_index(builder->specs, struct value_spec, i).type_name;
		if (name && define_type(builder, name) && g_hash_table_contains(named, name))
			g_hash_table_insert(named, name, name);
	}
}

static void note_overflow(struct builder *builder)
{
	g_autofree char *name = demangle(builder->request->name, builder->details->config.demangle);
	if (!builder->details->has_noted_overflow)
		log_note("the values of %s take more than %d bytes, so the last ones are left out", name,
			 VALUE_MAX_PAYLOAD);
	builder->details->has_noted_overflow = true;
}

static void plan_destroy(void *pointer)
{
	struct value_plan *plan = pointer;
	g_free((void *)plan->steps);
	g_free(plan);
}

static struct value_plan *create_plan(struct builder *builder)
{
	GArray *steps = g_array_new(false, false, sizeof(struct capture_step));
	if (value_steps_create(builder->specs, steps))
		note_overflow(builder);
	define_types(builder);

	g_autofree char *text = value_specs_text(builder->specs);
	struct value_plan *plan = g_new(struct value_plan, 1);
	plan->specs = *text ? g_string_chunk_insert(builder->module->strings, text) : NULL;
	plan->step_count = steps->len;
	plan->steps = (struct capture_step *)g_array_free(steps, false);
	return plan;
}

static struct value_plan plan_side(struct builder *builder, const struct value_function *function,
				   enum value_side side)
{
	value_rules_resolve(builder->details->rules, function, side, builder->specs);
	if (!builder->specs->len)
		return (struct value_plan){ 0 };

	g_autofree char *wanted = value_specs_text(builder->specs);
	struct value_plan *plan = g_hash_table_lookup(builder->module->plans, wanted);
	if (!plan) {
		plan = create_plan(builder);
		g_hash_table_insert(builder->module->plans, g_steal_pointer(&wanted), plan);
	}
	return *plan;
}

static void plan_values(struct builder *builder, struct function_details *result)
{
	struct details *details = builder->details;
	const struct detail_request *request = builder->request;
	g_autofree char *name = value_rules_have_items(details->rules)
					? demangle(request->name, details->config.demangle)
					: NULL;
	struct value_function function = { .name = name,
					   .module_path = elf_file_facts(builder->file)->path,
					   .is_plt = request->type == 'P',
					   .automatic = find_automatic,
					   .context = builder };
	result->arguments = plan_side(builder, &function, SIDE_ARGUMENTS);
	result->retval = plan_side(builder, &function, SIDE_RETVAL);

	builder->has_automatic = false;
	for (int side = 0; side < SIDE_COUNT; side++)
		g_clear_pointer(&builder->automatic[side], g_free);
	if (value_rules_have_unmatched(details->rules))
		g_ptr_array_add(details->names, g_steal_pointer(&name));
}

static void fill_function(struct builder *builder, struct function_details *result)
{
	const struct detail_request *request = builder->request;
	bool has_code = symbol_is_function(&(struct symbol){ .type = request->type });
	struct source_line source;
	if (has_code && dwarf_info_definition(dwarf_of(builder), request->address, &source)) {
		result->source_file = g_string_chunk_insert_const(builder->module->strings, source.file);
		result->source_line = source.line;
	}
	if (builder->details->rules && request->wants_values && (has_code || request->type == 'P'))
		plan_values(builder, result);
}

static char *types_text(const struct builder *builder)
{
	GString *text = g_string_new(builder->details->config.values->expand_structs ? "expand\n" : "");
	GHashTableIter iterator;
	void *definition;
	g_hash_table_iter_init(&iterator, builder->built_in_types);
	while (g_hash_table_iter_next(&iterator, NULL, &definition))
		g_string_append(text, definition);
	return g_string_free(g_string_append(text, dwarf_types_text(builder->types)), false);
}

struct module_details *details_for_module(struct details *details, struct elf_file *file,
					  const struct detail_request *requests, size_t count)
{
	struct module_details *module = g_new0(struct module_details, 1);
	module->functions = g_new0(struct function_details, count);
	module->strings = g_string_chunk_new(1 << 12);
	module->plans = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, plan_destroy);

	g_autoptr(GArray) specs = value_specs_create();
	g_autoptr(GArray) parameters = g_array_new(false, false, sizeof(struct parameter));
	g_autoptr(GHashTable) built_in_types = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct builder builder = { .details = details,
				   .module = module,
				   .file = file,
				   .types = dwarf_types_create(),
				   .built_in_types = built_in_types,
				   .signature.parameters = parameters,
				   .specs = specs };
	for (size_t i = 0; i < count; i++) {
		builder.request = &requests[i];
		fill_function(&builder, &module->functions[i]);
	}
	module->types = types_text(&builder);
	dwarf_types_destroy(builder.types);
	dwarf_info_destroy(builder.dwarf);
	return module;
}

void module_details_destroy(struct module_details *module)
{
	if (!module)
		return;
	g_hash_table_unref(module->plans);
	g_string_chunk_free(module->strings);
	g_free(module->types);
	g_free(module->functions);
	g_free(module);
}

void details_report_unmatched(struct details *details)
{
	if (!details_have_values(details))
		return;
	if (value_rules_have_unmatched(details->rules)) {
		for (unsigned i = 0; i < details->names->len; i++)
			value_rules_offer(details->rules, details->names->pdata[i]);
		value_rules_report_unmatched(details->rules);
		return;
	}

	GHashTableIter iterator;
	void *name, *found;
	g_hash_table_iter_init(&iterator, details->named_types);
	while (g_hash_table_iter_next(&iterator, &name, &found)) {
		if (!found)
			log_note("no enum is named '%s', so its values show as numbers; build with -g",
				 (char *)name);
	}
}
