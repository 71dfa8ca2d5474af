#include "trace/side_events.h"

#include <stdlib.h>

#include "trace/kernel/legacy_files.h"
#include "trace/legacy/perf_files.h"
#include "trace/notice.h"
#include "trace/range.h"
#include "utils/feature.h"
#include "utils/log.h"
#include "utils/text_file.h"

#define EXTERNAL_FILE "extern.dat"

struct perf_loader {
	struct trace *trace;
	GHashTable *last_tasks; // by tid
	uint32_t cpu;
};

static void add_to_task(void *last_tasks, uint32_t tid, const struct side_event *event)
{
	struct task *task = g_hash_table_lookup(last_tasks, GUINT_TO_POINTER(tid));
	if (!task)
		return;
	while (task->previous && event->time < task->previous->until)
		task = task->previous;
	if (!task->side_events)
		task->side_events = g_array_new(false, false, sizeof(struct side_event));
	g_array_append_vals(task->side_events, event, 1);
}

static void add_perf_event(const struct perf_event *event, void *context)
{
	struct perf_loader *loader = context;
	struct side_event side = {
		.time = event->time, .notice = event->notice, .cpu = loader->cpu, .size = strlen(event->name)
	};
	if (event->notice == NOTICE_TASK_NAME)
		side.text = store_string(loader->trace, event->name);
	add_to_task(loader->last_tasks, event->tid, &side);
}

static int compare_times(const void *left, const void *right)
{
	const struct side_event *a = left, *b = right;
	return (a->time > b->time) - (a->time < b->time);
}

// uftrace's format has no other record of a thread's name and birth.
static void describe_thread(struct trace *trace, struct task *task)
{
	struct trace_task *thread = &task_of(trace, task->public.thread)->public;
	if (task->previous)
		thread->name = task->public.name;
	for (uint32_t i = 0; task->side_events && i < task->side_events->len; i++) {
		const struct side_event *event = &g_array_index(task->side_events, struct side_event, i);
		if (event->kind != SYSTEM_NOTICE)
			continue;
		if (event->notice == NOTICE_TASK_NAME)
			thread->name = event->text;
		if (event->notice == NOTICE_TASK_NAME || event->notice == NOTICE_TASK_NEW)
			thread->time = MIN(thread->time, event->time);
	}
}

static void load_perf_events(struct trace *trace)
{
	g_autoptr(GHashTable) last_tasks = g_hash_table_new(NULL, NULL);
	for (uint32_t id = 0; id < trace->tasks->len; id++)
		g_hash_table_insert(last_tasks, GUINT_TO_POINTER(task_of(trace, id)->public.tid),
				    task_of(trace, id));

	struct perf_loader loader = { trace, last_tasks, 0 };
	g_autoptr(GPtrArray) names = perf_file_names(trace);
	for (uint32_t i = 0; i < names->len; i++) {
		loader.cpu = perf_file_cpu(names->pdata[i]);
		perf_file_read(trace, names->pdata[i], add_perf_event, &loader);
	}
	g_autofree char *kernel_formats =
		trace->legacy ? store_read_text(trace->path, KERNEL_FORMATS_FILE) : NULL;
	scoped(error) err = !kernel_formats ? NULL
			    : HAVE_KERNEL ? kernel_files_read(trace, kernel_formats, add_to_task, last_tasks)
					  : feature_left_out("reading them", "kernel");
	if (err)
		log_note("%s: the kernel's calls are not shown: %s", trace->path, error_message(err));

	for (uint32_t id = 0; id < trace->tasks->len; id++) {
		struct task *task = task_of(trace, id);
		if (task->side_events)
			g_array_sort(task->side_events, compare_times);
		if (trace->legacy)
			describe_thread(trace, task);
	}
	for (uint32_t id = 0; trace->legacy && id < trace->tasks->len; id++)
		task_of(trace, id)->public.name = trace_task(trace, trace_task(trace, id)->thread)->name;
}

static void load_probe_names(struct trace *trace)
{
	g_autofree char *text = store_read_text(trace->path, "events.txt");
	for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));) {
		if (!g_str_has_prefix(line, "EVENT: "))
			continue;
		char *name;
		uint32_t id = strtoul(line + strlen("EVENT: "), &name, 10);
		g_hash_table_insert(trace->notice_names, GUINT_TO_POINTER(id),
				    (void *)store_string(trace, g_strstrip(name)));
	}
}

static void load_external(struct trace *trace)
{
	g_autofree char *path = store_file_path(trace, EXTERNAL_FILE);
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return;
	g_autofree char *text = NULL;
	scoped(error) err = text_file_read(path, &text);
	if (err) {
		log_note("%s", error_message(err));
		return;
	}

	for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));) {
		line = g_strstrip(line);
		if (!*line || *line == '#')
			continue;
		struct side_event event = { .notice = NOTICE_EXTERNAL };
		const char *message = parse_timestamp(line, &event.time);
		if (!message || (*message && !g_ascii_isspace(*message))) {
			log_note("%s: skipped '%s': a line is a time in seconds, then a message", path, line);
			continue;
		}
		event.text = store_string(trace, message + strspn(message, " \t"));
		g_array_append_val(trace->external, event);
	}
	g_array_sort(trace->external, compare_times);
}

void side_events_load(struct trace *trace)
{
	load_perf_events(trace);
	load_probe_names(trace);
	load_external(trace);
}
