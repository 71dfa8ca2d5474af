// The files that describe a recording to uftrace: info and task.txt.

#include <inttypes.h>

#include "cmds/export/uftrace/writer.h"

#define FILE_VERSION 4
#define BUILD_ID_LENGTH 40

enum feature_bit {
	FEATURE_PLT_HOOK,
	FEATURE_TASK_SESSION,
	FEATURE_ARGUMENT = 3,
	FEATURE_RETVAL,
	FEATURE_RELATIVE_SYMBOLS,
	FEATURE_MAX_STACK,
	FEATURE_EVENT,
	FEATURE_PERF_EVENT,
	FEATURE_AUTO_ARGS,
	FEATURE_DEBUG_INFO,
};

enum section_bit {
	PART_EXECUTABLE,
	PART_BUILD_ID,
	PART_EXIT_STATUS,
	PART_COMMAND_LINE,
	PART_CPU,
	PART_MEMORY,
	PART_SYSTEM,
	PART_TASKS,
	PART_VALUE_SPECS = 10,
	PART_DATE,
	PART_PATTERN,
	PART_VERSION,
};

// A line is the prefix and then the value of `key`. The rows of a section are together, in its order.
static const struct info_line {
	enum section_bit section;
	enum info_key key;
	const char *prefix;
} info_lines[] = {
	{ PART_COMMAND_LINE, INFO_COMMAND_LINE, "cmdline:" },
	{ PART_CPU, INFO_CPU_COUNT, "cpuinfo:lines=2\ncpuinfo:nr_cpus=" },
	{ PART_CPU, INFO_CPU, "cpuinfo:desc=" },
	{ PART_MEMORY, INFO_MEMORY, "meminfo:" },
	{ PART_SYSTEM, INFO_KERNEL, "osinfo:lines=3\nosinfo:kernel=" },
	{ PART_SYSTEM, INFO_HOSTNAME, "osinfo:hostname=" },
	{ PART_SYSTEM, INFO_DISTRO, "osinfo:distro=" },
	{ PART_DATE, INFO_DATE, "record_date:" },
	{ PART_DATE, INFO_ELAPSED, "elapsed_time:" },
	{ PART_VERSION, INFO_VERSION, "uftrace_version:" },
};

struct info_text {
	GString *sections[PART_VERSION + 1];
};

static GString *section(struct info_text *text, enum section_bit bit)
{
	if (!text->sections[bit])
		text->sections[bit] = g_string_new(NULL);
	return text->sections[bit];
}

static int compare_tids(const void *left, const void *right)
{
	return (*(const uint32_t *)left > *(const uint32_t *)right) -
	       (*(const uint32_t *)left < *(const uint32_t *)right);
}

static void describe_tids(GArray *tids, GString *text)
{
	g_autoptr(GString) list = g_string_new(NULL);
	size_t count = 0;
	g_array_sort(tids, compare_tids);
	for (size_t i = 0; i < tids->len; i++) {
		if (!i || g_array_index(tids, uint32_t, i) != g_array_index(tids, uint32_t, i - 1))
			g_string_append_printf(list, "%s%u", count++ ? "," : "",
					       g_array_index(tids, uint32_t, i));
	}
	g_string_append_printf(text, "taskinfo:lines=2\ntaskinfo:nr_tid=%zu\ntaskinfo:tids=%s\n", count,
			       list->str);
}

// Back from "exited with code: 1" or "terminated by signal: 6 (Aborted)" to a wait status.
static void describe_exit(const char *words, struct info_text *text)
{
	const char *colon = strchr(words, ':');
	if (!colon)
		return;
	uint64_t number = g_ascii_strtoull(colon + 1, NULL, 10);
	g_string_printf(section(text, PART_EXIT_STATUS), "exit_status:%" PRIu64 "\n",
			g_str_has_prefix(words, "exited") ? number << 8 : number);
}

static void describe(const struct export *export, struct layout *layout, struct written_data *written,
		     struct info_text *text)
{
	g_string_printf(section(text, PART_EXECUTABLE), "exename:%s\n",
			layout_executable(layout, trace_session(export->trace, 0)));
	const char *build_id = export_info(export, INFO_BUILD_ID);
	if (strlen(build_id) == BUILD_ID_LENGTH && strspn(build_id, "0123456789abcdef") == BUILD_ID_LENGTH)
		g_string_printf(section(text, PART_BUILD_ID), "build_id:%s\n", build_id);
	describe_exit(export_info(export, INFO_EXIT_STATUS), text);
	describe_tids(written->tids, section(text, PART_TASKS));
	// With this, each function has the specs that its module's debug file gives it.
	if (written->has_values)
		g_string_append(section(text, PART_VALUE_SPECS), "argspec:lines=1\nauto-args:1\n");
	g_string_append(section(text, PART_PATTERN), "pattern_type:regex\n");
	for (size_t i = 0; i < G_N_ELEMENTS(info_lines); i++) {
		g_autofree char *value = escape_text(ESCAPE_TERMINAL, export_info(export, info_lines[i].key));
		g_string_append_printf(section(text, info_lines[i].section), "%s%s\n", info_lines[i].prefix,
				       value);
	}
}

static void write_info(const struct export *export, struct layout *layout, struct written_data *written,
		       GString *file)
{
	struct legacy_header header = {
		.magic = LEGACY_MAGIC,
		.version = FILE_VERSION,
		.header_size = sizeof(header),
		.byte_order = 1,
		.word_class = 2,
		.features = 1 << FEATURE_PLT_HOOK | 1 << FEATURE_TASK_SESSION |
			    1 << FEATURE_RELATIVE_SYMBOLS | 1 << FEATURE_MAX_STACK | 1 << FEATURE_EVENT |
			    1 << FEATURE_AUTO_ARGS | 1 << FEATURE_DEBUG_INFO |
			    written->has_values << FEATURE_ARGUMENT | written->has_values << FEATURE_RETVAL |
			    written->has_kernel_events << FEATURE_PERF_EVENT,
		.max_stack = UFTRACE_MAX_DEPTH,
	};
	struct info_text text = { 0 };
	describe(export, layout, written, &text);
	for (size_t bit = 0; bit < G_N_ELEMENTS(text.sections); bit++) {
		if (!text.sections[bit])
			continue;
		header.info_mask |= 1 << bit;
		g_string_append(file, text.sections[bit]->str);
		g_string_free(text.sections[bit], TRUE);
	}
	g_string_prepend_len(file, (const char *)&header, sizeof(header));
}

static void start_line(GString *file, const char *kind, uint64_t time)
{
	g_autofree char *text = timestamp_text(time);
	g_string_append_printf(file, "%s timestamp=%s ", kind, text);
}

static int compare_task_times(const void *left, const void *right)
{
	uint64_t a = (*(const struct trace_task *const *)left)->time,
		 b = (*(const struct trace_task *const *)right)->time;
	return (a > b) - (a < b);
}

static void write_tasks(const struct trace *trace, struct layout *layout, GString *file)
{
	g_autoptr(GPtrArray) tasks = g_ptr_array_new();
	for (uint32_t id = 0; id < trace_task_count(trace); id++)
		g_ptr_array_add(tasks, (void *)trace_task(trace, id));
	g_ptr_array_sort(tasks, compare_task_times);

	g_autoptr(GHashTable) sessions = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL); // by tid
	for (size_t i = 0; i < tasks->len; i++) {
		const struct trace_task *task = tasks->pdata[i];
		const struct trace_session *session = task->session;
		if (g_hash_table_add(sessions, (void *)session)) {
			start_line(file, "SESS", MIN(session->time, task->time));
			g_string_append_printf(file, "pid=%u sid=%016" PRIx64 " exename=\"%s\"\n",
					       session->pid, session->cookie,
					       layout_executable(layout, session));
		}
		g_hash_table_insert(pids, GUINT_TO_POINTER(task->tid), GUINT_TO_POINTER(task->pid));
		uint32_t parent =
			GPOINTER_TO_UINT(g_hash_table_lookup(pids, GUINT_TO_POINTER(task->parent_tid)));
		bool is_fork = task->flags & TASK_FORKED && task->thread == task->id;
		start_line(file, is_fork ? "FORK" : "TASK", task->time);
		if (is_fork)
			g_string_append_printf(file, "pid=%u ppid=%u\n", task->pid,
					       parent ? parent : session->pid);
		else
			g_string_append_printf(file, "tid=%u pid=%u\n", task->tid, task->pid);
	}
}

void metadata_write(const struct export *export, struct layout *layout, struct written_data *written,
		    struct file_set *files)
{
	write_info(export, layout, written, file_set_open(files, "info"));
	write_tasks(export->trace, layout, file_set_open(files, "task.txt"));
	file_set_open(files, "default.opts");
	if (trace_note(export->trace))
		g_string_append(file_set_open(files, "note.txt"), trace_note(export->trace));
}
