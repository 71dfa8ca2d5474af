// One walk finds the calls. Each is then read again by itself, which a range makes quick.

#include "cmds/replay/slowest.h"

#include <inttypes.h>

#include "cmds/replay/breakdown.h"
#include "cmds/replay/printer.h"
#include "cmds/replay/slow_calls.h"
#include "utils/suggest.h"
#include "utils/units.h"

#define MAX_WANTED 10000
#define MAX_CALLERS 64        // the innermost
#define MAX_WHOLE_SUBTREE 200 // calls; a larger one shows only those that take...
#define PRUNING_DIVISOR 100   // ...this part of its time

struct slowest {
	const struct options *options;
	struct trace *trace;
	struct output *out;
	struct filter_options filter; // the user's, less -t and -D, which only shape the subtrees
	struct replay_printer *printer;
	const struct slow_calls *found;
	struct breakdown *median;
};

// The events of one call. A frame's word is its level within that call, from 1; outside it, 0.
struct call_reader {
	const struct found_call *call;
	struct filter_options filter;
	char *range;
	struct walk *walk;
	bool has_begun, has_ended;
};

static char *range_text(const struct found_call *call)
{
	char text[2 * PUT_MAX];
	char *end = put_literal(put_timestamp(text, call->start, 0), "~");
	return g_strndup(text, put_timestamp(end, call->start + call->duration, 0) - text);
}

static void call_reader_destroy(struct call_reader *reader)
{
	if (!reader)
		return;
	walk_destroy(reader->walk);
	g_clear_pointer(&reader->filter.tids, g_ptr_array_unref);
	g_free(reader->range);
	g_free(reader);
}
DEFINE_SCOPED(call_reader, call_reader_destroy)

static struct error *call_reader_create(const struct slowest *slowest, const struct found_call *call,
					uint64_t threshold, struct call_reader **ret)
{
	struct call_reader *reader = *ret = g_new(struct call_reader, 1);
	*reader = (struct call_reader){ .call = call, .filter = slowest->filter, .range = range_text(call) };
	reader->filter.range = reader->range;
	reader->filter.threshold = MIN(threshold, call->duration);
	reader->filter.tids = NULL;
	if (!slowest->found->has_fibers) {
		reader->filter.tids = g_ptr_array_new_with_free_func(g_free);
		g_ptr_array_add(reader->filter.tids, g_strdup_printf("%u", call->task->tid));
	}
	struct error *err = walk_create(slowest->trace, &reader->filter, WALK_QUIET, &reader->walk);
	reader->has_ended = !reader->walk;
	return err;
}

// Its callers come first and at the same time, as calls that began before the range.
static bool is_start_of_call(const struct call_reader *reader, const struct event *event)
{
	return !reader->has_begun && event->time == reader->call->start &&
	       event->function == reader->call->function &&
	       (event->flags & (EVENT_INHERITED | EVENT_UNCOUNTED)) != EVENT_INHERITED;
}

static bool call_reader_next(struct call_reader *reader, struct event *event)
{
	while (!reader->has_ended && walk_next(reader->walk, event)) {
		struct frame *frame = event->frame;
		if (event->kind == EVENT_ENTER && (frame[-1].word || is_start_of_call(reader, event))) {
			frame->word = frame[-1].word + 1;
			reader->has_begun = true;
		}
		reader->has_ended = event->kind == EVENT_LEAVE && frame->word == 1;
		if (frame->word)
			return true;
	}
	return false;
}

static struct error *break_down(const struct slowest *slowest, const struct found_call *call,
				struct breakdown *breakdown)
{
	scoped(call_reader) reader = NULL;
	struct error *err = call_reader_create(slowest, call, 0, &reader);
	for (struct event event; call_reader_next(reader, &event);) {
		if (event.kind == EVENT_LEAVE)
			breakdown_add(breakdown, &event);
	}
	return err;
}

// Returns how many it printed.
static int print_callers(const struct slowest *slowest, const struct found_call *call)
{
	const struct caller *callers[MAX_CALLERS], *caller = call->caller;
	int count = 0;
	for (; caller && count < MAX_CALLERS; caller = caller->parent)
		callers[count++] = caller;
	if (caller)
		output_printf(slowest->out, "# only the innermost %d callers are shown\n", MAX_CALLERS);
	replay_print_heading(slowest->printer);
	for (int depth = 0; depth < count; depth++) {
		caller = callers[count - 1 - depth];
		struct event_details details = { .data = caller->size ? caller->arguments : NULL,
						 .size = caller->size,
						 .callsite = caller->callsite };
		struct event entry = { .kind = EVENT_ENTER,
				       .function = caller->function,
				       .time = caller->start,
				       .details = &details };
		replay_print_event(slowest->printer, call->task, &entry, depth);
	}
	return count;
}

static struct error *print_tree(const struct slowest *slowest, const struct found_call *call,
				uint64_t threshold)
{
	scoped(call_reader) reader = NULL;
	struct error *err = call_reader_create(slowest, call, threshold, &reader);
	if (err)
		return err;
	int callers = print_callers(slowest, call);
	uint32_t levels = slowest->options->filter.depth ? slowest->options->filter.depth : UINT32_MAX;
	for (struct event event; !output_failed(slowest->out) && call_reader_next(reader, &event);) {
		bool is_call = event.kind == EVENT_ENTER || event.kind == EVENT_LEAVE;
		if (event.frame->word + !is_call <= levels)
			replay_print_event(slowest->printer, walk_task(reader->walk), &event,
					   callers + (int)event.frame->word - 1);
	}
	replay_print_held_entry(slowest->printer);
	return NULL;
}

static void print_title(const struct slowest *slowest, const struct found_call *call, uint32_t rank)
{
	struct output *out = slowest->out;
	uint64_t median = slowest->found->median.duration;
	g_autofree char *duration = duration_text(call->duration);
	g_autofree char *median_duration = duration_text(median);
	g_autofree char *range = range_text(call);
	output_printf(out, "%s# slowest call %u of %" PRIu64 ": ", rank > 1 ? "\n" : "", rank,
		      slowest->found->count);
	output_styled(out, STYLE_BOLD, trace_function_name(slowest->trace, call->function));
	output_printf(out, " %s %s, %.1f times the median of %s\n",
		      call->is_unfinished ? "was still running after" : "took", duration,
		      (double)call->duration / MAX(median, 1), median_duration);
	output_printf(out, "# to see it in context: --tid %u -r %s\n", call->task->tid, range);
}

static struct error *print_call(const struct slowest *slowest, const struct found_call *call, uint32_t rank)
{
	scoped(breakdown) breakdown = breakdown_create(slowest->trace);
	struct error *err = break_down(slowest, call, breakdown);
	if (err)
		return err;
	print_title(slowest, call, rank);

	const struct filter_options *chosen = &slowest->options->filter;
	uint64_t threshold = chosen->threshold;
	if (!options_given(slowest->options, "time-filter") && !chosen->depth &&
	    breakdown_calls(breakdown) > MAX_WHOLE_SUBTREE) {
		threshold = call->duration / PRUNING_DIVISOR;
		g_autofree char *text = duration_text(threshold);
		output_printf(slowest->out,
			      "# of its %" PRIu64 " calls, those under %s are left out; -t 0 shows all\n",
			      breakdown_calls(breakdown) - 1, text);
	}
	if ((err = print_tree(slowest, call, threshold)))
		return err;
	output_char(slowest->out, '\n');
	breakdown_print_comparison(breakdown, slowest->median, slowest->out);
	return NULL;
}

// A C++ name has colons of its own, but never ends in one and digits.
static struct error *parse_request(const char *text, char **function, uint64_t *wanted)
{
	const char *colon = strrchr(text, ':');
	bool has_count = colon && colon > text && colon[-1] != ':' && g_ascii_isdigit(colon[1]);
	*function = has_count ? g_strndup(text, colon - text) : g_strdup(text);
	*wanted = 1;
	return has_count ? error_wrap(parse_count(colon + 1, 1, MAX_WANTED, wanted), "--slowest") : NULL;
}

static struct error *explain_no_call(struct trace *trace, const struct pattern *function)
{
	scoped(suggest) suggest = suggest_create(pattern_text(function));
	for (uint32_t id = FIRST_FUNCTION; id < trace_function_count(trace); id++) {
		if (pattern_matches(function, trace_function_name(trace, id)))
			return error_create("--slowest: no call of '%s' was timed", pattern_text(function));
		suggest_offer(suggest, trace_function_name(trace, id));
	}
	return error_create("--slowest: '%s' matches no function%s", pattern_text(function),
			    suggest_text(suggest));
}

struct error *replay_slowest(const struct options *options, struct trace *trace, struct output *out)
{
	if (options->replay.flat || options->replay.follow)
		return error_create("--slowest cannot be combined with --%s",
				    options->replay.flat ? "flat" : "follow");
	struct slowest slowest = { options, trace, out, .filter = options->filter };
	slowest.filter.threshold = slowest.filter.depth = 0;

	g_autofree char *name = NULL;
	uint64_t wanted;
	scoped(walk) walk = NULL;
	scoped(replay_printer) printer = NULL;
	struct error *err = parse_request(options->replay.slowest, &name, &wanted);
	if (err || (err = walk_create(trace, &slowest.filter, WALK_ANY_TASK_ORDER | WALK_PROGRESS, &walk)) ||
	    (err = replay_printer_create(options, trace, walk, out, &printer)))
		return err;
	scoped(pattern) function = pattern_create(name, options->filter.syntax);
	scoped(slow_calls) found = slow_calls_find(trace, walk, function, wanted);
	if (!found->count)
		return explain_no_call(trace, function);

	// The subtrees need a threshold of their own, which a walk after `live` would take as applied.
	if (slowest.filter.was_recorded)
		slowest.filter = (struct filter_options){ .hidden = options->filter.hidden,
							  .syntax = options->filter.syntax };
	scoped(breakdown) median = breakdown_create(trace);
	slowest.printer = printer;
	slowest.found = found;
	slowest.median = median;
	err = break_down(&slowest, &found->median, median);
	for (uint32_t i = 0; !err && i < found->slowest->len && !output_failed(out); i++)
		err = print_call(&slowest, &g_array_index(found->slowest, struct found_call, i), i + 1);
	return err;
}
