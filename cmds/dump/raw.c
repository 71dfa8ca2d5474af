#include "cmds/dump/raw.h"

#include <inttypes.h>

#include "cmds/dump/heading.h"
#include "cmds/fragments.h"
#include "trace/filter/plan.h"
#include "trace/legacy/records.h"
#include "trace/native/system.h"
#include "trace/notice.h"
#include "trace/side_events.h"
#include "trace/values.h"
#include "utils/append.h"
#include "utils/progress.h"

#define READ_SIZE (256 << 10)
#define RECORDS_PER_PROGRESS (1 << 18)

struct dumper {
	const struct options *options;
	struct trace *trace;
	struct output *out;
	const struct trace_task *task;
	struct fragments *names;
	GString *scratch;
	struct filter_plan *plan;

	// Most lines start as the one before did, apart from the last six digits of the time.
	uint64_t millisecond;
	uint32_t tid;
	char line_start[2 * PUT_MAX];
	size_t time_size, line_start_size; // 0 before the first line
};

static void set_line_start(struct dumper *dumper, uint64_t time, uint32_t tid)
{
	dumper->millisecond = time - time % NS_PER_MS;
	dumper->tid = tid;
	char *to = put_timestamp(dumper->line_start, time, 0);
	dumper->time_size = to - dumper->line_start;
	to = put_literal(put_uint_padded(put_literal(to, "  "), tid, 7), ": [");
	dumper->line_start_size = to - dumper->line_start;
}

static inline char *begin_line(struct dumper *dumper, uint64_t time, uint32_t tid, const char *tag,
			       size_t size)
{
	if (G_UNLIKELY(time - dumper->millisecond >= NS_PER_MS || tid != dumper->tid || !dumper->time_size))
		set_line_start(dumper, time, tid);
	char *to = output_reserve(dumper->out, 2 * PUT_MAX + size);
	uint32_t rest = time - dumper->millisecond;
	memcpy(to, dumper->line_start, PUT_MAX);
	*put_triple(put_triple(to + dumper->time_size - 6, rest / 1000), rest % 1000) = ' ';
	return put_literal(put_bytes(to + dumper->line_start_size, tag, strlen(tag)), "] ");
}

static inline char *put_place(char *to, const struct record *record)
{
	to = put_literal(put_hex(put_literal(to, "("), record->address), ") depth: ");
	return put_literal(put_uint(to, record->depth), "\n");
}

static void print_line(struct dumper *dumper, const struct record *record, const char *tag, const char *name)
{
	output_commit(dumper->out, begin_line(dumper, record->time, dumper->task->tid, tag, 0));
	output_escaped(dumper->out, ESCAPE_TERMINAL, name);
	output_commit(dumper->out, put_place(output_reserve(dumper->out, 0), record));
}

static inline __attribute__((always_inline)) void print_call(struct dumper *dumper,
							     const struct record *record)
{
	const struct fragment *name =
		fragment_name(dumper->names, dumper->trace, record->function, ESCAPE_TERMINAL);
	char *to = record->type == RECORD_EXIT
			   ? begin_line(dumper, record->time, dumper->task->tid, "exit ", name->size)
			   : begin_line(dumper, record->time, dumper->task->tid, "entry", name->size);
	output_commit(dumper->out, put_place(put_fragment(to, name), record));
}

static void print_record(struct dumper *dumper, const struct record *record)
{
	if (record->type <= RECORD_EXIT)
		print_call(dumper, record);
	else if (record->type == RECORD_LOST)
		print_line(dumper, record, "lost ", "lost");
	else
		print_line(dumper, record, "event", notice_name(dumper->trace, record->address));
}

static inline void print_length(struct dumper *dumper, const struct record *record, const char *tag)
{
	char *to = put_literal(begin_line(dumper, record->time, dumper->task->tid, tag, 0), "length = ");
	output_commit(dumper->out, put_literal(put_uint(to, record->size), "\n"));
}

static void print_fields(struct dumper *dumper, const struct record *record)
{
	struct notice notice = { record->address, record->size, record->payload, record->time,
				 dumper->task->session };
	print_length(dumper, record, "data ");
	g_string_printf(dumper->scratch, "  %s: ", notice_name(dumper->trace, notice.id));
	notice_append_fields(dumper->trace, &notice, false, dumper->scratch);
	output_name(dumper->out, dumper->scratch->str);
	output_char(dumper->out, '\n');
}

static void print_values(struct dumper *dumper, const struct record *record)
{
	bool is_exit = record->type == RECORD_EXIT;
	const struct value_list *list =
		trace_value_list(dumper->trace, record->function, is_exit ? SIDE_RETVAL : SIDE_ARGUMENTS);
	if (!list || dumper->options->replay.no_args)
		return;
	struct symbol_scope scope = { dumper->trace, dumper->task->session, record->time };
	struct value_style style = { MARKUP_PLAIN, ESCAPE_TERMINAL, symbol_scope_find, &scope };
	print_length(dumper, record, is_exit ? "retval" : "args ");
	value_dump_append(append_restart(dumper->scratch), list, record->payload, record->size, &style);
	output_bytes(dumper->out, dumper->scratch->str, dumper->scratch->len);
}

static void print_payload(struct dumper *dumper, const struct record *record)
{
	if (record->type == RECORD_EVENT)
		print_fields(dumper, record);
	else if (record->type != RECORD_LOST)
		print_values(dumper, record);
}

static void begin_task(struct dumper *dumper, const struct trace_task *task)
{
	if (!dumper->task || dumper->task->thread != task->thread)
		output_printf(dumper->out, "reading %u.dat\n", task->tid);
	dumper->task = task;
}

static void dump_stored_task(struct dumper *dumper, struct task *task)
{
	bool is_verbose = dumper->options->common.verbosity;
	scoped_record_reader reader;
	record_reader_init(&reader, dumper->trace, task, READ_SIZE);
	begin_task(dumper, &task->public);
	uint64_t count = 0;
	for (struct record record; !output_failed(dumper->out) && record_reader_next(&reader, &record);) {
		print_record(dumper, &record);
		if (is_verbose)
			dump_print_bytes(dumper->out, record.offset, &record.stored, sizeof(record.stored));
		if (record.payload)
			print_payload(dumper, &record);
		if (record.payload && is_verbose)
			dump_print_bytes(dumper->out, record.offset + sizeof(record.stored), record.payload,
					 record.size);
		if (++count % RECORDS_PER_PROGRESS == 0)
			progress_update("reading", record.offset, task->public.data_size);
	}
}

static int compare_tids(const void *left, const void *right)
{
	const struct task *a = *(struct task *const *)left, *b = *(struct task *const *)right;
	return (a->public.tid > b->public.tid) - (a->public.tid < b->public.tid);
}

// uftrace's records are shown as they are stored, not as the walk repairs them.
static void dump_stored_records(struct dumper *dumper)
{
	g_autoptr(GPtrArray) tasks = g_ptr_array_new();
	g_ptr_array_extend(tasks, dumper->trace->tasks, NULL, NULL);
	g_ptr_array_sort(tasks, compare_tids);
	for (uint32_t i = 0; i < tasks->len; i++) {
		if (filter_plan_wants_task(dumper->plan, tasks->pdata[i]))
			dump_stored_task(dumper, tasks->pdata[i]);
	}
	progress_clear();
}

static void dump_call(struct dumper *dumper, const struct event *event, uint32_t depth)
{
	bool is_exit = event->kind == EVENT_LEAVE;
	if (event->flags & (is_exit ? EVENT_UNSEEN : EVENT_INHERITED))
		return;
	struct record record = {
		.time = event->time,
		// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only EVENT_IDLE has no task
		.address = trace_function_address(dumper->trace, dumper->task->session, event->function),
		.type = is_exit ? RECORD_EXIT : RECORD_ENTRY,
		.depth = depth,
		.function = event->function,
	};
	print_call(dumper, &record);
	if (event->details && event->details->data) {
		record.payload = event->details->data;
		record.size = event->details->size;
		print_values(dumper, &record);
	}
}

static void dump_point(struct dumper *dumper, const struct event *event)
{
	const struct event_details *details = event->details;
	struct record record = { .time = event->time, .address = details->count, .type = RECORD_LOST };
	if (event->kind == EVENT_NOTICE) {
		record = (struct record){ .time = event->time,
					  .address = details->notice,
					  .type = RECORD_EVENT,
					  .size = details->size,
					  .payload = details->data };
	}
	if (event->kind == EVENT_NOTICE || event->kind == EVENT_LOST)
		print_record(dumper, &record);
	else if (event->kind == EVENT_COUNT)
		print_line(dumper, &record, "count", trace_function_name(dumper->trace, event->function));
	else if (!(event->flags & EVENT_UNSEEN))
		print_line(dumper, &record, "fiber", event->kind == EVENT_SUSPEND ? "suspend" : "resume");
	if (record.size)
		print_fields(dumper, &record);
}

static struct error *dump_walk(struct dumper *dumper)
{
	struct filter_options filter = dumper->options->filter;
	filter.event_full = true;
	scoped(walk) walk = NULL;
	struct error *err = walk_create(dumper->trace, &filter,
					WALK_ANY_TASK_ORDER | WALK_OWN_RECORDS | WALK_PROGRESS, &walk);
	if (err)
		return err;
	for (struct event event; !output_failed(dumper->out) && walk_next(walk, &event);) {
		begin_task(dumper, walk_task(walk));
		if (event.kind == EVENT_ENTER || event.kind == EVENT_LEAVE)
			dump_call(dumper, &event, walk_depth(walk, &event));
		else
			dump_point(dumper, &event);
	}
	return NULL;
}

struct perf_dump {
	struct dumper *dumper;
	const char *file_name; // until it has been announced
};

static void dump_perf_event(const struct perf_event *event, void *context)
{
	struct perf_dump *perf = context;
	struct dumper *dumper = perf->dumper;
	if (perf->file_name) {
		output_text(dumper->out,
			    g_str_equal(perf->file_name, "perf-cpu0.dat") ? "\nreading " : "reading ");
		output_name(dumper->out, g_steal_pointer(&perf->file_name));
		output_char(dumper->out, '\n');
	}
	if (!filter_plan_wants_perf_event(dumper->plan, event))
		return;
	output_commit(dumper->out, begin_line(dumper, event->time, event->tid, "event", 0));
	output_name(dumper->out, notice_name(dumper->trace, event->notice));
	char *to = put_literal(output_reserve(dumper->out, 0), "(");
	output_commit(dumper->out, put_literal(put_uint(to, event->notice), ")\n"));
}

static void dump_system_event(struct task *task, const struct side_event *event, void *context)
{
	dump_perf_event(&(struct perf_event){ event->time, task->public.tid, event->notice, "" }, context);
}

static void dump_perf_files(struct dumper *dumper)
{
	struct perf_dump perf = { .dumper = dumper };
	g_autoptr(GPtrArray) names = perf_file_names(dumper->trace);
	for (uint32_t i = 0; i < names->len && !dumper->options->filter.no_event; i++) {
		perf.file_name = names->pdata[i];
		perf_file_read(dumper->trace, names->pdata[i], dump_perf_event, &perf);
	}
	perf.file_name = "the kernel's events";
	if (!dumper->options->filter.no_event)
		system_events_visit(dumper->trace, dump_system_event, &perf);
}

struct error *dump_raw(const struct options *options, struct trace *trace, struct output *out)
{
	scoped(filter_plan) plan = NULL;
	struct error *err = filter_plan_create(trace, &options->filter, &plan);
	if (err)
		return err;
	scoped_fragments names = { 0 };
	g_autoptr(GString) scratch = g_string_new(NULL);
	struct dumper dumper = { options, trace, out, .names = &names, .scratch = scratch, .plan = plan };

	dump_print_heading(out, trace, options->common.verbosity);
	if (trace->legacy && filter_plan_keeps_every_call(plan) && !options->filter.no_event) {
		filter_plan_report_unmatched(plan);
		dump_stored_records(&dumper);
	} else if ((err = dump_walk(&dumper))) {
		return err;
	}
	dump_perf_files(&dumper);
	return NULL;
}
