#include "trace/legacy/perf_files.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "trace/notice.h"
#include "trace/store.h"
#include "utils/log.h"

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

uint32_t perf_file_cpu(const char *name)
{
	return strtoul(name + strlen(PERF_PREFIX), NULL, 10);
}
