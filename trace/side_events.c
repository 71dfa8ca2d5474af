#include "trace/side_events.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>

#include "trace/kernel/legacy_files.h"
#include "trace/native/system.h"
#include "trace/notice.h"
#include "trace/range.h"
#include "utils/feature.h"
#include "utils/log.h"
#include "utils/text_file.h"

#define EXTERNAL_FILE "extern.dat"
#define PERF_PREFIX "perf-cpu"

struct perf_trailer {
	uint32_t pid, tid;
	uint64_t time;
};

static int compare_file_names(const void *left, const void *right)
{
	return strverscmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *perf_file_names(const struct trace *trace)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) directory = g_dir_open(trace->path, 0, NULL);
	for (const char *name; directory && (name = g_dir_read_name(directory));) {
		if (g_str_has_prefix(name, PERF_PREFIX) && g_str_has_suffix(name, ".dat"))
			g_ptr_array_add(names, g_strdup(name));
	}
	g_ptr_array_sort(names, compare_file_names);
	return names;
}

static bool decode_perf_record(const struct perf_event_header *header, const uint8_t *body, size_t size,
			       struct perf_event *event)
{
	struct perf_trailer trailer;
	if (size < sizeof(trailer))
		return false;
	size -= sizeof(trailer);
	memcpy(&trailer, body + size, sizeof(trailer));
	*event = (struct perf_event){ .time = trailer.time, .tid = trailer.tid };

	uint32_t ids[4] = { 0 };
	memcpy(ids, body, MIN(size, sizeof(ids)));
	switch (header->type) {
	case PERF_RECORD_SWITCH:
		event->notice = !(header->misc & PERF_RECORD_MISC_SWITCH_OUT)        ? NOTICE_SCHED_IN
				: header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? NOTICE_PREEMPTED
										     : NOTICE_SCHED_OUT;
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		event->notice = header->type == PERF_RECORD_FORK ? NOTICE_TASK_NEW : NOTICE_TASK_EXIT;
		event->tid = ids[2];
		if (size >= sizeof(ids) + sizeof(event->time))
			memcpy(&event->time, body + sizeof(ids), sizeof(event->time));
		return true;
	case PERF_RECORD_COMM:
		event->notice = NOTICE_TASK_NAME;
		event->tid = ids[1];
		if (size > 8)
			memcpy(event->name, body + 8, MIN(size - 8, sizeof(event->name) - 1));
		return true;
	default:
		return false;
	}
}

void perf_file_read(const struct trace *trace, const char *name,
		    void (*visit)(const struct perf_event *event, void *context), void *context)
{
	g_autofree char *path = store_file_path(trace, name);
	FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
	if (!file)
		return;
	g_autofree uint8_t *body = g_malloc(UINT16_MAX);
	struct perf_event_header header;
	while (fread_unlocked(&header, sizeof(header), 1, file) == 1) {
		size_t size = header.size - sizeof(header);
		if (header.size < sizeof(header) || fread_unlocked(body, 1, size, file) != size) {
			log_note("%s is cut or damaged: its later scheduling events are missing", path);
			break;
		}
		struct perf_event event;
		if (decode_perf_record(&header, body, size, &event))
			visit(&event, context);
	}
	fclose(file);
}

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

static void add_cpu_stay(struct task *task, const struct side_event *event, void *context)
{
	(void)context;
	GArray *stays = task->cpu_stays;
	// A birth is reported from the parent's processor.
	if (event->notice == NOTICE_TASK_NEW ||
	    (stays && event->cpu == g_array_index(stays, struct cpu_stay, stays->len - 1).cpu))
		return;
	if (!stays)
		task->cpu_stays = g_array_new(false, false, sizeof(struct cpu_stay));
	g_array_append_vals(task->cpu_stays, &(struct cpu_stay){ event->time, event->cpu }, 1);
}

void side_events_find_cpus(const struct trace *trace)
{
	for (uint32_t id = 0; id < trace->tasks->len; id++) {
		struct task *task = task_of(trace, id);
		g_clear_pointer(&task->cpu_stays, g_array_unref);
		for (uint32_t i = 0; task->side_events && i < task->side_events->len; i++)
			add_cpu_stay(task, &g_array_index(task->side_events, struct side_event, i), NULL);
	}
	system_events_visit(trace, add_cpu_stay, NULL);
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
		loader.cpu = strtoul((char *)names->pdata[i] + strlen(PERF_PREFIX), NULL, 10);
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
