// A frame's word is its struct caller, once it has arguments to remember or leads to a slow call.

#include "cmds/replay/slow_calls.h"

#include "trace/profile/histogram.h"

enum match {
	MATCH_UNKNOWN,
	MATCH_NO,
	MATCH_YES,
};

struct search {
	struct trace *trace;
	const struct pattern *pattern;
	GByteArray *matches; // enum match, by function
	uint32_t wanted;
	uint64_t least_duration; // that can still be among the slowest
	struct histogram histogram;
	struct found_call *examples; // the latest call in each bucket
	struct slow_calls *found;
};

static struct caller *caller_of(const struct frame *frame)
{
	return (struct caller *)frame->word;
}

static struct caller *caller_hold(struct caller *caller)
{
	if (caller)
		caller->references++;
	return caller;
}

static void caller_drop(struct caller *caller)
{
	while (caller && !--caller->references) {
		struct caller *parent = caller->parent;
		g_free(caller);
		caller = parent;
	}
}

// Its parent is linked only when a slow call needs it.
static void remember_frame(struct frame *frame, const struct event_details *details)
{
	uint32_t size = details && details->data ? details->size : 0;
	struct caller *caller = g_malloc(sizeof(*caller) + size);
	*caller = (struct caller){ NULL, 1, frame->function, frame->start, details ? details->callsite : 0,
				   size };
	if (size)
		memcpy(caller->arguments, details->data, size);
	frame->word = (uintptr_t)caller;
}

// `depth` is that of `frame`, and -1 for the root.
static struct caller *link_callers(struct frame *frame, int depth)
{
	if (depth < 0)
		return NULL;
	if (!frame->word)
		remember_frame(frame, NULL);
	for (struct frame *each = frame; depth > 0 && !caller_of(each)->parent; each--, depth--) {
		if (!each[-1].word)
			remember_frame(each - 1, NULL);
		caller_of(each)->parent = caller_hold(caller_of(each - 1));
	}
	return caller_hold(caller_of(frame));
}

static inline bool is_wanted(struct search *search, uint32_t function)
{
	GByteArray *matches = search->matches;
	while (G_UNLIKELY(function >= matches->len))
		g_byte_array_append(matches, &(uint8_t){ MATCH_UNKNOWN }, 1);
	if (G_UNLIKELY(matches->data[function] == MATCH_UNKNOWN))
		matches->data[function] =
			pattern_matches(search->pattern, trace_function_name(search->trace, function))
				? MATCH_YES
				: MATCH_NO;
	return matches->data[function] == MATCH_YES;
}

static int compare_slowness(const void *left, const void *right)
{
	const struct found_call *a = left, *b = right;
	if (a->duration != b->duration)
		return a->duration < b->duration ? 1 : -1;
	return (a->start > b->start) - (a->start < b->start);
}

static void keep_slowest(struct search *search)
{
	GArray *slowest = search->found->slowest;
	g_array_sort(slowest, compare_slowness);
	if (slowest->len < search->wanted)
		return;
	g_array_set_size(slowest, search->wanted);
	search->least_duration = g_array_index(slowest, struct found_call, search->wanted - 1).duration;
}

static void add_call(struct search *search, const struct walk *walk, struct event leave)
{
	struct found_call call = { .task = walk_task(walk),
				   .start = leave.frame->start,
				   .duration = leave.duration,
				   .function = leave.function,
				   .is_unfinished = leave.flags & EVENT_UNFINISHED };
	search->found->count++;
	histogram_add(&search->histogram, call.duration);
	search->examples[histogram_bucket(call.duration)] = call;
	if (call.duration < search->least_duration)
		return;
	call.caller = link_callers(leave.frame - 1, walk_depth(walk, &leave) - 1);
	if (g_array_append_val(search->found->slowest, call)->len >= 2 * search->wanted)
		keep_slowest(search);
}

// In an excerpt, a call that began before it may be the very one that it was taken for.
static bool is_timed(const struct search *search, unsigned flags)
{
	flags &= (EVENT_INHERITED | EVENT_UNCOUNTED);
	return !flags || (flags == (EVENT_INHERITED | EVENT_UNCOUNTED) && trace_is_excerpt(search->trace));
}

static void search_walk(struct search *search, struct walk *walk)
{
	for (struct event event; walk_next(walk, &event);) {
		if (event.kind == EVENT_LEAVE) {
			if (is_wanted(search, event.function) && is_timed(search, event.flags))
				add_call(search, walk, event);
			caller_drop(caller_of(event.frame));
		} else if (event.kind == EVENT_ENTER && event.details) {
			remember_frame(event.frame, event.details);
		} else if (event.kind == EVENT_SUSPEND) {
			search->found->has_fibers = true;
		}
	}
}

static void clear_call(void *call)
{
	caller_drop(((struct found_call *)call)->caller);
}

struct slow_calls *slow_calls_find(struct trace *trace, struct walk *walk, const struct pattern *function,
				   uint32_t wanted)
{
	struct slow_calls *found = g_new0(struct slow_calls, 1);
	found->slowest = g_array_new(false, false, sizeof(struct found_call));
	g_array_set_clear_func(found->slowest, clear_call);
	g_autoptr(GByteArray) matches = g_byte_array_new();
	g_autofree struct found_call *examples = g_new0(struct found_call, histogram_bucket(UINT64_MAX) + 1);
	struct search search = { trace, function, matches, wanted, .examples = examples, .found = found };

	search_walk(&search, walk);
	keep_slowest(&search);
	found->median = examples[histogram_bucket(histogram_quantile(&search.histogram, 500))];
	histogram_clear(&search.histogram);
	return found;
}

void slow_calls_destroy(struct slow_calls *calls)
{
	if (!calls)
		return;
	g_array_unref(calls->slowest);
	g_free(calls);
}
