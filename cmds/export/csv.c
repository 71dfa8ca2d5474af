// One row for each call, written when the call ends.

#include "cmds/export/annotations.h"
#include "cmds/export/fragments.h"

#define NUMBER_COLUMNS 8
#define DECIMAL_MAX 21

struct csv {
	struct export *export;
	struct walk *walk;
	struct fragments functions;
	GHashTable *arguments; // of the open calls, by id
	uint64_t call_count;
};

static const struct fragment *describe_function(struct csv *csv, uint32_t id)
{
	const struct trace_function *function = trace_function(csv->export->trace, id);
	g_autofree char *name = escape_csv_cell(trace_function_name(csv->export->trace, id));
	g_autofree char *module = escape_csv_cell(function->module ? function->module->name : "");
	return fragment_set(&csv->functions, id, "%s,%s,", name, module);
}

static const char *status_of(const struct event *leave)
{
	if (leave->flags & EVENT_UNFINISHED)
		return "unfinished";
	if (leave->flags & EVENT_UNWOUND)
		return "unwound";
	if (leave->flags & (EVENT_INHERITED | EVENT_UNCOUNTED | EVENT_UNSEEN))
		return "partial";
	return leave->flags & EVENT_INFERRED ? "estimated" : "returned";
}

// A negative number is not a formula, and a database should see it as a number.
static void print_value(struct output *out, const char *text)
{
	bool is_number = text && !text[strspn(text + (*text == '-'), "0123456789.") + (*text == '-')];
	g_autofree char *cell = text && !is_number ? escape_csv_cell(text) : g_strdup(text);
	output_char(out, ',');
	output_text(out, cell ? cell : "");
}

static void print_details(struct csv *csv, struct event leave)
{
	void *id = GSIZE_TO_POINTER(leave.frame->word);
	g_autofree char *retval = annotation_text(csv->export, csv->walk, leave, ANNOTATION_RETVAL);
	output_text(csv->export->out, status_of(&leave));
	print_value(csv->export->out, g_hash_table_lookup(csv->arguments, id));
	print_value(csv->export->out, retval);
	output_char(csv->export->out, '\n');
	g_hash_table_remove(csv->arguments, id);
}

static inline void print_row(struct csv *csv, const struct event *leave, bool may_have_arguments)
{
	const struct trace_task *task = walk_task(csv->walk);
	const struct fragment *function = fragment_find(&csv->functions, leave->function);
	if (!function)
		function = describe_function(csv, leave->function);
	const uint64_t numbers[NUMBER_COLUMNS] = {
		leave->frame->word,           leave->frame[-1].word, task->pid,       task->tid,
		walk_depth(csv->walk, leave), leave->frame->start,   leave->duration, event_self_time(leave),
	};
	struct output *out = csv->export->out;
	char *to = output_reserve(out, NUMBER_COLUMNS * DECIMAL_MAX + function->size);
	for (size_t i = 0; i < NUMBER_COLUMNS; i++)
		to = put_literal(put_uint(to, numbers[i]), ",");
	output_commit(out, put_fragment(to, function));
	if (leave->flags || leave->details || may_have_arguments)
		print_details(csv, *leave);
	else
		output_text(out, "returned,,\n");
}

struct error *export_csv(struct export *export, struct walk *walk)
{
	g_autoptr(GHashTable) arguments = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct csv csv = { .export = export, .walk = walk, .arguments = arguments };
	output_text(export->out, "id,parent_id,pid,tid,depth,start_ns,duration_ns,self_ns,function,module,"
				 "status,arguments,retval\n");
	bool has_arguments = false;
	struct event event;
	while (!output_failed(export->out) && walk_next(walk, &event)) {
		if (event.kind == EVENT_ENTER) {
			event.frame->word = ++csv.call_count;
			if (!event.details)
				continue;
			has_arguments = true;
			g_hash_table_insert(arguments, GSIZE_TO_POINTER(csv.call_count),
					    annotation_text(export, walk, event, ANNOTATION_ARGUMENTS));
		} else if (event.kind == EVENT_LEAVE) {
			print_row(&csv, &event, has_arguments);
		} else if (event.kind == EVENT_COUNT) {
			export->counted_calls += event.details->count;
		}
	}
	fragments_clear(&csv.functions);
	return NULL;
}
