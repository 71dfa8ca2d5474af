#include "trace/rules.h"

#include <string.h>

#include "trace/filter/items.h"
#include "utils/log.h"
#include "utils/suggest.h"
#include "values/rules.h"

#define MAX_MIN_SIZE ((1U << 30) - 1) // what filter_state holds

struct rules {
	enum demangle_mode mode;
	struct filter_settings settings;
	bool no_libcall, has_threshold, callers_only, matched_location, was_recorded;
	enum item_scope scope;
	GPtrArray *items;     // in the order in which they apply
	GPtrArray *locations; // -L
	GPtrArray *value_items[SIDE_COUNT];
};

static void destroy_item(void *item)
{
	item_destroy(item);
}

static void remove_value_items(GPtrArray *items, const char *pattern)
{
	size_t length = strlen(pattern);
	for (uint32_t i = items->len; i--;) {
		const char *text = items->pdata[i];
		if (strncmp(text, pattern, length) == 0 && (!text[length] || text[length] == '@'))
			g_ptr_array_remove_index(items, i);
	}
}

static void collect_values(struct rules *rules, const struct item *item)
{
	const char *pattern = pattern_text(item->pattern);
	for (int side = 0; side < SIDE_COUNT; side++) {
		if (item->cleared & (side == SIDE_ARGUMENTS ? CLEAR_ARGUMENTS : CLEAR_RETVAL))
			remove_value_items(rules->value_items[side], pattern);
		if (!item->values[side])
			continue;
		g_autofree char *words =
			g_strconcat(item->values[side]->str, item->module ? "," : NULL, item->module, NULL);
		g_ptr_array_add(rules->value_items[side],
				*words ? g_strconcat(pattern, "@", words + 1, NULL) : g_strdup(pattern));
	}
}

static struct error *add_item(struct rules *rules, const char *option, const char *text, uint32_t implied,
			      enum pattern_syntax syntax)
{
	struct item *item = NULL;
	if (implied == RULE_FILTER && *text == '!') {
		option = "-N";
		implied = RULE_NOTRACE;
		text++;
	}
	struct error *err = implied == RULE_OUTSIDE
				    ? item_parse_location(text, syntax, &item)
				    : item_parse(option, text, implied, syntax, rules->mode, &item);
	if (err)
		return err;
	if (rules->scope == (module_is_kernel(item->module) ? SCOPE_PROGRAM : SCOPE_KERNEL)) {
		item_destroy(item);
		return NULL;
	}
	if (rules->was_recorded && implied != RULE_HIDE) {
		item->rule = (struct filter_rule){ .flags = item->rule.flags & RULE_BACKTRACE };
		item->has_matched = true;
	}
	g_ptr_array_add(implied == RULE_OUTSIDE ? rules->locations : rules->items, item);
	collect_values(rules, item);
	return NULL;
}

static struct error *add_items(struct rules *rules, const char *option, const GPtrArray *texts,
			       uint32_t implied, enum pattern_syntax syntax)
{
	for (uint32_t i = 0; texts && i < texts->len; i++) {
		g_auto(GStrv) items = g_strsplit(texts->pdata[i], ";", -1);
		for (char **text = items; *text; text++) {
			struct error *err =
				*g_strstrip(*text) ? add_item(rules, option, *text, implied, syntax) : NULL;
			if (err)
				return err;
		}
	}
	return NULL;
}

struct error *rules_add(struct rules *rules, const struct filter_options *options)
{
	struct error *err = add_items(rules, "-F", options->filters, RULE_FILTER, options->syntax);
	if (!err)
		err = add_items(rules, "-C", options->callers, RULE_CALLER, options->syntax);
	if (!err)
		err = add_items(rules, "-H", options->hidden, RULE_HIDE, options->syntax);
	if (!err)
		err = add_items(rules, "-T", options->triggers, 0, options->syntax);
	if (!err && !rules->was_recorded)
		err = add_items(rules, "-L", options->locations, RULE_OUTSIDE, options->syntax);

	// Every function is judged anew after this, and a cleared filter must not linger.
	rules->settings.opt_in = rules->callers_only = false;
	return err;
}

struct error *rules_create(const struct filter_options *options, enum demangle_mode mode, struct rules **ret)
{
	scoped(rules) rules = g_new(struct rules, 1);
	*rules = (struct rules){
		.mode = mode,
		.settings = { .depth = options->depth ? options->depth : FILTER_UNLIMITED_DEPTH,
			      .min_size = MIN(options->min_size, MAX_MIN_SIZE) },
		.was_recorded = options->was_recorded,
		.scope = options->scope,
		.no_libcall = options->no_libcall,
		.has_threshold = options->threshold,
		.items = g_ptr_array_new_with_free_func(destroy_item),
		.locations = g_ptr_array_new_with_free_func(destroy_item),
		.value_items = { g_ptr_array_new_with_free_func(g_free),
				 g_ptr_array_new_with_free_func(g_free) },
	};
	struct error *err = rules_add(rules, options);
	if (!err)
		*ret = g_steal_pointer(&rules);
	return err;
}

void rules_set_depth(struct rules *rules, uint32_t depth)
{
	rules->settings.depth = depth;
}

void rules_destroy(struct rules *rules)
{
	if (!rules)
		return;
	for (int side = 0; side < SIDE_COUNT; side++)
		g_ptr_array_unref(rules->value_items[side]);
	g_ptr_array_unref(rules->locations);
	g_ptr_array_unref(rules->items);
	g_free(rules);
}

static void apply_item(const struct item *item, struct filter_rule *rule, struct rule_extras *extras)
{
	const uint32_t opposites[] = { RULE_FILTER | RULE_NOTRACE, RULE_TRACE_ON | RULE_TRACE_OFF };
	uint32_t flags = item->rule.flags;
	rule->flags &= ~(item->cleared | (item->cleared & CLEAR_READS ? RULES_THAT_READ : 0));
	for (size_t i = 0; i < G_N_ELEMENTS(opposites); i++) {
		if (flags & opposites[i])
			rule->flags &= ~opposites[i];
	}
	rule->flags |= flags;

	if (flags & RULE_DEPTH)
		rule->depth = item->rule.depth;
	if (flags & RULE_SIZE)
		rule->min_size = item->rule.min_size;
	if (flags & RULE_TIME)
		rule->threshold = item->rule.threshold;
	if (flags & RULE_SNAPSHOT)
		rule->snapshot_threshold = item->rule.snapshot_threshold;
	if (item->rule.condition.argument || item->cleared & CLEAR_CONDITION)
		rule->condition = item->rule.condition;
	if (item->extras.color || item->cleared & CLEAR_COLOR)
		extras->color = item->extras.color;
}

// The last match decides. Without one, a function is kept only if every item hides.
static bool is_outside(struct rules *rules, const char *source_file)
{
	bool keeps_some = false;
	const struct item *match = NULL;
	for (uint32_t i = 0; i < rules->locations->len; i++) {
		struct item *item = rules->locations->pdata[i];
		keeps_some |= item->rule.flags == RULE_FILTER;
		if (item_matches_location(item, source_file)) {
			rules->matched_location = item->has_matched = true;
			match = item;
		}
	}
	return match ? match->rule.flags == RULE_HIDE : keeps_some;
}

void rules_judge(struct rules *rules, const struct function_facts *facts, struct filter_rule *rule,
		 struct rule_extras *extras)
{
	struct rule_extras found = { 0 };
	*rule = (struct filter_rule){ .function_size = facts->size };
	// Recording does not hook these at all, so nothing can fire on them.
	bool is_omitted = rules->no_libcall && facts->is_plt;
	for (uint32_t i = 0; i < rules->items->len && !is_omitted; i++) {
		struct item *item = rules->items->pdata[i];
		if (item_matches(item, facts)) {
			item->has_matched = true;
			apply_item(item, rule, &found);
		}
	}
	if (is_omitted)
		rule->flags |= RULE_HIDE;
	if (is_outside(rules, facts->source_file))
		rule->flags |= RULE_OUTSIDE;

	rules->settings.opt_in |= rule->flags & RULE_FILTER;
	rules->callers_only |= rule->flags & RULE_CALLER;
	if (extras)
		*extras = found;
}

bool rules_are_empty(const struct rules *rules)
{
	return !rules->items->len && !rules->locations->len && !rules->no_libcall && !rules->has_threshold &&
	       !rules->settings.min_size && rules->settings.depth == FILTER_UNLIMITED_DEPTH;
}

bool rules_need_names(const struct rules *rules)
{
	return rules->items->len;
}

bool rules_need_source_files(const struct rules *rules)
{
	return rules->locations->len;
}

uint32_t rules_possible_flags(const struct rules *rules)
{
	uint32_t flags = (rules->no_libcall ? RULE_HIDE : 0) | (rules->locations->len ? RULE_OUTSIDE : 0);
	for (uint32_t i = 0; i < rules->items->len; i++)
		flags |= ((const struct item *)rules->items->pdata[i])->rule.flags;
	return flags;
}

bool rules_have_conditions(const struct rules *rules)
{
	for (uint32_t i = 0; i < rules->items->len; i++) {
		if (((const struct item *)rules->items->pdata[i])->rule.condition.argument)
			return true;
	}
	return false;
}

struct filter_settings rules_settings(const struct rules *rules)
{
	return rules->settings;
}

void rules_expect_matches(struct rules *rules)
{
	rules->settings.opt_in = rules_possible_flags(rules) & RULE_FILTER;
	rules->callers_only = rules_possible_flags(rules) & RULE_CALLER;
}

bool rules_callers_only(const struct rules *rules)
{
	return rules->callers_only;
}

bool rules_matched_location(const struct rules *rules)
{
	return rules->matched_location;
}

const GPtrArray *rules_argument_items(const struct rules *rules)
{
	return rules->value_items[SIDE_ARGUMENTS];
}

const GPtrArray *rules_retval_items(const struct rules *rules)
{
	return rules->value_items[SIDE_RETVAL];
}

static bool has_unmatched(const GPtrArray *items)
{
	for (uint32_t i = 0; i < items->len; i++) {
		if (!((const struct item *)items->pdata[i])->has_matched)
			return true;
	}
	return false;
}

bool rules_have_unmatched(const struct rules *rules)
{
	return has_unmatched(rules->items) || has_unmatched(rules->locations);
}

static void offer(const GPtrArray *items, const char *name)
{
	for (uint32_t i = 0; name && i < items->len; i++) {
		struct item *item = items->pdata[i];
		if (item->has_matched)
			continue;
		if (!item->suggest)
			item->suggest = suggest_create(pattern_text(item->pattern));
		suggest_offer(item->suggest, name);
	}
}

void rules_offer(struct rules *rules, const struct function_facts *facts)
{
	offer(rules->items, facts->name);
	const char *slash = facts->source_file ? strrchr(facts->source_file, '/') : NULL;
	offer(rules->locations, slash ? slash + 1 : facts->source_file);
}

void rules_report_unmatched(struct rules *rules)
{
	for (uint32_t i = 0; i < rules->items->len; i++) {
		struct item *item = rules->items->pdata[i];
		if (item->has_matched)
			continue;
		g_autofree char *where =
			item->module ? g_strdup_printf(" in a module named '%s'", item->module) : NULL;
		const char *advice = item->suggest && !where ? suggest_text(item->suggest) : "";
		if (!*advice && strpbrk(pattern_text(item->pattern), ", "))
			advice = "; to name several, repeat the option or put ';' between them";
		log_note("%s '%s' matches no function%s, so it has no effect%s", item->option, item->text,
			 where ? where : "", advice);
	}
	for (uint32_t i = 0; i < rules->locations->len; i++) {
		struct item *item = rules->locations->pdata[i];
		if (!item->has_matched)
			log_note("-L '%s' matches no source file%s", item->text,
				 item->suggest ? suggest_text(item->suggest)
					       : ": no source lines are known; build with -g and record with "
						 "--srcline");
	}
}
