#include "cmds/tui/replay.h"

#include <inttypes.h>

#include "cmds/tui/calls.h"
#include "trace/range.h"

#define NO_TARGET UINT64_MAX
#define ELAPSED_WIDTH 14

struct replay_pane {
	struct pane pane;
	struct trace *trace;
	struct call_reader *reader;
	struct thread_profile *threads; // one for each outermost row
	uint64_t target;
};

static const struct thread_row *thread_of(const struct replay_pane *replay, const struct outline_row *row)
{
	while (row->depth > 1)
		row = row->parent;
	return &replay->threads->rows[row - replay->pane.outline.root.children];
}

static void add_calls(struct outline *outline, struct outline_row *parent, const struct call *calls,
		      size_t count)
{
	struct outline_row *rows = outline_add_children(outline, parent, count);
	for (size_t i = 0; i < count; i++) {
		rows[i].item = &calls[i];
		rows[i].weight = calls[i].longest;
		rows[i].can_open = calls[i].inner || calls[i].kind >= CALL_GROUP;
	}
}

static void load(struct outline *outline, struct outline_row *row)
{
	struct replay_pane *replay = (struct replay_pane *)outline;
	struct call call = *(const struct call *)row->item;
	if (!call.children) {
		pane_say_busy();
		scoped(error) err = call_reader_load(replay->reader, thread_of(replay, row)->first_task,
						     &call, replay->target);
		if (err)
			pane_say("%s", error_message(err));
	}
	add_calls(outline, row, call.children, call.children ? call.child_count : 0);
}

static struct subject subject_of(const struct pane *pane, const struct outline_row *row)
{
	struct trace *trace = ((const struct replay_pane *)pane)->trace;
	const struct call *call = row->item;
	if (call->kind != CALL_FUNCTION)
		return (struct subject){ 0 };
	return (struct subject){ .name = trace_function_name(trace, call->function),
				 .trace = trace,
				 .function = call->function };
}

static void draw_cells(const struct pane *pane, const struct outline_row *row, struct pen *pen)
{
	if (!row) {
		pen_cell(pen, INK_PLAIN, DURATION_WIDTH, "Duration");
		pen_cell(pen, INK_PLAIN, ELAPSED_WIDTH, "Elapsed (s)");
		return;
	}
	const struct call *call = row->item;
	uint64_t origin = trace_start_time(((const struct replay_pane *)pane)->trace);
	char elapsed[PUT_MAX] = "";
	if (call->kind != CALL_THREAD)
		*put_timestamp(elapsed, call->start - MIN(origin, call->start), 1) = '\0';
	pen_duration(pen, call->end - call->start);
	pen_cell(pen, INK_FAINT, ELAPSED_WIDTH, elapsed);
}

static void draw_label(const struct pane *pane, const struct outline_row *row, struct pen *pen)
{
	const struct replay_pane *replay = (const struct replay_pane *)pane;
	const struct call *call = row->item;
	const char *name = trace_function_name(replay->trace, call->function);
	if (call->kind == CALL_THREAD) {
		const struct trace_task *task = thread_of(replay, row)->last_task;
		pen_printf(pen, INK_STRONG, "[%u] %s", task->tid, task->name);
		pen_printf(pen, INK_FAINT, "  %" PRIu64 " calls", call->inner);
	} else if (call->kind == CALL_GROUP) {
		g_autofree char *longest = duration_text(call->longest);
		pen_printf(pen, INK_ACCENT, "%" PRIu64 " calls", call->members);
		pen_printf(pen, INK_FAINT, "  the longest: %s, %s", name, longest);
	} else if (call->kind == CALL_EVENT || function_is_off_cpu(call->function)) {
		pen_printf(pen, INK_EVENT, "/* %s */", call->kind == CALL_EVENT ? call->text : name);
	} else {
		pen_name(pen, INK_PLAIN, name);
		pen_text(pen, call->text ? INK_ACCENT : INK_FAINT,
			 call->text          ? call->text
			 : strchr(name, '(') ? ""
					     : "()");
		pen_text(pen, INK_FAINT, call->is_unfinished ? "  unfinished" : "");
	}
}

// Of the children that were open at that time, the one that lasts longest; or else the next to begin.
static struct outline_row *child_at(struct outline_row *row, uint64_t time)
{
	struct outline_row *best = NULL;
	for (struct outline_row *child = row->children; child < row->children + row->child_count; child++) {
		const struct call *call = child->item;
		if (call->start > time)
			return best ? best : child;
		if (call->end >= time && (!best || call->end > ((const struct call *)best->item)->end))
			best = child;
	}
	return best;
}

// Without a name, it goes as deep as it can.
static struct outline_row *descend(struct replay_pane *replay, struct outline_row *row, uint64_t time,
				   const char *name)
{
	replay->target = time;
	for (;;) {
		const struct call *call = row->item;
		bool is_it =
			name && call->start == time && !g_strcmp0(subject_of(&replay->pane, row).name, name);
		if (is_it || (call->start > time && call->kind != CALL_GROUP))
			break;
		outline_open(&replay->pane.outline, row);
		struct outline_row *child = child_at(row, time);
		if (!child)
			break;
		row = child;
	}
	replay->target = NO_TARGET;
	return row;
}

static struct outline_row *row_of_hit(struct replay_pane *replay, const struct call_hit *hit)
{
	for (size_t i = 0; i < replay->threads->count; i++) {
		if (replay->threads->rows[i].first_task->thread == hit->task->thread)
			return descend(replay, &replay->pane.outline.root.children[i], hit->start, hit->name);
	}
	return NULL;
}

// Of several, the longest.
static struct error *find_row(struct replay_pane *replay, const struct call_query *query,
			      struct outline_row **ret)
{
	g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(struct call_hit));
	pane_say_busy();
	struct error *err = call_reader_find(replay->reader, query, hits);
	for (size_t i = 0; i < hits->len; i++) {
		struct outline_row *row = row_of_hit(replay, &g_array_index(hits, struct call_hit, i));
		*ret = row && (!*ret || row->weight > (*ret)->weight) ? row : *ret;
	}
	return err;
}

static bool matches_search(const char *name, const void *unused G_GNUC_UNUSED)
{
	return pane_matches(name);
}

static struct outline_row *find(struct pane *pane, int step)
{
	const struct call *call = pane->cursor->item;
	struct call_query query = { .to = UINT64_MAX,
				    .choice = step > 0 ? FIRST_CALL : LAST_CALL,
				    .matches = matches_search };
	if (step > 0)
		query.from = call->start + (call->kind < CALL_GROUP);
	else
		query.to = call->start - 1;
	struct outline_row *row = NULL;
	error_destroy(find_row((struct replay_pane *)pane, &query, &row));
	return row;
}

static void clear(struct pane *pane)
{
	struct replay_pane *replay = (struct replay_pane *)pane;
	call_reader_destroy(replay->reader);
	thread_profile_destroy(replay->threads);
}

static const struct pane_type replay_type = {
	.is_tree = true,
	.label_title = "Call",
	.hints = "Enter fold  l slowest callee  : go to a time  ? help",
	.load = load,
	.cells = draw_cells,
	.label = draw_label,
	.subject = subject_of,
	.find = find,
	.clear = clear,
};

struct error *replay_pane_create(const struct options *options, struct trace *trace, struct pane **ret)
{
	struct thread_profile *threads = NULL;
	struct error *err = thread_profile_collect(trace, &options->filter, 0, &threads);
	if (err)
		return err;
	struct replay_pane *replay = pane_create(&replay_type, sizeof(*replay), g_strdup("replay"));
	replay->trace = trace;
	replay->reader = call_reader_create(options, trace);
	replay->threads = threads;
	replay->target = NO_TARGET;

	struct outline *outline = &replay->pane.outline;
	struct call *calls = outline_keep(outline, g_new(struct call, threads->count));
	for (size_t i = 0; i < threads->count; i++) {
		const struct thread_row *thread = &threads->rows[i];
		calls[i] = (struct call){ .kind = CALL_THREAD,
					  .end = thread->span,
					  .longest = thread->span,
					  .members = UINT64_MAX,
					  .inner = thread->calls };
	}
	add_calls(outline, &outline->root, calls, threads->count);
	*ret = &replay->pane;
	return NULL;
}

void replay_pane_open(struct pane *pane)
{
	struct outline_row *row = pane->cursor ? NULL : pane->outline.root.children;
	for (; row; row = row->child_count == 1 ? row->children : NULL)
		outline_open(&pane->outline, row);
}

static bool has_name(const char *name, const void *wanted)
{
	return g_str_equal(name, wanted);
}

struct error *replay_pane_show_call(struct pane *pane, const char *name, uint64_t start)
{
	struct outline_row *row = NULL;
	struct call_query query = { start, start, EVERY_CALL, has_name, name };
	struct error *err = find_row((struct replay_pane *)pane, &query, &row);
	if (err || !row)
		return err ? err : error_create("cannot find the start of that call of %s", name);
	outline_open(&pane->outline, row);
	pane_go_to(pane, row);
	pane_center(pane);
	return NULL;
}

struct error *replay_pane_seek(struct pane *pane, const char *time)
{
	struct replay_pane *replay = (struct replay_pane *)pane;
	uint64_t origin = trace_start_time(replay->trace);
	g_autofree char *text = g_strconcat(time, "~", NULL);
	struct time_range range;
	struct error *err = range_parse(text, origin, &range);
	if (err || !pane->cursor)
		return err;
	struct outline_row *row = pane->cursor;
	while (outline_parent(row))
		row = row->parent;
	// A bare number that cannot be a timestamp is from the Elapsed column.
	pane_go_to(pane, descend(replay, row, range.from < origin ? origin + range.from : range.from, NULL));
	pane_center(pane);
	return pane->cursor == row ? error_create("this thread has no call at %s or later", time) : NULL;
}
