#include "trace/profile/profile.h"

#include "trace/id_table.h"
#include "trace/profile/meter.h"

// To tell a recursive call, each function counts its open calls. The count belongs to one task at a
// time; those of other tasks wait in `parked`.
struct slot {
	struct call_stats stats;
	uint32_t open_calls;
	uint32_t task;
	uint64_t padding; // to a power of two, for quick indexing
};

struct profiler {
	struct trace *trace;
	struct meter meter;
	struct slot *slots; // by function id
	uint32_t slot_count;
	GHashTable *parked; // task and function -> open calls
};

struct profiler *profiler_create(struct trace *trace, unsigned flags)
{
	struct profiler *profiler = g_new(struct profiler, 1);
	*profiler = (struct profiler){
		.trace = trace,
		.meter = meter_for(trace, flags),
		.slots = g_new0(struct slot, trace_function_count(trace)),
		.slot_count = trace_function_count(trace),
		.parked = g_hash_table_new(NULL, NULL),
	};
	return profiler;
}

void profiler_destroy(struct profiler *profiler)
{
	if (!profiler)
		return;
	for (uint32_t i = 0; i < profiler->slot_count; i++) {
		if (profiler->slots[i].stats.spread)
			stats_clear(&profiler->slots[i].stats);
	}
	g_free(profiler->slots);
	g_hash_table_unref(profiler->parked);
	g_free(profiler);
}

// The hash of a pointer is its low half, so the task has to show there as well.
static void *parking_key(uint32_t task, uint32_t function)
{
	return GSIZE_TO_POINTER((uint64_t)task << 32 | (function ^ (task * 0x9e3779b1U)));
}

static struct slot *claim_slot(struct profiler *profiler, uint32_t function, uint32_t task)
{
	id_table_reach(profiler->slots, profiler->slot_count, function);
	struct slot *slot = &profiler->slots[function];
	if (slot->open_calls)
		g_hash_table_insert(profiler->parked, parking_key(slot->task, function),
				    GUINT_TO_POINTER(slot->open_calls));
	void *open_calls = NULL;
	if (g_hash_table_size(profiler->parked))
		g_hash_table_steal_extended(profiler->parked, parking_key(task, function), NULL, &open_calls);
	slot->open_calls = GPOINTER_TO_UINT(open_calls);
	slot->task = task;
	return slot;
}

// What every event needs, in a local variable so that it can stay in registers.
struct reader {
	struct profiler *profiler;
	struct meter meter;
	struct slot *slots;
	uint32_t slot_count;
	uint32_t task;
};

BURST_INLINE struct slot *slot_of(struct reader *reader, uint32_t function)
{
	if (G_LIKELY(function < reader->slot_count && reader->slots[function].task == reader->task))
		return &reader->slots[function];
	struct slot *slot = claim_slot(reader->profiler, function, reader->task);
	reader->slots = reader->profiler->slots;
	reader->slot_count = reader->profiler->slot_count;
	return slot;
}

BURST_INLINE void on_enter(void *reader, struct event *event)
{
	slot_of(reader, event->function)->open_calls++;
}

BURST_INLINE void on_leave(void *context, struct event *event)
{
	struct reader *reader = context;
	struct slot *slot = slot_of(reader, event->function);
	int64_t total = meter_add(&reader->meter, event, &slot->stats);
	if (--slot->open_calls)
		slot->stats.nested += total;
	if (G_UNLIKELY(reader->meter.flags & STATS_CPUS) && slot->stats.spread)
		cpu_list_add_stays(stats_cpus(&slot->stats),
				   trace_task(reader->profiler->trace, reader->task), event->frame->start,
				   event->time);
}

BURST_INLINE bool read_events(struct profiler *profiler, struct meter meter, struct walk *walk)
{
	struct reader reader = { profiler, meter, profiler->slots, profiler->slot_count, 0 };
	struct event event;
	while (walk_next(walk, &event)) {
		if (event.kind == EVENT_IDLE)
			return true;
		reader.task = walk_task(walk)->id;
		if (event.kind == EVENT_ENTER) {
			on_enter(&reader, &event);
		} else if (event.kind == EVENT_LEAVE) {
			on_leave(&reader, &event);
		} else if (event.kind == EVENT_COUNT) {
			slot_of(&reader, event.function)->stats.counted += event.details->count;
		} else if (event.kind == EVENT_SUSPEND || event.kind == EVENT_RESUME) {
			for (uint64_t i = 0; i < event.details->count; i++)
				slot_of(&reader, (event.frame - i)->function)->open_calls +=
					event.kind == EVENT_RESUME ? 1 : -1;
		}
		walk_burst(walk, on_enter, on_leave, &reader);
	}
	return false;
}

// The usual case gets a loop of its own, with no test of the flags.
bool profiler_read(struct profiler *profiler, struct walk *walk)
{
	return profiler->meter.flags ? read_events(profiler, profiler->meter, walk)
				     : read_events(profiler, (struct meter){ 0 }, walk);
}

struct profile *profiler_take(struct profiler *profiler)
{
	struct profile *profile = g_new0(struct profile, 1);
	profile->rows = g_new(struct profile_row, profiler->slot_count);
	// By name, from 1. Each function can bring a new name.
	g_autofree uint32_t *row_numbers = g_new0(uint32_t, name_limit() + profiler->slot_count);
	for (uint32_t function = 0; function < profiler->slot_count; function++) {
		struct call_stats *stats = &profiler->slots[function].stats;
		if (!stats->calls && !stats->counted && !stats->total)
			continue;
		profile_totals_add(&profile->totals, function, stats);
		uint32_t name = trace_function_name_id(profiler->trace, function);
		if (row_numbers[name]) {
			stats_merge(&profile->rows[row_numbers[name] - 1].stats, stats);
			stats_clear(stats);
		} else {
			profile->rows[profile->count] = (struct profile_row){ name, function, *stats };
			row_numbers[name] = ++profile->count;
			*stats = (struct call_stats){ 0 };
		}
	}
	return profile;
}

struct error *profile_collect(struct trace *trace, const struct filter_options *filter, unsigned flags,
			      struct profile **ret)
{
	scoped(walk) walk = NULL;
	struct error *err =
		walk_create(trace, filter, WALK_ANY_TASK_ORDER | WALK_NO_VALUES | WALK_PROGRESS, &walk);
	if (err)
		return err;
	scoped(profiler) profiler = profiler_create(trace, flags);
	profiler_read(profiler, walk);
	*ret = profiler_take(profiler);
	return NULL;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	for (size_t i = 0; i < profile->count; i++)
		stats_clear(&profile->rows[i].stats);
	g_free(profile->rows);
	g_free(profile);
}
