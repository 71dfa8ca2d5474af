#include <inttypes.h>
#include <linux/perf_event.h>

#include "cmds/export/uftrace/writer.h"
#include "trace/notice.h"
#include "utils/append.h"
#include "utils/log.h"

#define EVENTS_PER_FLUSH 500000

#define RECORD_HAS_PAYLOAD (1 << 2)
#define RECORD_MAGIC_SHIFT 3
#define RECORD_DEPTH_SHIFT 6
#define RECORD_ADDRESS_SHIFT 16

struct task_state {
	GString *file;           // NULL until its first record
	uint64_t setjmp_address; // of the latest
	bool is_in_longjmp;
};

struct writer {
	struct export *export;
	struct walk *walk;
	struct file_set *files;
	struct layout *layout;
	struct task_state *tasks;
	struct written_data written;
	GHashTable *marker_ids; // those that events.txt has
	GString *payload;
	GString *kernel_file; // NULL until its first event
	uint64_t too_deep;    // calls
};

static void append_record(struct writer *writer, enum record_type type, uint64_t time, uint64_t depth,
			  uint64_t address)
{
	const struct trace_task *task = walk_task(writer->walk);
	struct task_state *state = &writer->tasks[task->id];
	if (!state->file) {
		state->file = file_set_open(writer->files, "%u.dat", task->tid);
		g_array_append_val(writer->written.tids, task->tid);
	}
	GString *payload = writer->payload;
	struct stored_record record = { time, type | (payload->len ? RECORD_HAS_PAYLOAD : 0) |
						      RECORD_MAGIC << RECORD_MAGIC_SHIFT |
						      depth << RECORD_DEPTH_SHIFT |
						      address << RECORD_ADDRESS_SHIFT };
	append_bytes(state->file, &record, sizeof(record));
	if (!payload->len)
		return;
	append_bytes(state->file, payload->str, payload->len);
	append_bytes(state->file, "\0\0\0\0\0\0\0", -payload->len % sizeof(uint64_t));
	g_string_truncate(payload, 0);
}

static void append_kernel_event(struct writer *writer, uint32_t type, uint16_t misc, uint64_t time,
				const void *body, size_t size)
{
	const struct trace_task *task = walk_task(writer->walk);
	struct {
		uint32_t pid, tid;
		uint64_t time;
	} trailer = { task->pid, task->tid, time };
	struct perf_event_header header = { type, misc, sizeof(header) + size + sizeof(trailer) };
	if (!writer->kernel_file)
		writer->kernel_file = file_set_open(writer->files, "perf-cpu0.dat");
	append_bytes(writer->kernel_file, &header, sizeof(header));
	append_bytes(writer->kernel_file, body, size);
	append_bytes(writer->kernel_file, &trailer, sizeof(trailer));
	writer->written.has_kernel_events = true;
}

static void write_switch(struct writer *writer, const struct event *event)
{
	uint16_t misc = event->kind == EVENT_LEAVE ? 0 : PERF_RECORD_MISC_SWITCH_OUT;
	if (misc && event->function == FUNCTION_PREEMPTED)
		misc |= PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	append_kernel_event(writer, PERF_RECORD_SWITCH, misc, event->time, "", 0);
}

// uftrace names a task after its program, unless the kernel said otherwise.
static void write_name(struct writer *writer, uint64_t time)
{
	const struct trace_task *task = walk_task(writer->walk);
	struct {
		uint32_t pid, tid;
		char name[16];
	} body = { task->pid, task->tid, "" };
	g_autofree char *program = g_path_get_basename(task->session->executable);
	g_strlcpy(body.name, task->name, sizeof(body.name));
	if (strncmp(program, body.name, sizeof(body.name) - 1) != 0)
		append_kernel_event(writer, PERF_RECORD_COMM, 0, time, &body, sizeof(body));
}

static void write_notice(struct writer *writer, const struct event *event)
{
	const struct event_details *details = event->details;
	uint32_t id = details->notice;
	if (id == NOTICE_EXTERNAL) {
		g_autofree char *time = timestamp_text(event->time);
		g_string_append_printf(file_set_open(writer->files, "extern.dat"), "%s %.*s\n", time,
				       (int)details->size, details->data);
	} else if (id >= NOTICE_FIRST_USER) {
		g_autofree char *name = escape_text(ESCAPE_TERMINAL, notice_name(writer->export->trace, id));
		if (g_hash_table_add(writer->marker_ids, GUINT_TO_POINTER(id)))
			g_string_append_printf(
				file_set_open(writer->files, "events.txt"), "EVENT: %u %s%s\n", id,
				strchr(name, ':') ? "" : "uftrace:", g_strdelimit(name, " ", '_'));
		append_record(writer, RECORD_EVENT, event->time, 0, id);
	} else if (id >= NOTICE_READ_STATM && id <= NOTICE_WATCH_CPU && details->size <= UINT16_MAX) {
		uint16_t size = details->size;
		g_string_append_len(writer->payload, (const char *)&size, sizeof(size));
		g_string_append_len(writer->payload, (const char *)details->data, size);
		append_record(writer, RECORD_EVENT, event->time, 0, id);
	}
}

// uftrace knows these by name. After a longjmp it expects no exits but a second one of the setjmp.
static void follow_jumps(struct task_state *state, const struct trace_function *function, uint64_t address)
{
	static const char *const jumps[] = { "longjmp", "siglongjmp", "__longjmp_chk", NULL };
	if (function->type != 'P')
		return;
	if (strstr(function->symbol, "setjmp"))
		state->setjmp_address = address;
	state->is_in_longjmp = g_strv_contains(jumps, function->symbol);
}

// False while the events are those of frames that a longjmp passed over.
static bool land_after_longjmp(struct writer *writer, struct task_state *state, const struct event *event)
{
	bool is_leave = event->kind == EVENT_LEAVE;
	if (is_leave ? event->flags & (EVENT_UNWOUND | EVENT_UNSEEN | EVENT_INFERRED)
		     : event->flags & EVENT_INHERITED)
		return false;
	state->is_in_longjmp = false;
	const struct trace_session *session = walk_task(writer->walk)->session;
	bool has_own_exit =
		is_leave && layout_address(writer->layout, session, event->function) == state->setjmp_address;
	if (!has_own_exit && state->setjmp_address)
		append_record(writer, RECORD_EXIT, event->time,
			      MIN(walk_depth(writer->walk, event) + is_leave, UFTRACE_MAX_DEPTH - 1),
			      state->setjmp_address);
	return true;
}

static void write_call_edge(struct writer *writer, enum record_type type, const struct frame *frame,
			    const struct event *event)
{
	struct trace *trace = writer->export->trace;
	const struct trace_task *task = walk_task(writer->walk);
	int depth = walk_depth(writer->walk, event) - (event->frame - frame);
	if (depth >= UFTRACE_MAX_DEPTH) {
		writer->too_deep += event->kind == EVENT_ENTER;
		return;
	}
	if (!writer->tasks[task->id].file)
		write_name(writer, event->time);
	if (event->details && event->details->data && !writer->export->options->replay.no_args) {
		const struct value_list *list = trace_value_list(
			trace, frame->function, type == RECORD_EXIT ? SIDE_RETVAL : SIDE_ARGUMENTS);
		writer->written.has_values |= list && convert_payload(list, event->details->data,
								      event->details->size, writer->payload);
	}
	uint64_t address = layout_address(writer->layout, task->session, frame->function);
	append_record(writer, type, event->time, depth, address);
	if (event->kind == EVENT_ENTER)
		follow_jumps(&writer->tasks[task->id], trace_function(trace, frame->function), address);
}

static void write_call_event(struct writer *writer, const struct event *event)
{
	const struct trace_task *task = walk_task(writer->walk);
	struct task_state *state = &writer->tasks[task->id];
	if (state->is_in_longjmp && !land_after_longjmp(writer, state, event))
		return;
	// A forked child starts with an exit, and calls that never ended have none.
	bool is_from_parent = event->kind == EVENT_ENTER && event->flags & EVENT_INHERITED &&
			      task->flags & TASK_FORKED && !state->file;
	bool never_ended =
		event->kind == EVENT_LEAVE &&
		(event->flags & EVENT_UNFINISHED || (event->flags & EVENT_UNSEEN && task->ends_in_exec));
	if (!is_from_parent && !never_ended)
		write_call_edge(writer, event->kind == EVENT_ENTER ? RECORD_ENTRY : RECORD_EXIT, event->frame,
				event);
}

static void write_event(struct writer *writer, const struct event *event)
{
	if (event->kind == EVENT_ENTER || event->kind == EVENT_LEAVE) {
		if (function_is_off_cpu(event->function))
			write_switch(writer, event);
		else
			write_call_event(writer, event);
	} else if (event->kind == EVENT_SUSPEND) {
		for (uint64_t i = 0; i < event->details->count; i++)
			write_call_edge(writer, RECORD_EXIT, event->frame - i, event);
	} else if (event->kind == EVENT_RESUME) {
		for (uint64_t i = event->details->count; i--;)
			write_call_edge(writer, RECORD_ENTRY, event->frame - i, event);
	} else if (event->kind == EVENT_NOTICE) {
		write_notice(writer, event);
	} else if (event->kind == EVENT_LOST) {
		append_record(writer, RECORD_LOST, event->time, 0, 2 * event->details->count);
	} else if (event->kind == EVENT_COUNT) {
		writer->export->counted_calls += event->details->count;
	}
}

struct error *export_uftrace(struct export *export, struct walk *walk)
{
	scoped(file_set) files = NULL;
	struct error *err = file_set_create(export->options->common.output, &files);
	if (err)
		return err;
	scoped(layout) layout = address_layout_create(export->trace);
	g_autofree struct task_state *tasks = g_new0(struct task_state, trace_task_count(export->trace));
	g_autoptr(GArray) tids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GHashTable) marker_ids = g_hash_table_new(NULL, NULL);
	g_autoptr(GString) payload = g_string_new(NULL);
	struct writer writer = { export,           walk,       files,   layout, tasks,
				 { .tids = tids }, marker_ids, payload, NULL,   0 };

	struct event event;
	for (uint64_t count = 1; walk_next(walk, &event); count++) {
		write_event(&writer, &event);
		if (count % EVENTS_PER_FLUSH == 0 && (err = file_set_flush(files)))
			return err;
	}
	if (!tids->len)
		return error_create(
			"there are no calls to export, and uftrace cannot open an empty recording");
	if (writer.too_deep)
		log_note("%" PRIu64 " calls are left out: uftrace's format ends at %d levels",
			 writer.too_deep, UFTRACE_MAX_DEPTH);
	metadata_write(export, layout, &writer.written, files);
	layout_write(layout, files);
	return file_set_finish(files);
}
