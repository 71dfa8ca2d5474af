#include <errno.h>
#include <sys/stat.h>

#include "trace/legacy/legacy.h"
#include "trace/native/native.h"
#include "trace/side_events.h"
#include "trace/with_syms.h"
#include "utils/log.h"
#include "utils/text_file.h"

static const char *default_path(void)
{
	static const char *const paths[] = { "uftrace.data", ".", "ftrace.dir" };
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		g_autofree char *info = g_build_filename(paths[i], INFO_FILE, NULL);
		if (g_file_test(info, G_FILE_TEST_IS_REGULAR))
			return paths[i];
	}
	return paths[0];
}

static struct error *load(struct trace *trace, const char *with_syms)
{
	struct stat status;
	if (stat(trace->path, &status) != 0)
		return errno == ENOENT
			       ? error_create("No such file or directory; make one with `uftrace record "
					      "PROGRAM`, or name one with -d")
			       : error_create("%s", g_strerror(errno));
	if (!S_ISDIR(status.st_mode))
		return error_create("Not a directory; -d takes the directory that `uftrace record` made");

	g_autofree char *path = store_file_path(trace, INFO_FILE);
	g_autofree char *text = NULL;
	size_t size = 0;
	if (access(path, R_OK) != 0 && errno != ENOENT)
		return error_create("%s", g_strerror(errno));
	if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
		g_file_get_contents(path, &text, &size, NULL);
	if (text && g_str_has_prefix(text, INFO_MAGIC))
		return native_open(trace, text + strlen(INFO_MAGIC));
	if (text && strcmp(text, LEGACY_MAGIC) == 0)
		return legacy_open(trace, text, size, with_syms);
	if (native_has_blocks(trace)) {
		log_note("%s is missing or damaged, so the facts about the recording are missing", path);
		return native_open(trace, "\nfinished=true\n");
	}
	if (!text)
		return error_create("not a recording: it has no '" INFO_FILE "' file");
	return error_create("not a recording: its '" INFO_FILE "' file was not written by uftrace");
}

static void load_note(struct trace *trace)
{
	g_autofree char *path = store_file_path(trace, "note.txt");
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return;
	scoped(error) err = text_file_read(path, &trace->note);
	if (err)
		log_note("%s", error_message(err));
}

static void log_contents(const struct trace *trace)
{
	log_debug("session", "%s is in %s format, with %u sessions and %u tasks", trace->path,
		  trace_is_legacy(trace) ? "uftrace's" : "our", trace_session_count(trace),
		  trace_task_count(trace));
	for (uint32_t id = 0; id < trace_module_count(trace); id++) {
		const struct trace_module *module = trace_module(trace, id);
		log_debug("symbol", "%s has %u symbols", module->path, module->function_count);
	}
}

struct error *trace_open(const char *path, const struct trace_options *options, struct trace **ret)
{
	scoped(trace) trace = store_new_trace(path ? path : default_path(), options->demangle);
	trace->expand_structs = options->expand_structs;
	struct error *err = load(trace, options->with_syms);
	if (err)
		return error_with_status(error_wrap(err, "cannot open record data: %s", trace->path),
					 EXIT_CANNOT_OPEN);
	if (options->with_syms && (err = with_syms_apply(trace, options->with_syms)))
		return error_wrap(err, "--with-syms");
	side_events_load(trace);
	load_note(trace);
	log_contents(trace);
	*ret = g_steal_pointer(&trace);
	return NULL;
}
