#include "cmds/options.h"

#include "cmds/options/groups.h"
#include "cmds/options/words.h"
#include "cmds/script/script.h"
#include "trace/format.h"
#include "utils/log.h"
#include "utils/word_file.h"

#define DEFAULT_COMMAND "live"
#define SAVED_OPTIONS_FILE "default.opts"

#define X(member) &member##_option_group,
const struct option_group *const option_groups[] = { OPTION_GROUPS(X) NULL };
#undef X

static void *field_of(struct options *options, const struct option_group *group, const struct option_def *row)
{
	return (char *)options + group->offset + row->offset;
}

static unsigned command_bit(const struct options *options)
{
	if (options->script.records)
		return CMD_SCRIPT | CMD_RECORD;
	return options->command->bit;
}

bool options_given(const struct options *options, const char *name)
{
	return g_hash_table_contains(options->given, name);
}

static struct error *set_defaults(struct options *options)
{
	FOR_EACH_OPTION (group, row) {
		struct error *err =
			row->initial ? row->type->parse(row, row->initial, field_of(options, *group, row))
				     : NULL;
		if (err)
			return error_wrap(err, "the default of --%s", row->name);
	}
	return NULL;
}

static struct error *apply_use(struct options *options, const struct option_use *use)
{
	FOR_EACH_OPTION (group, row) {
		if (!(row->commands & command_bit(options)) || !g_str_equal(row->name, use->name))
			continue;
		g_hash_table_add(options->given, (char *)row->name);
		struct error *err = row->type->parse(row, use->value, field_of(options, *group, row));
		if (err)
			return error_wrap(err, "--%s", row->name);
	}
	return NULL;
}

static struct error *apply_uses(struct options *options, const GArray *uses)
{
	struct error *err = NULL;
	for (size_t i = 0; !err && i < uses->len; i++)
		err = apply_use(options, &g_array_index(uses, struct option_use, i));
	return err;
}

static const char *last_value(const GArray *uses, const char *name)
{
	for (size_t i = uses->len; i--;) {
		const struct option_use *use = &g_array_index(uses, struct option_use, i);
		if (g_str_equal(use->name, name))
			return use->value;
	}
	return NULL;
}

static struct error *read_option_file(struct options *options, const char *path, struct sorted_words **ret)
{
	char **words = NULL;
	struct error *err = word_file_read(path, &words);
	if (err)
		return err;
	g_ptr_array_add(options->storage, words);
	err = words_sort(words, options->command, ret);
	if (!err && last_value((*ret)->uses, "opt-file"))
		err = error_create("an option file cannot name another one");
	return error_wrap(err, "%s", path);
}

static void set_arguments(struct options *options, const GPtrArray *arguments)
{
	options->arguments = g_new0(char *, arguments->len + 1);
	for (size_t i = 0; i < arguments->len; i++)
		options->arguments[i] = g_strdup(arguments->pdata[i]);
	g_ptr_array_add(options->storage, options->arguments);
}

static bool is_program(const char *path)
{
	return g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) && !g_file_test(path, G_FILE_TEST_IS_DIR);
}

static struct error *check_arguments(const struct options *options)
{
	const struct command *command = options->command;
	if (command->arguments == ARGUMENTS_PROGRAM || options->common.help)
		return NULL;
	size_t allowed = command->arguments == ARGUMENTS_ONE;
	if (g_strv_length(options->arguments) <= allowed)
		return NULL;
	const char *extra = options->arguments[allowed];
	if (!is_program(extra))
		return error_create("%s has no use for '%s'; %s", command->name, extra,
				    g_file_test(extra, G_FILE_TEST_IS_DIR) ? "to name a recording, use -d DIR"
									   : "--help shows what it takes");
	log_note("%s reads the recording and has no use for the program %s", command->name, extra);
	return NULL;
}

static const struct option_def *find_row(const struct options *options, const char *name)
{
	FOR_EACH_OPTION (group, row) {
		if (row->commands & command_bit(options) && !g_strcmp0(row->name, name))
			return row;
	}
	return NULL;
}

// An option file may serve several commands, but what is typed is meant for this one.
static void note_unused(const struct options *options, const GArray *uses)
{
	for (size_t i = 0; i < uses->len; i++) {
		const char *name = g_array_index(uses, struct option_use, i).name;
		const struct option_def *row = find_row(options, name);
		if (!row)
			log_note("--%s has no effect on %s", name, options->command->name);
		else if (find_row(options, row->needs) && !options_given(options, row->needs))
			log_note("--%s has no effect without --%s", name, row->needs);
	}
}

static bool has_use(const struct sorted_words *words, const char *name)
{
	for (size_t i = 0; words && i < words->uses->len; i++) {
		if (g_str_equal(g_array_index(words->uses, struct option_use, i).name, name))
			return true;
	}
	return false;
}

// A script says what to record for it. These options come first, so that the user's own win.
static struct error *apply_script_options(struct options *options, const struct sorted_words *typed,
					  const struct sorted_words *file)
{
	options->script.records =
		command_bit(options) == CMD_SCRIPT && (has_use(typed, "record") || has_use(file, "record"));
	const char *path = last_value(file && has_use(file, "script") ? file->uses : typed->uses, "script");
	char **words = NULL;
	struct error *err = path && (command_bit(options) & (CMD_RECORD | CMD_LIVE))
				    ? script_read_options(path, &words)
				    : NULL;
	if (!words)
		return err;
	g_ptr_array_add(options->storage, words);
	scoped(sorted_words) sorted = NULL;
	if (!(err = words_sort(words, options->command, &sorted)))
		err = sorted->arguments->len
			      ? error_create("'%s' is not an option", (char *)sorted->arguments->pdata[0])
			      : apply_uses(options, sorted->uses);
	return error_wrap(err, "uftrace-option in %s", path);
}

static struct error *apply_sources(struct options *options, const struct sorted_words *typed,
				   const struct sorted_words *file)
{
	options->command = typed->command ? typed->command : file ? file->command : NULL;
	options->command_was_named = options->command;
	if (!options->command)
		options->command = command_find(DEFAULT_COMMAND);

	// A file written for recording ends with a program, which means nothing to a reading command.
	bool file_has_arguments = file && (options->command->arguments == ARGUMENTS_PROGRAM ||
					   file->command == options->command);
	set_arguments(options,
		      !typed->arguments->len && file_has_arguments ? file->arguments : typed->arguments);

	struct error *err = apply_script_options(options, typed, file);
	if (!err)
		err = apply_uses(options, typed->uses);
	if (!err && file)
		err = error_wrap(apply_uses(options, file->uses), "%s", options->common.opt_file);
	return err;
}

static void find_data_directory(struct common_options *common)
{
	const char *received = getenv(RECEIVED_VARIABLE);
	if (received && *received)
		common->data = received;
	if (common->data == received || g_file_test(common->data, G_FILE_TEST_EXISTS))
		return;
	if (g_file_test(INFO_FILE, G_FILE_TEST_IS_REGULAR))
		common->data = ".";
	else if (g_file_test("ftrace.dir", G_FILE_TEST_IS_DIR))
		common->data = "ftrace.dir";
}

// Whether a trigger (trace, or time=) let calls shorter than -t into the recording.
static bool has_calls_under_threshold(const char *directory)
{
	g_autofree char *path = g_build_filename(directory, INFO_FILE, NULL);
	g_autofree char *info = NULL;
	size_t size;
	g_autoptr(GRegex) trigger = g_regex_new("^(cmdline:|command_line=).*[@,](trace(?![-\\w])|time=)",
						G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	return g_file_get_contents(path, &info, &size, NULL) &&
	       g_regex_match_full(trigger, info, size, 0, 0, NULL, NULL);
}

// A recording may come from a stranger, so its options never name a file to write or code to run.
static bool accepts_saved(const struct options *options, const char *name)
{
	static const char *const refused[] = { "data",   "output",  "logfile", "script",
					       "record", "run-cmd", NULL };
	if (g_strv_contains(refused, name)) {
		log_note("ignoring --%s in %s/" SAVED_OPTIONS_FILE, name, options->common.data);
		return false;
	}
	if (g_str_equal(name, "time-filter") &&
	    (options_given(options, "time-range") || has_calls_under_threshold(options->common.data)))
		return false;
	return !options_given(options, name);
}

static struct error *apply_saved_options(struct options *options)
{
	g_autofree char *path = g_build_filename(options->common.data, SAVED_OPTIONS_FILE, NULL);
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return NULL;
	scoped(sorted_words) saved = NULL;
	struct error *err = read_option_file(options, path, &saved);
	if (err)
		return err;
	for (size_t i = saved->uses->len; i--;) {
		if (!accepts_saved(options, g_array_index(saved->uses, struct option_use, i).name))
			g_array_remove_index(saved->uses, i);
	}
	log_debug("uftrace", "taking %u options from %s", saved->uses->len, path);
	return error_wrap(apply_uses(options, saved->uses), "%s", path);
}

static struct error *read_all_sources(struct options *options)
{
	scoped(sorted_words) typed = NULL;
	scoped(sorted_words) file = NULL;
	struct error *err = words_sort(options->argv + 1, NULL, &typed);
	if (err)
		return err;
	options->command = typed->command;
	const char *path = last_value(typed->uses, "opt-file");
	if ((path && (err = read_option_file(options, path, &file))) ||
	    (err = apply_sources(options, typed, file)))
		return err;

	struct common_options *common = &options->common;
	if ((err = log_configure(common->verbosity, common->debug_domains, common->logfile)))
		return err;
	note_unused(options, typed->uses);
	if ((err = check_arguments(options)) || common->help ||
	    command_bit(options) & (CMD_RECORDING | CMD_RECV | CMD_SNAPSHOT))
		return err;
	if (!options_given(options, "data"))
		find_data_directory(common);
	return apply_saved_options(options);
}

struct error *options_parse(char **argv, struct options **ret)
{
	scoped(options) options = g_new0(struct options, 1);
	options->argv = argv;
	options->given = g_hash_table_new(g_str_hash, g_str_equal);
	options->storage = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
	struct error *err = set_defaults(options);
	if (err || (err = read_all_sources(options)))
		return err;
	options->trace.expand_structs = options->values.expand_structs;
	options->filter.was_recorded = command_bit(options) == CMD_LIVE;
	*ret = g_steal_pointer(&options);
	return NULL;
}

void options_destroy(struct options *options)
{
	if (!options)
		return;
	FOR_EACH_OPTION (group, row) {
		if (row->type->release)
			row->type->release(field_of(options, *group, row));
	}
	g_hash_table_unref(options->given);
	g_ptr_array_unref(options->storage);
	g_free(options);
}

static enum markup choose_markup(const struct common_options *common)
{
	if (common->format != FORMAT_NORMAL)
		return common->format == FORMAT_HTML ? MARKUP_HTML : MARKUP_PLAIN;
	if (common->color != COLOR_AUTO)
		return common->color == COLOR_ON ? MARKUP_COLOR : MARKUP_PLAIN;
	const char *no_color = g_getenv("NO_COLOR");
	bool declined = (no_color && *no_color) || !g_strcmp0(g_getenv("TERM"), "dumb");
	return !common->output && isatty(STDOUT_FILENO) && !declined ? MARKUP_COLOR : MARKUP_PLAIN;
}

struct error *options_open_output(const struct options *options, struct output **ret)
{
	const struct common_options *common = &options->common;
	struct output_config config = {
		.path = g_strcmp0(common->output, "-") ? common->output : NULL,
		.markup = choose_markup(common),
		.pager = !common->no_pager,
	};
	struct error *err = output_open(&config, ret);
	if (!err && common->banner)
		output_text(*ret, common->banner);
	return err;
}
