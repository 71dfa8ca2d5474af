// task.txt, and the address map of each session.

#include <inttypes.h>
#include <stdlib.h>

#include "trace/legacy/legacy.h"
#include "trace/range.h"
#include "utils/log.h"

#define TASK_NAME_LENGTH 15
#define BUILD_ID_TAG " build-id:"
#define PYTHON_MODULE "python.fake"

struct task_line {
	uint64_t time;
	char *text;
};

struct task_loader {
	struct trace *trace;
	GHashTable *sessions; // the latest, by pid
	GHashTable *tasks;    // the latest, by tid
	GHashTable *cookies;  // sessions, by their id in the file
};

static uint64_t number_field(const char *line, const char *key, int base)
{
	const char *field = strstr(line, key);
	return field ? g_ascii_strtoull(field + strlen(key), NULL, base) : 0;
}

// Ends `line` there, so that the path is not taken for other fields.
static const char *take_path(char *line)
{
	char *first = strchr(line, '"'), *last = strrchr(line, '"');
	if (first == last)
		return "";
	*first = *last = '\0';
	return first + 1;
}

static void add_mapping(struct session *session, uint64_t time, uint64_t base,
			const struct trace_module *module)
{
	store_add_mapping(session, (struct mapping){ time, base, module });
}

struct map_line {
	uint64_t start, end;
	const char *path, *build_id;
};

static bool parse_map_line(char *line, struct map_line *map)
{
	map->start = g_ascii_strtoull(line, &line, 16);
	if (*line != '-')
		return false;
	map->end = g_ascii_strtoull(line + 1, &line, 16);
	for (int field = 0; field < 4; field++) {
		line += strspn(line, " ");
		line += strcspn(line, " ");
	}
	char *tag = g_strrstr(line, BUILD_ID_TAG);
	map->build_id = tag ? tag + strlen(BUILD_ID_TAG) : "";
	if (tag)
		*tag = '\0';
	map->path = line + strspn(line, " ");
	return *map->path && *map->path != '[' && map->end > map->start;
}

static void add_map(struct trace *trace, struct session *session, const struct map_line *map)
{
	if (map->path)
		add_mapping(session, 0, map->start,
			    legacy_module(trace, map->path, map->build_id, map->end - map->start));
}

static void load_map(struct trace *trace, struct session *session)
{
	g_autofree char *name = g_strdup_printf("sid-%016" PRIx64 ".map", session->public.cookie);
	g_autofree char *text = store_read_text(trace->path, name);
	if (!text)
		log_note("%s/%s is missing, so functions are shown by address", trace->path, name);

	struct map_line pending = { 0 }, map;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (!parse_map_line(line, &map))
			continue;
		if (pending.path && strcmp(pending.path, map.path) == 0) {
			pending.end = map.end;
		} else {
			add_map(trace, session, &pending);
			pending = map;
		}
	}
	add_map(trace, session, &pending);

	g_autofree char *python = store_file_path(trace, PYTHON_MODULE ".sym");
	if (access(python, R_OK) == 0)
		add_mapping(session, 0, 0, legacy_module(trace, PYTHON_MODULE, "", 0));
}

static struct task *add_task(struct task_loader *loader, uint64_t time, uint32_t tid, uint32_t pid,
			     const struct session *session)
{
	struct task *task = store_task(loader->trace, loader->trace->tasks->len);
	g_autofree char *name = g_path_get_basename(session->public.executable);
	name[MIN(strlen(name), TASK_NAME_LENGTH)] = '\0';
	task->public.name = store_string(loader->trace, name);
	task->public.tid = tid;
	task->public.pid = pid;
	task->public.time = time;
	task->public.session = &session->public;
	g_hash_table_insert(loader->tasks, GUINT_TO_POINTER(tid), task);
	return task;
}

static void add_session(struct task_loader *loader, const struct task_line *line)
{
	struct trace *trace = loader->trace;
	struct session *session = store_session(trace, trace->sessions->len);
	session->public.executable = store_string(trace, take_path(line->text));
	session->public.time = line->time;
	session->public.cookie = number_field(line->text, " sid=", 16);
	uint32_t pid = number_field(line->text, strstr(line->text, " pid=") ? " pid=" : " tid=", 10);
	session->public.pid = pid;
	g_hash_table_insert(loader->sessions, GUINT_TO_POINTER(pid), session);
	g_hash_table_insert(loader->cookies, (void *)session->public.cookie, session);
	load_map(trace, session);

	struct task *previous = g_hash_table_lookup(loader->tasks, GUINT_TO_POINTER(pid));
	struct task *task = add_task(loader, line->time, pid, pid, session);
	task->public.flags = TASK_BEGINS_SESSION;
	if (previous)
		store_continue_thread(previous, task, line->time);
}

// A process whose parent is gone by the time it reports is taken to be in the latest session.
static struct session *session_of(const struct task_loader *loader, uint32_t pid)
{
	struct session *session = g_hash_table_lookup(loader->sessions, GUINT_TO_POINTER(pid));
	return session ? session : store_session(loader->trace, MAX(loader->trace->sessions->len, 1) - 1);
}

static void add_line(struct task_loader *loader, const struct task_line *line)
{
	uint32_t tid = number_field(line->text, " tid=", 10), pid = number_field(line->text, " pid=", 10);
	if (g_str_has_prefix(line->text, "SESS")) {
		add_session(loader, line);
	} else if (g_str_has_prefix(line->text, "TASK")) {
		if (!g_hash_table_contains(loader->tasks, GUINT_TO_POINTER(tid)))
			add_task(loader, line->time, tid, pid, session_of(loader, pid));
	} else if (g_str_has_prefix(line->text, "FORK")) {
		if (g_hash_table_contains(loader->tasks, GUINT_TO_POINTER(pid)))
			return;
		uint32_t parent = number_field(line->text, " ppid=", 10);
		struct session *session = session_of(loader, parent);
		g_hash_table_insert(loader->sessions, GUINT_TO_POINTER(pid), session);
		struct task *task = add_task(loader, line->time, pid, pid, session);
		task->public.flags = TASK_FORKED;
		task->public.parent_tid = parent;
	} else if (g_str_has_prefix(line->text, "DLOP")) {
		const char *path = take_path(line->text);
		struct session *session =
			g_hash_table_lookup(loader->cookies, (void *)number_field(line->text, " sid=", 16));
		if (session)
			add_mapping(session, line->time, number_field(line->text, " base=", 16),
				    legacy_module(loader->trace, path, "", 0));
	}
}

static int compare_lines(const void *left, const void *right)
{
	const struct task_line *a = left, *b = right;
	return (a->time > b->time) - (a->time < b->time);
}

struct error *legacy_load_tasks(struct trace *trace)
{
	g_autofree char *text = store_read_text(trace->path, "task.txt");
	if (!text)
		return error_create("its 'task.txt' file is missing");

	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct task_line));
	for (char *rest = text, *next; (next = strsep(&rest, "\n"));) {
		struct task_line line = { .text = next };
		const char *time = strstr(next, " timestamp=");
		if (time && parse_timestamp(time + strlen(" timestamp="), &line.time))
			g_array_append_val(lines, line);
	}
	g_array_sort(lines, compare_lines);

	g_autoptr(GHashTable) sessions = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) tasks = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) cookies = g_hash_table_new(NULL, NULL);
	struct task_loader loader = { trace, sessions, tasks, cookies };
	for (uint32_t i = 0; i < lines->len; i++)
		add_line(&loader, &g_array_index(lines, struct task_line, i));
	return NULL;
}
