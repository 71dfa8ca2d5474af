#include "trace/filter/items.h"

#include <errno.h>
#include <string.h>

#include "trace/format.h"
#include "utils/option.h"
#include "utils/suggest.h"
#include "utils/units.h"
#include "values/rules.h"

#define MAX_CONDITION_ARGUMENT 6
#define MAX_SIZE ((1U << 30) - 1)

static struct error *parse_depth(struct item *item, const char *text)
{
	uint64_t depth = 0;
	struct error *err = parse_count(text, 0, UINT32_MAX, &depth);
	item->rule.depth = depth;
	return err;
}

static struct error *parse_min_size(struct item *item, const char *text)
{
	uint64_t size = 0;
	struct error *err = parse_count(text, 0, MAX_SIZE, &size);
	item->rule.min_size = size;
	return err;
}

static struct error *parse_threshold(struct item *item, const char *text)
{
	return parse_time(text, &item->rule.threshold);
}

static struct error *parse_snapshot(struct item *item, const char *text)
{
	return parse_time_with_unit(text, &item->rule.snapshot_threshold);
}

static struct error *parse_color(struct item *item, const char *text)
{
	static const char *const colors[] = { "red",  "green", "yellow", "blue", "magenta",
					      "cyan", "gray",  "bold",   NULL };
	int index = 0;
	struct error *err = option_find_choice(colors, text, &index);
	item->extras.color = colors[index];
	return err;
}

static struct error *parse_read(struct item *item, const char *text)
{
	static const char *const names[] = {
#define X(name, text, at_entry, at_exit) text,
		READINGS(X)
#undef X
			NULL
	};
	int index = 0;
	struct error *err = option_find_choice(names, text, &index);
	item->rule.flags |= RULE_FIRST_READ << index;
	return err;
}

static struct error *parse_clear(struct item *item, const char *text);

struct action {
	const char *name;
	uint32_t flag;
	struct error *(*parse)(struct item *item, const char *text); // for one that takes "=VALUE"
};

static const struct action actions[] = {
	{ "filter", RULE_FILTER, NULL },
	{ "notrace", RULE_NOTRACE, NULL },
	{ "caller", RULE_CALLER, NULL },
	{ "hide", RULE_HIDE, NULL },
	{ "trace", RULE_TRACE, NULL },
	{ "traceon", RULE_TRACE_ON, NULL },
	{ "traceoff", RULE_TRACE_OFF, NULL },
	{ "finish", RULE_FINISH, NULL },
	{ "callsite", RULE_CALLSITE, NULL },
	{ "recover", RULE_RECOVER, NULL },
	{ "backtrace", RULE_BACKTRACE, NULL },
	{ "depth", RULE_DEPTH, parse_depth },
	{ "size", RULE_SIZE, parse_min_size },
	{ "time", RULE_TIME, parse_threshold },
	{ "snapshot", RULE_SNAPSHOT, parse_snapshot },
	{ "color", CLEAR_COLOR, parse_color },
	{ "read", CLEAR_READS, parse_read },
	{ "clear", 0, parse_clear },
};

// Letter case, '_' and '-' do not matter.
static const struct action *find_action(const char *word, size_t length)
{
	g_autoptr(GString) name = g_string_new(NULL);
	for (size_t i = 0; i < length; i++) {
		if (word[i] != '_' && word[i] != '-')
			g_string_append_c(name, g_ascii_tolower(word[i]));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
		if (strcmp(name->str, actions[i].name) == 0)
			return &actions[i];
	}
	return NULL;
}

static struct error *parse_clear(struct item *item, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, "+", -1);
	for (char **word = words; *word; word++) {
		const struct action *action = find_action(*word, strlen(*word));
		if (action)
			item->cleared |= action->flag |
					 (action->flag == RULE_TRACE ? RULE_TRACE_ON | RULE_TRACE_OFF : 0);
		else if (strcmp(*word, "if") == 0)
			item->cleared |= CLEAR_CONDITION;
		else if (strcmp(*word, "arg") == 0 || strcmp(*word, "fparg") == 0)
			item->cleared |= CLEAR_ARGUMENTS;
		else if (strcmp(*word, "retval") == 0)
			item->cleared |= CLEAR_RETVAL;
		else
			return error_create("'%s' is not something to clear", *word);
	}
	return NULL;
}

static const char *parse_operator(const char *text, uint8_t *comparison)
{
	static const char *const operators[] = {
		[CONDITION_EQ] = "==", [CONDITION_NE] = "!=", [CONDITION_LT] = "<",  [CONDITION_LE] = "<=",
		[CONDITION_GT] = ">",  [CONDITION_GE] = ">=", [CONDITION_AND] = "&",
	};
	text += strspn(text, " ");
	for (size_t i = G_N_ELEMENTS(operators); i--;) {
		if (g_str_has_prefix(text, operators[i])) {
			*comparison = i;
			return text + strlen(operators[i]);
		}
	}
	return NULL;
}

static bool parse_condition(const char *text, struct filter_condition *condition)
{
	if (!g_str_has_prefix(text, "arg") || text[3] < '1' || text[3] > '0' + MAX_CONDITION_ARGUMENT)
		return false;
	*condition = (struct filter_condition){ .argument = text[3] - '0', .bits = 64 };
	text += 4;

	char *end;
	if (*text == '/') {
		if (!text[1] || !strchr("diuxoc", text[1]))
			return false;
		condition->is_unsigned = strchr("uxo", text[1]);
		condition->bits = text[1] == 'c' ? 8 : 64;
		text += 2;
		if (g_ascii_isdigit(*text)) {
			uint64_t bits = g_ascii_strtoull(text, &end, 10);
			if (bits != 8 && bits != 16 && bits != 32 && bits != 64)
				return false;
			condition->bits = bits;
			text = end;
		}
	}
	if (!(text = parse_operator(text, &condition->comparison)))
		return false;
	condition->value = g_ascii_strtoull(text, &end, 0);
	condition->may_be_int =
		condition->bits == 64 && !condition->is_unsigned && condition->value <= INT32_MAX;
	return end > text && !*end && errno != ERANGE;
}

static void add_value_word(struct item *item, enum value_side side, const char *word)
{
	if (!item->values[side])
		item->values[side] = g_string_new(NULL);
	if (word)
		g_string_append_printf(item->values[side], ",%s", word);
}

static struct error *parse_action(struct item *item, const struct action *action, const char *value)
{
	if (action->parse == parse_clear && !value) {
		item->cleared = UINT32_MAX;
		return NULL;
	}
	if (!action->parse != !value)
		return error_create(value ? "'%s' takes no value" : "'%s' needs a value, after a '='",
				    action->name);
	item->rule.flags |= action->flag & RULE_FLAG_MASK;
	if (action->flag & (RULE_FILTER | RULE_NOTRACE))
		item->rule.flags &= ~(action->flag ^ (RULE_FILTER | RULE_NOTRACE));
	return value ? action->parse(item, value) : NULL;
}

static struct error *parse_word(struct item *item, const char *word)
{
	size_t length = strcspn(word, "=");
	const struct action *action = find_action(word, length);
	if (action)
		return parse_action(item, action, word[length] ? word + length + 1 : NULL);

	if (g_str_has_prefix(word, "if:")) {
		if (!parse_condition(word + 3, &item->rule.condition))
			return error_create("'%s' is not a condition such as if:arg1>=10, on arg1 to arg%d",
					    word, MAX_CONDITION_ARGUMENT);
	} else if (strcmp(word, "auto-args") == 0) {
		add_value_word(item, SIDE_ARGUMENTS, NULL);
		add_value_word(item, SIDE_RETVAL, NULL);
	} else if (value_spec_is_word(word)) {
		struct value_spec spec;
		struct error *err = value_spec_parse(word, &spec);
		if (err)
			return err;
		add_value_word(item, spec.role == ROLE_RETVAL ? SIDE_RETVAL : SIDE_ARGUMENTS, word);
	} else if (word[length] || item->module) {
		return error_create("'%s' is not an action; 'man uftrace' lists them under TRIGGERS",
				    word[length] ? word : item->module);
	} else if (*word) {
		item->module = g_strdup(word);
	}
	return NULL;
}

static struct item *item_create(const char *option, const char *text)
{
	struct item *item = g_new0(struct item, 1);
	item->option = option;
	item->text = g_strdup(text);
	return item;
}

struct error *item_parse(const char *option, const char *text, uint32_t implied, enum pattern_syntax syntax,
			 enum demangle_mode mode, struct item **ret)
{
	scoped(item) item = item_create(option, text);
	item->rule.flags = implied;
	g_auto(GStrv) parts = g_strsplit(text, "@", 2);
	if (!parts[0] || !*g_strstrip(parts[0]))
		return error_create("%s '%s': a function name or pattern is missing", option, text);
	g_autofree char *name = demangle(parts[0], mode);
	item->pattern = pattern_create(name, syntax);

	g_auto(GStrv) words = g_strsplit(parts[1] ? parts[1] : "", ",", -1);
	for (char **word = words; *word; word++) {
		struct error *err = parse_word(item, g_strstrip(*word));
		if (err)
			return error_wrap(err, "%s '%s'", option, text);
	}
	if (item->cleared == UINT32_MAX && implied)
		item->cleared = implied | CLEAR_CONDITION;
	if (item->cleared)
		item->rule.flags &= ~implied;
	if (!item->rule.flags && !item->cleared && !item->extras.color && !item->rule.condition.argument &&
	    !item->values[SIDE_ARGUMENTS] && !item->values[SIDE_RETVAL])
		return error_create("%s '%s' has no action: write FUNC@ACTION, such as %s@depth=2", option,
				    text, parts[0]);
	*ret = g_steal_pointer(&item);
	return NULL;
}

struct error *item_parse_location(const char *text, enum pattern_syntax syntax, struct item **ret)
{
	scoped(item) item = item_create("-L", text);
	g_auto(GStrv) parts = g_strsplit(text, "@", 2);
	if (!parts[0] || !*parts[0] || (parts[1] && strcmp(parts[1], "hide") != 0))
		return error_create("-L '%s': write PATH or PATH@hide", text);
	item->rule.flags = parts[1] ? RULE_HIDE : RULE_FILTER;
	item->pattern = pattern_create(parts[0], syntax);
	*ret = g_steal_pointer(&item);
	return NULL;
}

void item_destroy(struct item *item)
{
	if (!item)
		return;
	for (int side = 0; side < SIDE_COUNT; side++) {
		if (item->values[side])
			g_string_free(item->values[side], true);
	}
	suggest_destroy(item->suggest);
	pattern_destroy(item->pattern);
	g_free(item->module);
	g_free(item->text);
	g_free(item);
}

bool module_is_kernel(const char *module)
{
	return module && (!g_ascii_strcasecmp(module, "kernel") || !g_ascii_strcasecmp(module, "k"));
}

static bool matches_module(const char *module, const struct function_facts *facts)
{
	if (g_ascii_strcasecmp(module, "PLT") == 0)
		return facts->is_plt;
	if (!g_strcmp0(facts->module_path, KERNEL_MODULE))
		return module_is_kernel(module);
	const char *slash = facts->module_path ? strrchr(facts->module_path, '/') : NULL;
	const char *name = slash ? slash + 1 : facts->module_path;
	return (name && g_str_has_prefix(name, module)) ||
	       (facts->soname && g_str_has_prefix(facts->soname, module));
}

bool item_matches(const struct item *item, const struct function_facts *facts)
{
	return (!item->module || matches_module(item->module, facts)) &&
	       pattern_matches(item->pattern, facts->name);
}

static bool has_components(const char *path, const char *wanted)
{
	size_t length = strlen(wanted);
	for (const char *at = path; (at = strstr(at, wanted)); at++) {
		bool starts = at == path || at[-1] == '/' || wanted[0] == '/';
		if (starts && (!at[length] || at[length] == '/' || wanted[length - 1] == '/'))
			return true;
	}
	return false;
}

bool item_matches_location(const struct item *item, const char *path)
{
	if (!path)
		return false;
	const char *slash = strrchr(path, '/');
	return has_components(path, pattern_text(item->pattern)) || pattern_matches(item->pattern, path) ||
	       (slash && pattern_matches(item->pattern, slash + 1));
}
