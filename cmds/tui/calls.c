#include "cmds/tui/calls.h"

#include "cmds/timeline/annotations.h"
#include "cmds/timeline/slices.h"
#include "trace/range.h"

#define MAX_CHILDREN 1024
#define GROUP_FACTOR 16
#define SMALL_CALL 20000   // one with fewer calls inside is read whole
#define LARGE_CALL 1000000 // one with more is not worth reading twice

struct call_reader {
	const struct options *options;
	struct trace *trace;
	GPtrArray *memory;
};

// What a call or event carries, raw, until it turns out to be wanted. The bytes follow.
struct held {
	uint32_t index; // of the call in its level
	uint32_t size;
	enum annotation kind; // ANNOTATION_COUNT: an event's text
};

// The calls at one depth, below the one that is open above them.
struct level {
	struct call *calls;
	uint32_t count, capacity;
	uint64_t group_size; // 1 until there are too many
	uint64_t total;      // with all that is below them
	GByteArray *held;

	uint64_t open_start;
	uint32_t open_earlier_ends;
	uint64_t last_end;
	uint32_t ends; // at that time
};

struct loading {
	struct call_reader *reader;
	struct walk *walk;
	const struct call *wanted;
	uint64_t target;
	bool keeps_all;

	struct level *levels; // by depth
	uint32_t depth, level_count;
	bool has_begun;
	int has_ended;
	uint64_t members_left;
};

struct call_reader *call_reader_create(const struct options *options, struct trace *trace)
{
	struct call_reader *reader = g_new(struct call_reader, 1);
	*reader = (struct call_reader){ options, trace, g_ptr_array_new_with_free_func(g_free) };
	return reader;
}

void call_reader_destroy(struct call_reader *reader)
{
	if (!reader)
		return;
	g_ptr_array_unref(reader->memory);
	g_free(reader);
}

static void *keep(struct call_reader *reader, void *memory)
{
	g_ptr_array_add(reader->memory, memory);
	return memory;
}

// The user's filter, narrowed to a time and perhaps a thread.
struct narrowed {
	struct filter_options filter;
	GPtrArray *tids;
	char *range;
	struct walk *walk;
};

static void narrowed_clear(struct narrowed *narrowed)
{
	walk_destroy(narrowed->walk);
	g_clear_pointer(&narrowed->tids, g_ptr_array_unref);
	g_free(narrowed->range);
}

#define scoped_narrowed __attribute__((cleanup(narrowed_clear))) struct narrowed

// Leaves the walk NULL if no time is left.
static struct error *narrow(const struct call_reader *reader, const struct trace_task *thread, uint64_t from,
			    uint64_t to, struct narrowed *narrowed)
{
	struct time_range range;
	narrowed->filter = reader->options->filter;
	struct error *err = range_parse(narrowed->filter.range, trace_start_time(reader->trace), &range);
	from = MAX(from, range.from);
	to = MIN(to, range.to);
	if (err || from > to)
		return err;
	char text[2 * PUT_MAX], *end = put_literal(put_timestamp(text, from, 1), "~");
	end = to == UINT64_MAX ? end : put_timestamp(end, to, 1);
	if (from || to != UINT64_MAX)
		narrowed->filter.range = narrowed->range = g_strndup(text, end - text);
	if (thread) {
		narrowed->filter.tids = narrowed->tids = g_ptr_array_new_with_free_func(g_free);
		g_ptr_array_add(narrowed->tids, g_strdup_printf("%u", thread->tid));
	}
	return walk_create(reader->trace, &narrowed->filter, WALK_QUIET, &narrowed->walk);
}

static void hold(struct level *level, enum annotation kind, const void *bytes, size_t size)
{
	if (level->group_size > 1)
		return;
	if (!level->held)
		level->held = g_byte_array_new();
	struct held held = { level->count, size, kind };
	g_byte_array_append(g_byte_array_append(level->held, (const void *)&held, sizeof(held)), bytes, size);
}

static void attach_text(struct loading *loading, struct call *call, struct held held, const uint8_t *bytes)
{
	bool is_retval = held.kind == ANNOTATION_RETVAL;
	struct event event = { .kind = is_retval ? EVENT_LEAVE : EVENT_ENTER,
			       .function = call->function,
			       .time = is_retval ? call->end : call->start,
			       .details = &(struct event_details){ .data = bytes, .size = held.size } };
	g_autofree char *text =
		held.kind == ANNOTATION_COUNT
			? g_strndup((const char *)bytes, held.size)
			: annotation_text(loading->reader->options, loading->walk, event, held.kind);
	if (text)
		call->text = keep(loading->reader,
				  is_retval ? g_strconcat(call->text ? call->text : "()", " = ", text, NULL)
					    : g_steal_pointer(&text));
}

static void give_children(struct loading *loading, const struct level *level, struct call *parent)
{
	parent->child_count = level->count;
	parent->children = keep(loading->reader, g_memdup2(level->calls, level->count * sizeof(struct call)));
	for (size_t at = 0; level->group_size == 1 && level->held && at < level->held->len;) {
		struct held held;
		memcpy(&held, level->held->data + at, sizeof(held));
		attach_text(loading, &parent->children[held.index], held,
			    level->held->data + at + sizeof(held));
		at += sizeof(held) + held.size;
	}
}

static inline void join(struct call *group, const struct call *call)
{
	group->kind = CALL_GROUP;
	group->children = NULL;
	group->end = call->end;
	group->members += call->members;
	group->inner += call->inner;
	group->function = call->longest > group->longest ? call->function : group->function;
	group->longest = MAX(group->longest, call->longest);
}

static void make_room(struct level *level)
{
	if (level->capacity < MAX_CHILDREN) {
		level->capacity = MAX(2 * level->capacity, 1);
		level->calls = g_renew(struct call, level->calls, level->capacity);
		return;
	}
	for (uint32_t i = 0; i < MAX_CHILDREN; i++) {
		if (i % GROUP_FACTOR)
			join(&level->calls[i / GROUP_FACTOR], &level->calls[i]);
		else
			level->calls[i / GROUP_FACTOR] = level->calls[i];
	}
	level->count /= GROUP_FACTOR;
	level->group_size *= GROUP_FACTOR;
}

static inline void add_call(struct level *level, const struct call *call)
{
	level->total += 1 + call->inner;
	if (level->group_size > 1 && level->calls[level->count - 1].members < level->group_size) {
		join(&level->calls[level->count - 1], call);
		return;
	}
	if (G_UNLIKELY(level->count == level->capacity))
		make_room(level);
	level->calls[level->count++] = *call;
	// Its values were not held, so it has to be read again.
	if (level->group_size > 1)
		join(&level->calls[level->count - 1], &(struct call){ .end = call->end });
}

static void add_levels(struct loading *loading)
{
	uint32_t count = 2 * loading->level_count + 2;
	loading->levels = g_renew(struct level, loading->levels, count);
	while (loading->level_count < count)
		loading->levels[loading->level_count++] = (struct level){ .group_size = 1 };
}

static inline void on_begin(void *context, uint32_t function G_GNUC_UNUSED, uint64_t time,
			    const struct event *event)
{
	struct loading *loading = context;
	if (G_UNLIKELY(loading->depth + 1 >= loading->level_count))
		add_levels(loading);
	struct level *level = &loading->levels[loading->depth++], *below = level + 1;
	level->open_start = time;
	level->open_earlier_ends = level->last_end == time ? level->ends : 0;
	below->count = below->total = 0;
	below->group_size = 1;
	if (below->held)
		below->held->len = 0;

	const struct call *wanted = loading->wanted;
	if (G_UNLIKELY(!loading->has_begun))
		loading->has_begun =
			loading->depth == wanted->depth + 1 &&
			(time > wanted->start || level->open_earlier_ends >= wanted->earlier_ends);
	if (G_UNLIKELY(event && event->details && event->details->data) && loading->has_begun)
		hold(level, ANNOTATION_ARGUMENTS, event->details->data, event->details->size);
}

static inline bool deserves_children(const struct loading *loading, const struct call *call)
{
	return loading->keeps_all || call->inner >= LARGE_CALL ||
	       (call->start <= loading->target && loading->target <= call->end) ||
	       (loading->wanted->kind == CALL_FUNCTION && call->depth == loading->wanted->depth);
}

static inline void end_call(struct loading *loading, enum call_kind kind, uint32_t function, uint64_t time,
			    const struct event *event)
{
	if (G_UNLIKELY(!loading->depth))
		return;
	struct level *level = &loading->levels[--loading->depth];
	// A walk that starts in the middle does not report the time off the CPU that it is in.
	if (!function_is_off_cpu(function)) {
		level->ends = level->last_end == time ? level->ends + 1 : 1;
		level->last_end = time;
	}
	if (G_UNLIKELY(!loading->has_begun))
		return;
	if (G_UNLIKELY(loading->depth < loading->wanted->depth)) {
		loading->has_ended = true;
		return;
	}
	time = MAX(time, level->open_start);
	struct call call = { .start = level->open_start,
			     .end = time,
			     .longest = time - level->open_start,
			     .members = 1,
			     .inner = level[1].total,
			     .function = function,
			     .depth = loading->depth,
			     .earlier_ends = level->open_earlier_ends,
			     .kind = kind,
			     .is_unfinished = event && event->flags & EVENT_UNFINISHED };
	if (G_UNLIKELY(event && event->details && event->details->data))
		hold(level, ANNOTATION_RETVAL, event->details->data, event->details->size);
	if (G_UNLIKELY(deserves_children(loading, &call)) && call.inner && level->group_size == 1)
		give_children(loading, level + 1, &call);
	add_call(level, &call);
	if (loading->depth == loading->wanted->depth && !--loading->members_left)
		loading->has_ended = true;
}

static inline void on_end(void *context, uint32_t function, uint64_t time, const struct event *event)
{
	const struct loading *loading = context;
	// One fiber switch ends several calls, and the wanted ones may be over before the last of them.
	if (event || !loading->has_ended)
		end_call(context, CALL_FUNCTION, function, time, event);
}

static void on_instant(void *context, const char *name, const char *fields, uint64_t time)
{
	struct loading *loading = context;
	on_begin(loading, FUNCTION_UNKNOWN, time, NULL);
	g_autofree char *text = *fields ? g_strdup_printf("%s (%s)", name, fields) : g_strdup(name);
	if (loading->has_begun)
		hold(&loading->levels[loading->depth - 1], ANNOTATION_COUNT, text, strlen(text));
	end_call(loading, CALL_EVENT, FUNCTION_UNKNOWN, time, NULL);
}

struct error *call_reader_load(struct call_reader *reader, const struct trace_task *thread, struct call *call,
			       uint64_t target)
{
	static const struct slice_handlers handlers = { on_begin, on_end, on_instant };
	scoped_narrowed narrowed = { 0 };
	struct error *err = narrow(reader, thread, call->start, UINT64_MAX, &narrowed);
	if (err || !narrowed.walk)
		return err;
	struct loading loading = {
		.reader = reader,
		.walk = narrowed.walk,
		.wanted = call,
		.target = target,
		.keeps_all = call->inner < SMALL_CALL,
		.members_left = call->members,
	};
	slices_read(loading.walk, &loading.has_ended, &handlers, &loading);

	const struct level *level = loading.has_begun ? &loading.levels[call->depth] : NULL;
	if (level && level->count && call->kind == CALL_FUNCTION) {
		call->children = level->calls->children;
		call->child_count = level->calls->child_count;
	} else if (level && level->count) {
		give_children(&loading, level, call);
	}
	for (uint32_t i = 0; i < loading.level_count; i++) {
		g_free(loading.levels[i].calls);
		g_clear_pointer(&loading.levels[i].held, g_byte_array_unref);
	}
	g_free(loading.levels);
	return NULL;
}

// `verdicts` has a byte for each function: 0 until it is known, then 1 + whether it matches.
static inline bool function_matches(const struct call_reader *reader, const struct call_query *query,
				    GArray *verdicts, uint32_t function)
{
	if (G_UNLIKELY(function >= verdicts->len))
		g_array_set_size(verdicts, function + 1);
	char *verdict = &verdicts->data[function];
	if (G_UNLIKELY(!*verdict))
		*verdict = 1 + query->matches(trace_function_name(reader->trace, function), query->context);
	return *verdict > 1;
}

struct error *call_reader_find(struct call_reader *reader, const struct call_query *query, GArray *hits)
{
	scoped_narrowed narrowed = { 0 };
	struct error *err = narrow(reader, NULL, query->from, query->to, &narrowed);
	if (err || !narrowed.walk)
		return err;
	g_autoptr(GArray) verdicts = g_array_new(FALSE, TRUE, 1);
	struct event event;
	while (!(query->choice == FIRST_CALL && hits->len) && walk_next(narrowed.walk, &event)) {
		// The calls that were open already only seem to begin where the walk does.
		if (event.kind != EVENT_ENTER || (event.flags & EVENT_INHERITED && query->from < query->to) ||
		    !function_matches(reader, query, verdicts, event.function))
			continue;
		struct call_hit hit = { walk_task(narrowed.walk), event.time,
					trace_function_name(reader->trace, event.function) };
		g_array_append_val(query->choice == LAST_CALL ? g_array_set_size(hits, 0) : hits, hit);
	}
	return NULL;
}
