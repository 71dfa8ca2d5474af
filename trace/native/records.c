#include "trace/native/records.h"

#include <string.h>

#include "trace/branches.h"
#include "trace/notice.h"

#define MAX_FUNCTION_GAP (1U << 21)
#define MAX_FUNCTIONS (1U << 26)
#define MAX_IDS (1U << 22)

static const char *optional_string_at(const struct block *block, uint32_t offset)
{
	const char *text = block_string(block, offset);
	return *text ? text : NULL;
}

static bool is_plausible(uint32_t id, const GPtrArray *known)
{
	return id < known->len + MAX_ID_GAP && id < MAX_IDS;
}

static void load_details(const struct block *block, struct trace_function *functions, uint32_t count)
{
	const struct detail_record *details = (const void *)block->sections[SECTION_DETAILS].bytes;
	for (size_t i = 0; i < block->sections[SECTION_DETAILS].size / sizeof(*details); i++) {
		if (details[i].symbol >= count)
			continue;
		struct trace_function *function = &functions[details[i].symbol];
		function->source_file = optional_string_at(block, details[i].source_file);
		function->source_line = details[i].source_line;
		function->arguments = optional_string_at(block, details[i].arguments);
		function->retval = optional_string_at(block, details[i].retval);
	}
}

static bool load_module(struct trace *trace, const struct block *block)
{
	const struct module_record *record = block_record(block, sizeof(*record));
	const struct symbol_record *symbols = (const void *)block->sections[SECTION_SYMBOLS].bytes;
	uint32_t count = block->sections[SECTION_SYMBOLS].size / sizeof(*symbols);
	if (!record || !is_plausible(record->id, trace->modules) || record->first_function < FIRST_FUNCTION ||
	    record->first_function > trace->functions->len + MAX_FUNCTION_GAP ||
	    (uint64_t)record->first_function + record->first_symbol + count > MAX_FUNCTIONS)
		return false;

	struct trace_module *module = store_module(trace, record->id);
	if (record->first_symbol > module->function_count + MAX_ID_GAP)
		return false;
	store_set_module_path(trace, module, block_string(block, record->path));
	module->build_id = block_string(block, record->build_id);
	module->types = block_string(block, record->types);
	module->size = record->size;

	struct trace_function *functions =
		store_functions(trace, module, record->first_function + record->first_symbol, count);
	module->first_function = record->first_function;
	module->function_count += record->first_symbol;
	for (uint32_t i = 0; i < count; i++) {
		struct trace_function *function = &functions[i];
		function->symbol = block_string(block, symbols[i].name);
		function->library = optional_string_at(block, symbols[i].library);
		function->offset = symbols[i].offset;
		function->size = symbols[i].size;
		function->type = symbols[i].type;
		function->flags = symbols[i].flags;
		function->patch_status = symbols[i].patch_status;
	}
	load_details(block, functions, count);
	return true;
}

static bool load_session(struct trace *trace, const struct block *block)
{
	const struct session_record *record = block_record(block, sizeof(*record));
	if (!record || !is_plausible(record->id, trace->sessions) ||
	    !is_plausible(record->executable, trace->modules))
		return false;
	struct session *session = store_session(trace, record->id);
	session->public.pid = record->pid;
	session->public.time = record->time;
	session->public.cookie = record->cookie;
	session->executable = store_module(trace, record->executable);
	return true;
}

static bool load_mapping(struct trace *trace, const struct block *block)
{
	const struct mapping_record *record = block_record(block, sizeof(*record));
	if (!record || !is_plausible(record->session, trace->sessions) ||
	    !is_plausible(record->module, trace->modules))
		return false;
	struct mapping mapping = { record->time, record->base, store_module(trace, record->module) };
	store_add_mapping(store_session(trace, record->session), mapping);
	return true;
}

static bool load_task(struct trace *trace, const struct block *block)
{
	const struct task_record *record = block_record(block, sizeof(*record));
	if (!record || !is_plausible(record->id, trace->tasks) ||
	    !is_plausible(record->session, trace->sessions))
		return false;
	struct trace_task *task = &store_task(trace, record->id)->public;
	task->tid = record->tid;
	task->pid = record->pid;
	task->parent_tid = record->parent_tid;
	task->flags = record->flags;
	task->time = record->time;
	task->name = store_string(trace, block_string(block, record->name));
	task->session = &store_session(trace, record->session)->public;
	return true;
}

static bool load_event_type(struct trace *trace, const struct block *block)
{
	const struct event_record *record = block_record(block, sizeof(*record));
	const struct field_record *records = (const void *)block->sections[SECTION_FIELDS].bytes;
	uint32_t count = block->sections[SECTION_FIELDS].size / sizeof(*records);
	if (!record || record->id < NOTICE_FIRST_USER || record->id >= NOTICE_EXTERNAL)
		return false;
	struct event_field *fields = store_keep(trace, g_new(struct event_field, count));
	for (uint32_t i = 0; i < count; i++) {
		fields[i] = (struct event_field){ block_string(block, records[i].name), records[i].kind,
						  records[i].size, records[i].alignment, records[i].flags };
		if (!event_field_is_valid(&fields[i]))
			return false;
	}
	struct event_type *type = store_keep(trace, g_new(struct event_type, 1));
	*type = (struct event_type){ block_string(block, record->provider), block_string(block, record->name),
				     block_string(block, record->format), fields, count };
	store_event_type(trace, record->id, type);
	return true;
}

bool records_load(struct trace *trace, struct block *block)
{
	g_autofree uint8_t *memory = block->memory;
	switch (block->header.type) {
	case BLOCK_MODULE:
		store_keep(trace, g_steal_pointer(&memory));
		return load_module(trace, block);
	case BLOCK_EVENT:
		store_keep(trace, g_steal_pointer(&memory));
		return load_event_type(trace, block);
	case BLOCK_BRANCHES:
		store_keep(trace, g_steal_pointer(&memory));
		return branches_load(trace, block);
	case BLOCK_SESSION:
		return load_session(trace, block);
	case BLOCK_MAPPING:
		return load_mapping(trace, block);
	case BLOCK_TASK:
		return load_task(trace, block);
	default:
		return true;
	}
}

void records_link_threads(struct trace *trace)
{
	for (uint32_t id = 0; id < trace->sessions->len; id++) {
		struct session *session = store_session(trace, id);
		if (session->executable)
			session->public.executable = session->executable->path;
	}

	g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
	for (uint32_t id = 0; id < trace->tasks->len; id++) {
		struct task *task = task_of(trace, id);
		struct task *previous = g_hash_table_lookup(latest, GUINT_TO_POINTER(task->public.tid));
		if (previous && task->public.flags & TASK_BEGINS_SESSION &&
		    !(task->public.flags & TASK_FORKED))
			store_continue_thread(previous, task, task->public.time);
		g_hash_table_insert(latest, GUINT_TO_POINTER(task->public.tid), task);
	}
}
