#include "cmds/options/words.h"

#include "cmds/options/groups.h"
#include "utils/suggest.h"

#define HELP_HINT "; 'uftrace --help' lists the options"

struct sorter {
	char **next;
	const struct command *command;
	struct sorted_words *sorted;
};

static const struct option_def *find_exact(const char *name)
{
	FOR_EACH_OPTION (group, row) {
		if (g_str_equal(row->name, name) || !g_strcmp0(row->alias, name))
			return row;
	}
	return NULL;
}

static const struct option_def *find_letter(char letter)
{
	FOR_EACH_OPTION (group, row) {
		if (row->letter == letter)
			return row;
	}
	return NULL;
}

// Such a word after an option means that its value was left out, as by an empty shell variable.
static bool is_option(const char *word)
{
	if (g_str_has_prefix(word, "--"))
		return find_exact(word + 2);
	return word[0] == '-' && word[1] && !word[2] && find_letter(word[1]);
}

// Fills `names` with the distinct options of these commands that start with `prefix`.
static void find_prefixed(const char *prefix, unsigned command_bits, GPtrArray *names)
{
	FOR_EACH_OPTION (group, row) {
		bool matches = g_str_has_prefix(row->name, prefix) ||
			       (row->alias && g_str_has_prefix(row->alias, prefix));
		if (matches && (row->commands & command_bits) &&
		    !g_ptr_array_find_with_equal_func(names, row->name, g_str_equal, NULL))
			g_ptr_array_add(names, (char *)row->name);
	}
}

static struct error *unknown_option(const char *name)
{
	g_autofree char *typed = g_strconcat("--", name, NULL);
	scoped(suggest) suggest = suggest_create(typed);
	FOR_EACH_OPTION (group, row) {
		g_autofree char *known = g_strconcat("--", row->name, NULL);
		suggest_offer(suggest, known);
	}
	const char *nearest = suggest_text(suggest);
	return error_create("unknown option %s%s", typed, *nearest ? nearest : HELP_HINT);
}

static struct error *find_long(const struct sorter *sorter, const char *name, const struct option_def **ret)
{
	if ((*ret = find_exact(name)))
		return NULL;

	g_autoptr(GPtrArray) names = g_ptr_array_new();
	if (sorter->command)
		find_prefixed(name, sorter->command->bit, names);
	if (!names->len)
		find_prefixed(name, CMD_ALL, names);
	if (!names->len || !*name)
		return unknown_option(name);
	if (names->len > 1) {
		g_ptr_array_add(names, NULL);
		g_autofree char *list = g_strjoinv(", --", (char **)names->pdata);
		return error_create("--%s is ambiguous; it could be --%s", name, list);
	}
	*ret = find_exact(names->pdata[0]);
	return NULL;
}

static struct error *add_use(struct sorter *sorter, const struct option_def *row, const char *value)
{
	if (value && !row->value)
		return error_create("--%s takes no value", row->name);
	value = value ? value : row->implied;
	if (!value && row->value) {
		if (!*sorter->next || is_option(*sorter->next))
			return error_create("--%s needs a value: %s", row->name, row->value);
		value = *sorter->next++;
	}
	struct option_use use = { .name = row->name, .value = value };
	g_array_append_val(sorter->sorted->uses, use);
	return NULL;
}

static struct error *read_long(struct sorter *sorter, const char *text)
{
	size_t length = strcspn(text, "=");
	g_autofree char *name = g_strndup(text, length);
	const struct option_def *row = NULL;
	struct error *err = find_long(sorter, name, &row);
	return err ? err : add_use(sorter, row, text[length] ? text + length + 1 : NULL);
}

static struct error *read_letters(struct sorter *sorter, const char *letters)
{
	// Otherwise -depth would be -d epth.
	g_autofree char *name = g_strndup(letters, strcspn(letters, "="));
	if (find_exact(name))
		return error_create("unknown option -%s; did you mean --%s?", name, name);
	for (const char *letter = letters; *letter; letter++) {
		const struct option_def *row = find_letter(*letter);
		if (!row)
			return error_create("unknown option -%c" HELP_HINT, *letter);
		struct error *err = add_use(sorter, row, row->value && letter[1] ? letter + 1 : NULL);
		if (err || row->value)
			return err;
	}
	return NULL;
}

static void take_remaining(struct sorter *sorter)
{
	while (*sorter->next)
		g_ptr_array_add(sorter->sorted->arguments, *sorter->next++);
}

static void read_plain(struct sorter *sorter, char *word)
{
	struct sorted_words *sorted = sorter->sorted;
	if (!sorted->command && !sorted->arguments->len && (sorted->command = command_find(word))) {
		sorter->command = sorted->command;
		return;
	}
	g_ptr_array_add(sorted->arguments, word);
	if (!sorter->command || sorter->command->arguments == ARGUMENTS_PROGRAM)
		take_remaining(sorter);
}

struct error *words_sort(char **words, const struct command *command, struct sorted_words **ret)
{
	scoped(sorted_words) sorted = g_new0(struct sorted_words, 1);
	sorted->uses = g_array_new(FALSE, FALSE, sizeof(struct option_use));
	sorted->arguments = g_ptr_array_new();

	struct sorter sorter = { .next = words, .command = command, .sorted = sorted };
	while (*sorter.next) {
		char *word = *sorter.next++;
		struct error *err = NULL;
		if (g_str_equal(word, "--"))
			take_remaining(&sorter);
		else if (g_str_has_prefix(word, "--"))
			err = read_long(&sorter, word + 2);
		else if (word[0] == '-' && word[1])
			err = read_letters(&sorter, word + 1);
		else
			read_plain(&sorter, word);
		if (err)
			return err;
	}
	*ret = g_steal_pointer(&sorted);
	return NULL;
}

void sorted_words_destroy(struct sorted_words *sorted)
{
	if (!sorted)
		return;
	g_array_unref(sorted->uses);
	g_ptr_array_unref(sorted->arguments);
	g_free(sorted);
}
