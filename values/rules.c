#include "values/rules.h"

#include <string.h>

#include "utils/log.h"
#include "utils/suggest.h"

struct item {
	char *text;
	enum value_side side;
	struct pattern *pattern;
	char *module;  // or NULL
	GArray *specs; // empty: take them from the function's type
	bool has_matched;
	struct suggest *nearest;
};

struct value_rules {
	enum pattern_syntax syntax;
	enum demangle_mode mode;
	GPtrArray *items;
	bool automatic;
	GArray *is_exact;       // bool: for each spec being resolved, whether an exact name gave it
	GHashTable *automatics; // text -> its specs, parsed once
};

static void item_destroy(struct item *item)
{
	if (!item)
		return;
	suggest_destroy(item->nearest);
	g_array_unref(item->specs);
	g_free(item->module);
	pattern_destroy(item->pattern);
	g_free(item->text);
	g_free(item);
}
DEFINE_SCOPED(item, item_destroy)

struct value_rules *value_rules_create(enum pattern_syntax syntax, enum demangle_mode mode)
{
	struct value_rules *rules = g_new0(struct value_rules, 1);
	rules->syntax = syntax;
	rules->mode = mode;
	rules->items = g_ptr_array_new_with_free_func((GDestroyNotify)item_destroy);
	rules->is_exact = g_array_new(false, true, sizeof(bool));
	rules->automatics =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
	return rules;
}

void value_rules_destroy(struct value_rules *rules)
{
	if (!rules)
		return;
	g_ptr_array_unref(rules->items);
	g_array_unref(rules->is_exact);
	g_hash_table_unref(rules->automatics);
	g_free(rules);
}

static struct error *add_word(struct item *item, const char *word)
{
	if (!value_spec_is_word(word)) {
		if (item->module || strpbrk(word, "/%"))
			return error_create("'%s' is not argN, fpargN or retval", word);
		item->module = g_strdup(word);
		return NULL;
	}
	struct value_spec spec;
	struct error *err = value_spec_parse(word, &spec);
	if (!err)
		g_array_append_val(item->specs, spec);
	return err;
}

static enum value_side side_of(const struct value_spec *spec)
{
	return spec->role == ROLE_RETVAL ? SIDE_RETVAL : SIDE_ARGUMENTS;
}

static struct error *add_item(struct value_rules *rules, enum value_side side, char *text)
{
	scoped(item) item = g_new0(struct item, 1);
	item->text = g_strdup(text);
	item->side = side;
	item->specs = value_specs_create();
	const char *name = g_strstrip(strsep(&text, "@"));
	if (!*name)
		return error_create("'%s' names no function; put a name or a pattern before the '@'",
				    item->text);
	g_autofree char *demangled = demangle(name, rules->mode);
	item->pattern = pattern_create(demangled, rules->syntax);

	for (char *word; (word = strsep(&text, ","));) {
		struct error *err = *g_strstrip(word) ? add_word(item, word) : NULL;
		if (err)
			return err;
	}

	// The item is kept even so, because uftrace only skips such specs.
	struct error *err = NULL;
	for (unsigned i = 0; i < item->specs->len && !err; i++) {
		if (side_of(&g_array_index(item->specs, struct value_spec, i)) != side)
			err = error_create("in '%s': arguments go with -A, and the return value with -R",
					   item->text);
	}
	g_ptr_array_add(rules->items, g_steal_pointer(&item));
	return err;
}

struct error *value_rules_add(struct value_rules *rules, enum value_side side, const char *items)
{
	g_auto(GStrv) texts = g_strsplit(items, ";", 0);
	struct error *first = NULL;
	for (char **text = texts; *text; text++) {
		scoped(error) err = *g_strstrip(*text) ? add_item(rules, side, *text) : NULL;
		if (!first)
			first = g_steal_pointer(&err);
	}
	return first;
}

void value_rules_set_automatic(struct value_rules *rules)
{
	rules->automatic = true;
}

bool value_rules_have_items(const struct value_rules *rules)
{
	return rules->items->len;
}

static bool item_matches(const struct item *item, const struct value_function *function)
{
	if (item->module) {
		const char *slash = strrchr(function->module_path, '/');
		if (!g_ascii_strcasecmp(item->module, "PLT")
			    ? !function->is_plt
			    : !g_str_has_prefix(slash ? slash + 1 : function->module_path, item->module))
			return false;
	}
	return pattern_matches(item->pattern, function->name);
}

// A spec with a location is known by that, and any other by its index.
static bool is_same_slot(const struct value_spec *left, const struct value_spec *right)
{
	if (left->role == ROLE_RETVAL)
		return true;
	if (left->place.kind != right->place.kind)
		return false;
	if (left->place.kind == PLACE_REGISTERS)
		return !strcmp(left->place.registers[0], right->place.registers[0]);
	if (left->place.kind == PLACE_STACK)
		return left->place.number == right->place.number;
	return left->role == right->role && left->index == right->index;
}

static void merge_specs(struct value_rules *rules, GArray *specs, const GArray *more, enum value_side side,
			bool is_exact)
{
	for (unsigned i = 0; more && i < more->len; i++) {
		const struct value_spec *spec = &g_array_index(more, struct value_spec, i);
		if (side_of(spec) != side)
			continue;
		unsigned slot = 0;
		while (slot < specs->len &&
		       !is_same_slot(&g_array_index(specs, struct value_spec, slot), spec))
			slot++;
		if (slot == specs->len) {
			g_array_set_size(specs, slot + 1);
			g_array_set_size(rules->is_exact, slot + 1);
		}
		if (is_exact || !g_array_index(rules->is_exact, bool, slot)) {
			g_array_index(specs, struct value_spec, slot) = *spec;
			g_array_index(rules->is_exact, bool, slot) = is_exact;
		}
	}
}

static const GArray *automatic_specs(struct value_rules *rules, const struct value_function *function,
				     enum value_side side)
{
	const char *text = function->automatic(function->context, side);
	if (!text)
		return NULL;
	GArray *specs = g_hash_table_lookup(rules->automatics, text);
	if (!specs) {
		specs = value_specs_create();
		error_destroy(value_specs_parse(text, specs));
		g_hash_table_insert(rules->automatics, g_strdup(text), specs);
	}
	return specs;
}

void value_rules_resolve(struct value_rules *rules, const struct value_function *function,
			 enum value_side side, GArray *specs)
{
	g_array_set_size(specs, 0);
	g_array_set_size(rules->is_exact, 0);
	for (unsigned i = 0; i < rules->items->len; i++) {
		struct item *item = rules->items->pdata[i];
		if (item->side != side || !item_matches(item, function))
			continue;
		item->has_matched = true;
		merge_specs(rules, specs,
			    item->specs->len ? item->specs : automatic_specs(rules, function, side), side,
			    pattern_is_literal(item->pattern));
	}
	if (rules->automatic && !specs->len)
		merge_specs(rules, specs, automatic_specs(rules, function, side), side, false);
}

GArray *value_rules_explicit_specs(const struct value_rules *rules)
{
	GArray *specs = value_specs_create();
	for (unsigned i = 0; i < rules->items->len; i++) {
		const struct item *item = rules->items->pdata[i];
		g_array_append_vals(specs, item->specs->data, item->specs->len);
	}
	return specs;
}

bool value_rules_have_unmatched(const struct value_rules *rules)
{
	for (unsigned i = 0; i < rules->items->len; i++) {
		if (!((const struct item *)rules->items->pdata[i])->has_matched)
			return true;
	}
	return false;
}

void value_rules_offer(struct value_rules *rules, const char *name)
{
	for (unsigned i = 0; i < rules->items->len; i++) {
		struct item *item = rules->items->pdata[i];
		if (item->has_matched)
			continue;
		if (!item->nearest)
			item->nearest = suggest_create(pattern_text(item->pattern));
		suggest_offer(item->nearest, name);
	}
}

void value_rules_report_unmatched(const struct value_rules *rules)
{
	for (unsigned i = 0; i < rules->items->len; i++) {
		const struct item *item = rules->items->pdata[i];
		if (item->has_matched)
			continue;
		const char *option = item->side == SIDE_RETVAL ? "-R" : "-A";
		if (item->module)
			log_note("%s '%s' matches no function in a module named '%s'", option, item->text,
				 item->module);
		else
			log_note("%s '%s' matches no function%s", option, item->text,
				 item->nearest ? suggest_text(item->nearest) : "");
	}
}
