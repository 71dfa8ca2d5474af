#include "values/legacy.h"

#include <string.h>

#include "values/rules.h"

struct legacy_values {
	struct value_rules *rules;
	struct value_types *types;
	GHashTable *built_in[SIDE_COUNT]; // simple name -> specs
	GStringChunk *texts;
	GArray *specs;
};

struct lookup {
	const struct legacy_values *values;
	const struct legacy_function *function;
	const char *name;
};

static GHashTable *parse_built_in(GStringChunk *texts, const char *line)
{
	GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	char *rest = line ? g_string_chunk_insert(texts, line) : NULL;
	for (char *item; (item = strsep(&rest, ";"));) {
		const char *name = strsep(&item, "@");
		if (item)
			g_hash_table_insert(table, demangle(name, DEMANGLE_SIMPLE), item);
	}
	return table;
}

struct legacy_values *legacy_values_create(const struct legacy_value_lines *lines)
{
	struct legacy_values *values = g_new0(struct legacy_values, 1);
	values->texts = g_string_chunk_new(1 << 12);
	values->specs = value_specs_create();
	values->built_in[SIDE_ARGUMENTS] = parse_built_in(values->texts, lines->argauto);
	values->built_in[SIDE_RETVAL] = parse_built_in(values->texts, lines->retauto);
	values->types = value_types_create(NULL);
	value_types_add(values->types, lines->enumauto ? lines->enumauto : "");

	// What was malformed had no effect on the recording either.
	values->rules = value_rules_create(lines->syntax, DEMANGLE_SIMPLE);
	error_destroy(value_rules_add(values->rules, SIDE_ARGUMENTS, lines->argspec ? lines->argspec : ""));
	error_destroy(value_rules_add(values->rules, SIDE_RETVAL, lines->retspec ? lines->retspec : ""));
	if (lines->auto_args)
		value_rules_set_automatic(values->rules);
	return values;
}

void legacy_values_destroy(struct legacy_values *values)
{
	if (!values)
		return;
	value_rules_destroy(values->rules);
	value_types_destroy(values->types);
	for (int side = 0; side < SIDE_COUNT; side++)
		g_hash_table_unref(values->built_in[side]);
	g_array_unref(values->specs);
	g_string_chunk_free(values->texts);
	g_free(values);
}

const struct value_types *legacy_values_types(const struct legacy_values *values)
{
	return values->types;
}

static const char *find_automatic(void *context, enum value_side side)
{
	const struct lookup *lookup = context;
	const char *text =
		side == SIDE_RETVAL ? lookup->function->debug_retval : lookup->function->debug_arguments;
	return text ? text : g_hash_table_lookup(lookup->values->built_in[side], lookup->name);
}

static const char *resolve_side(struct legacy_values *values, const struct value_function *function,
				enum value_side side)
{
	value_rules_resolve(values->rules, function, side, values->specs);
	if (!values->specs->len)
		return NULL;
	g_autofree char *text = value_specs_text(values->specs);
	return g_string_chunk_insert_const(values->texts, text);
}

void legacy_values_resolve(struct legacy_values *values, const struct legacy_function *function,
			   const char **arguments, const char **retval)
{
	g_autofree char *name = demangle(function->symbol, DEMANGLE_SIMPLE);
	struct lookup lookup = { values, function, name };
	struct value_function request = { name, function->module_path, function->is_plt, find_automatic,
					  &lookup };
	*arguments = resolve_side(values, &request, SIDE_ARGUMENTS);
	*retval = resolve_side(values, &request, SIDE_RETVAL);
}
