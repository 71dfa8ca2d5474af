#include "trace/store.h"

#include <inttypes.h>
#include <string.h>

#include "abi/bisect.h"
#include "trace/legacy/legacy.h"
#include "trace/native/native.h"

static const struct trace_function unknown_function = { .symbol = "<unknown>", .type = '?' };

static const struct trace_function off_cpu_functions[] = {
	[FUNCTION_SCHEDULE] = { .symbol = "linux:schedule", .type = '?' },
	[FUNCTION_PREEMPTED] = { .symbol = "linux:schedule (pre-empted)", .type = '?' },
	[FUNCTION_WAIT] = { .symbol = "uftrace:wait", .type = '?' },
};

static void task_destroy(void *pointer)
{
	struct task *task = pointer;
	g_clear_pointer(&task->side_events, g_array_unref);
	g_clear_pointer(&task->cpu_stays, g_array_unref);
	g_clear_pointer(&task->chunks, g_array_unref);
	g_clear_pointer(&task->waypoints, g_array_unref);
	g_free(task);
}

static void session_destroy(void *pointer)
{
	struct session *session = pointer;
	g_array_unref(session->mappings);
	g_free(session);
}

static void types_destroy(void *types)
{
	value_types_destroy(types);
}

static void extend_functions(struct trace *trace, uint32_t count)
{
	uint32_t id = trace->functions->len;
	if (count <= id)
		return;
	g_ptr_array_set_size(trace->functions, count);
	g_array_set_size(trace->names, count);
	while (id < count)
		trace->functions->pdata[id++] = (void *)&unknown_function;
}

struct trace *store_new_trace(const char *path, enum demangle_mode mode)
{
	struct trace *trace = g_new(struct trace, 1);
	*trace = (struct trace){
		.path = g_strdup(path),
		.demangle = mode,
		.tasks = g_ptr_array_new_with_free_func(task_destroy),
		.sessions = g_ptr_array_new_with_free_func(session_destroy),
		.modules = g_ptr_array_new_with_free_func(g_free),
		.functions = g_ptr_array_new(),
		.names = g_array_new(false, true, sizeof(uint32_t)),
		.allocations = g_ptr_array_new_with_free_func(g_free),
		.strings = g_string_chunk_new(1 << 16),
		.unknown_addresses = g_hash_table_new(NULL, NULL),
		.notice_names = g_hash_table_new(NULL, NULL),
		.event_types = g_hash_table_new(NULL, NULL),
		.branch_blocks = g_ptr_array_new(),
		.values = g_ptr_array_new(),
		.value_types = g_hash_table_new_full(NULL, NULL, NULL, types_destroy),
		.external = g_array_new(false, false, sizeof(struct side_event)),
	};
	extend_functions(trace, FIRST_FUNCTION);
	for (uint32_t id = FUNCTION_SCHEDULE; id <= FUNCTION_WAIT; id++)
		trace->functions->pdata[id] = (void *)&off_cpu_functions[id];
	return trace;
}

void trace_destroy(struct trace *trace)
{
	if (!trace)
		return;
	native_destroy(trace->native);
	legacy_destroy(trace->legacy);
	g_hash_table_unref(trace->value_types);
	g_clear_pointer(&trace->line_tables, g_hash_table_unref);
	g_ptr_array_unref(trace->values);
	g_array_unref(trace->external);
	g_hash_table_unref(trace->notice_names);
	g_hash_table_unref(trace->event_types);
	g_ptr_array_unref(trace->branch_blocks);
	g_hash_table_unref(trace->unknown_addresses);
	g_string_chunk_free(trace->strings);
	g_ptr_array_unref(trace->allocations);
	g_array_unref(trace->names);
	g_ptr_array_unref(trace->functions);
	g_ptr_array_unref(trace->modules);
	g_ptr_array_unref(trace->sessions);
	g_ptr_array_unref(trace->tasks);
	info_clear(&trace->info);
	g_free(trace->note);
	g_free(trace->path);
	g_free(trace);
}

void *store_keep(struct trace *trace, void *allocation)
{
	g_ptr_array_add(trace->allocations, allocation);
	return allocation;
}

const char *store_string(struct trace *trace, const char *text)
{
	return g_string_chunk_insert_const(trace->strings, text);
}

char *store_file_path(const struct trace *trace, const char *name)
{
	return g_build_filename(trace->path, name, NULL);
}

char *store_read_text(const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	char *text = NULL;
	if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
		g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

struct session *store_session(struct trace *trace, uint32_t id)
{
	while (trace->sessions->len <= id) {
		struct session *session = g_new(struct session, 1);
		*session = (struct session){ .public = { .id = trace->sessions->len, .executable = "" },
					     .mappings = g_array_new(false, false, sizeof(struct mapping)) };
		g_ptr_array_add(trace->sessions, session);
	}
	return trace->sessions->pdata[id];
}

struct task *store_task(struct trace *trace, uint32_t id)
{
	while (trace->tasks->len <= id) {
		struct task *task = g_new(struct task, 1);
		*task = (struct task){ .public = { .id = trace->tasks->len,
						   .thread = trace->tasks->len,
						   .name = "",
						   .session = &store_session(trace, 0)->public },
				       .first_time = UINT64_MAX,
				       .until = UINT64_MAX };
		g_ptr_array_add(trace->tasks, task);
	}
	return trace->tasks->pdata[id];
}

struct trace_module *store_module(struct trace *trace, uint32_t id)
{
	while (trace->modules->len <= id) {
		struct trace_module *module = g_new(struct trace_module, 1);
		*module = (struct trace_module){ .path = "", .name = "", .build_id = "", .types = "" };
		g_ptr_array_add(trace->modules, module);
	}
	return trace->modules->pdata[id];
}

void store_add_mapping(struct session *session, struct mapping mapping)
{
	g_array_append_val(session->mappings, mapping);
	session->recent_mapping = 0;
}

void store_set_module_path(struct trace *trace, struct trace_module *module, const char *path)
{
	module->path = store_string(trace, path);
	const char *slash = strrchr(module->path, '/');
	module->name = slash ? slash + 1 : module->path;
}

struct trace_function *store_functions(struct trace *trace, struct trace_module *module, uint32_t first,
				       uint32_t count)
{
	struct trace_function *functions = store_keep(trace, g_new0(struct trace_function, count));
	module->first_function = first;
	module->function_count = count;
	extend_functions(trace, first + count);
	for (uint32_t i = 0; i < count; i++) {
		functions[i].module = module;
		trace->functions->pdata[first + i] = &functions[i];
		g_array_index(trace->names, uint32_t, first + i) = NO_NAME;
		if (first + i < trace->values->len)
			trace->values->pdata[first + i] = NULL;
	}
	return functions;
}

void store_event_type(struct trace *trace, uint32_t id, struct event_type *type)
{
	g_hash_table_insert(trace->event_types, GUINT_TO_POINTER(id), type);
	g_hash_table_insert(trace->notice_names, GUINT_TO_POINTER(id),
			    store_keep(trace, g_strconcat(type->provider, ":", type->name, NULL)));
}

uint32_t store_unknown_address(struct trace *trace, uint64_t address)
{
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(trace->unknown_addresses, (void *)address));
	if (id)
		return id;

	struct trace_function *function = store_keep(trace, g_new(struct trace_function, 1));
	*function = (struct trace_function){
		.symbol = store_keep(trace, g_strdup_printf("<%" PRIx64 ">", address)),
		.offset = address,
		.type = '?',
	};
	id = trace->functions->len;
	extend_functions(trace, id + 1);
	trace->functions->pdata[id] = function;
	g_hash_table_insert(trace->unknown_addresses, (void *)address, GUINT_TO_POINTER(id));
	return id;
}

uint32_t store_find_offset(const struct trace *trace, const struct trace_module *module, uint64_t offset)
{
	uint32_t first = module->first_function;
	uint32_t started = BISECT(i, module->function_count, function_of(trace, first + i)->offset <= offset);
	if (!started)
		return FUNCTION_UNKNOWN;
	uint32_t id = first + started - 1;
	const struct trace_function *function = function_of(trace, id);
	return offset - function->offset < MAX(function->size, 1) ? id : FUNCTION_UNKNOWN;
}

void store_continue_thread(struct task *previous, struct task *task, uint64_t time)
{
	previous->public.ends_in_exec = true;
	previous->until = time;
	task->previous = previous;
	task->public.thread = previous->public.thread;
}
