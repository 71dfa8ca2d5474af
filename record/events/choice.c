#include "record/events/choice.h"

#include <string.h>

#include "utils/log.h"
#include "utils/suggest.h"
#include "values/spec.h"

struct item {
	char *text;
	struct pattern *provider, *name; // NULL matches anything
	struct pattern *whole;           // in place of those two
	GArray *specs;
	bool is_negated;
	bool has_matched;
};

struct event_choice {
	GPtrArray *items;
	GHashTable *seen; // "provider:name"
};

static void item_destroy(gpointer pointer)
{
	struct item *item = pointer;
	pattern_destroy(item->provider);
	pattern_destroy(item->name);
	pattern_destroy(item->whole);
	g_array_unref(item->specs);
	g_free(item->text);
	g_free(item);
}

static struct pattern *create_part(const char *text, enum pattern_syntax syntax)
{
	return !*text || g_str_equal(text, "*") ? NULL : pattern_create(text, syntax);
}

static struct error *parse_specs(const char *text, GArray *specs)
{
	struct error *err = value_specs_parse(text, specs);
	for (guint i = 0; !err && i < specs->len; i++) {
		const struct value_spec *spec = &g_array_index(specs, struct value_spec, i);
		if (spec->role == ROLE_RETVAL || spec->place.kind != PLACE_DEFAULT ||
		    !strchr("diuxocfps", spec->format))
			err = error_create(
				"a probe's argument is argN/FORMAT, with one of d i u x o c f p s");
	}
	return err;
}

bool event_item_is_for_kernel(const char *text)
{
	const char *suffix = strchrnul(text, '@');
	return !g_ascii_strcasecmp(suffix, "@kernel") || !g_ascii_strcasecmp(suffix, "@k");
}

static struct error *add_item(struct event_choice *choice, const char *text, enum pattern_syntax syntax)
{
	const char *suffix = strchrnul(text, '@');
	if (event_item_is_for_kernel(text))
		return NULL;
	struct item *item = g_new0(struct item, 1);
	item->is_negated = *text == '!';
	item->text = g_strstrip(g_strndup(text + item->is_negated, suffix - text - item->is_negated));
	item->specs = value_specs_create();
	g_ptr_array_add(choice->items, item);

	g_auto(GStrv) parts = g_strsplit(item->text, ":", 0);
	if (g_strv_length(parts) == 2) {
		item->provider = create_part(parts[0], syntax);
		item->name = create_part(parts[1], syntax);
	} else {
		item->whole = create_part(item->text, syntax);
	}
	// The scheduler's events are chosen elsewhere, by the same items.
	item->has_matched = g_str_has_prefix(item->text, "linux:");
	return *suffix ? error_wrap(parse_specs(suffix, item->specs), "-E %s", text) : NULL;
}

struct event_choice *event_choice_create(void)
{
	struct event_choice *choice = g_new(struct event_choice, 1);
	*choice =
		(struct event_choice){ .items = g_ptr_array_new_with_free_func(item_destroy),
				       .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
	return choice;
}

struct error *event_choice_add(struct event_choice *choice, const GPtrArray *items,
			       enum pattern_syntax syntax)
{
	guint count = choice->items->len;
	struct error *err = NULL;
	for (guint i = 0; !err && items && i < items->len; i++)
		err = add_item(choice, items->pdata[i], syntax);
	if (err)
		g_ptr_array_set_size(choice->items, (int)count);
	return err;
}

void event_choice_destroy(struct event_choice *choice)
{
	if (!choice)
		return;
	g_ptr_array_unref(choice->items);
	g_hash_table_unref(choice->seen);
	g_free(choice);
}

bool event_choice_is_empty(const struct event_choice *choice)
{
	return !choice->items->len;
}

static bool item_matches(const struct item *item, const char *provider, const char *name, const char *whole)
{
	if (item->whole)
		return pattern_matches(item->whole, whole) || pattern_matches(item->whole, provider) ||
		       pattern_matches(item->whole, name);
	return (!item->provider || pattern_matches(item->provider, provider)) &&
	       (!item->name || pattern_matches(item->name, name));
}

bool event_choice_matches(struct event_choice *choice, const char *provider, const char *name, GArray *specs)
{
	if (event_choice_is_empty(choice))
		return false;
	char *whole = g_strconcat(provider, ":", name, NULL);
	bool matches = false;
	for (guint i = 0; i < choice->items->len; i++) {
		struct item *item = choice->items->pdata[i];
		if (!item_matches(item, provider, name, whole))
			continue;
		item->has_matched = true;
		matches = !item->is_negated;
		if (specs)
			g_array_append_vals(specs, item->specs->data, item->specs->len);
	}
	g_hash_table_add(choice->seen, whole);
	return matches;
}

void event_choice_report_unmatched(const struct event_choice *choice)
{
	for (guint i = 0; i < choice->items->len; i++) {
		const struct item *item = choice->items->pdata[i];
		if (item->has_matched)
			continue;
		scoped(suggest) suggest = suggest_create(item->text);
		g_autofree const char **names =
			(const char **)g_hash_table_get_keys_as_array(choice->seen, NULL);
		for (const char **name = names; *name; name++)
			suggest_offer(suggest, *name);
		const char *nearest = suggest_text(suggest);
		log_note("-E %s matches no marker, probe or tracepoint%s", item->text,
			 *nearest ? nearest : "; `uftrace --list-event PROGRAM` lists them");
	}
}
