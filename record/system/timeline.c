#include "record/system/timeline.h"

#include <string.h>

#include "trace/notice.h"

// A reader holds one block for each thread.
#define BLOCK_EVENTS 4096
#define MAX_LEVELS 64

struct thread {
	uint32_t tid;
	GArray *times;   // uint64_t
	GArray *records; // struct system_record
	GByteArray *payloads;
	uint64_t last_time;
	uint16_t cpu;
	bool is_muted;
	uint64_t open_levels;   // a bit for each
	unsigned excluded_from; // this level and deeper ones are inside a CALL_EXCLUDED

	uint32_t out_notice; // not 0 from a switch out until the switch back in
	uint32_t out_index;  // of the first record after the switch out
	struct moment out;
};

struct timeline {
	struct store *store;
	struct block_builder *builder;
	GHashTable *threads; // by tid
	uint64_t threshold;
};

static void thread_destroy(gpointer pointer)
{
	struct thread *thread = pointer;
	g_array_unref(thread->times);
	g_array_unref(thread->records);
	g_byte_array_unref(thread->payloads);
	g_free(thread);
}

struct timeline *timeline_create(struct store *store, uint64_t threshold)
{
	struct timeline *timeline = g_new(struct timeline, 1);
	*timeline = (struct timeline){ store, block_builder_create(),
				       g_hash_table_new_full(NULL, NULL, NULL, thread_destroy), threshold };
	return timeline;
}

static uint64_t *time_at(const struct thread *thread, uint32_t index)
{
	return &g_array_index(thread->times, uint64_t, index);
}

static const struct system_record *record_at(const struct thread *thread, uint32_t index)
{
	return &g_array_index(thread->records, struct system_record, index);
}

static void store_first(struct timeline *timeline, struct thread *thread, uint32_t count, uint8_t flags)
{
	if (!count)
		return;
	struct block_header header = { .type = BLOCK_SYSTEM,
				       .flags = flags,
				       .section_count = SYSTEM_SECTION_COUNT,
				       .task = thread->tid,
				       .first_time = *time_at(thread, 0),
				       .last_time = *time_at(thread, count - 1) };
	size_t payload_size = 0;
	for (uint32_t i = count; i--;) {
		*time_at(thread, i) -= *time_at(thread, i ? i - 1 : 0);
		payload_size += record_at(thread, i)->size;
	}
	const struct section sections[] = {
		[SYSTEM_RECORDS] = { thread->records->data, count * sizeof(struct system_record) },
		[SYSTEM_DELTAS] = { thread->times->data, count * sizeof(uint64_t) },
		[SYSTEM_PAYLOADS] = { thread->payloads->data, payload_size },
	};
	store_chunk(timeline->store, block_build(timeline->builder, header, sections));
	g_array_remove_range(thread->times, 0, count);
	g_array_remove_range(thread->records, 0, count);
	if (payload_size)
		g_byte_array_remove_range(thread->payloads, 0, payload_size);
	thread->out_index -= MIN(count, thread->out_index);
}

// Holds back what may yet be dropped for being short, or have a sleep put before it.
static void store_settled(struct timeline *timeline, struct thread *thread)
{
	uint32_t count = thread->records->len;
	if (thread->out_notice && count - thread->out_index < BLOCK_EVENTS)
		count = thread->out_index;
	while (count && record_at(thread, count - 1)->kind == SYSTEM_ENTER)
		count--;
	store_first(timeline, thread, count, 0);
}

// Also keeps the moment from running backwards.
static struct thread *thread_at(struct timeline *timeline, struct moment *moment)
{
	struct thread *thread = g_hash_table_lookup(timeline->threads, GUINT_TO_POINTER(moment->tid));
	if (!thread) {
		thread = g_new(struct thread, 1);
		*thread = (struct thread){ .tid = moment->tid,
					   .excluded_from = MAX_LEVELS,
					   .times = g_array_new(false, false, sizeof(uint64_t)),
					   .records = g_array_new(false, false, sizeof(struct system_record)),
					   .payloads = g_byte_array_new() };
		g_hash_table_insert(timeline->threads, GUINT_TO_POINTER(moment->tid), thread);
	}
	if (thread->records->len >= BLOCK_EVENTS)
		store_settled(timeline, thread);
	thread->last_time = moment->time = MAX(moment->time, thread->last_time);
	thread->cpu = moment->cpu;
	return thread;
}

static void append(struct thread *thread, uint64_t time, struct system_record record, const void *payload)
{
	record.cpu = thread->cpu;
	g_array_append_val(thread->times, time);
	g_array_append_val(thread->records, record);
	g_byte_array_append(thread->payloads, payload, record.size);
}

void timeline_notice(struct timeline *timeline, struct moment moment, uint32_t notice, const void *fields,
		     uint16_t size)
{
	struct thread *thread = thread_at(timeline, &moment);
	if (!thread->is_muted || notice < NOTICE_FIRST_USER)
		append(thread, moment.time, (struct system_record){ .value = notice, .size = size }, fields);
}

void timeline_switch_out(struct timeline *timeline, struct moment moment, bool is_preempted)
{
	struct thread *thread = thread_at(timeline, &moment);
	thread->out_notice = is_preempted ? NOTICE_PREEMPTED : NOTICE_SCHED_OUT;
	thread->out_index = thread->records->len;
	thread->out = moment;
}

// The scheduler's own functions run between the two switch records. The sleep is the longest gap there.
void timeline_switch_in(struct timeline *timeline, struct moment moment)
{
	struct thread *thread = thread_at(timeline, &moment);
	const struct system_record pair[] = { { .value = thread->out_notice, .cpu = thread->out.cpu },
					      { .value = NOTICE_SCHED_IN, .cpu = moment.cpu } };
	uint64_t longest[2] = { 0, 0 }, from = thread->out.time;
	uint32_t place = thread->out_index;
	for (uint32_t i = place; thread->out_notice && i <= thread->records->len; i++) {
		uint64_t to = i < thread->records->len ? *time_at(thread, i) : moment.time;
		if (to - from >= longest[1] - longest[0]) {
			memcpy(longest, (uint64_t[]){ from, to }, sizeof(longest));
			place = i;
		}
		from = to;
	}
	if (thread->out_notice && longest[1] - longest[0] >= timeline->threshold) {
		g_array_insert_vals(thread->times, place, longest, 2);
		g_array_insert_vals(thread->records, place, pair, 2);
	} else if (!thread->out_notice || thread->out.cpu != moment.cpu) {
		append(thread, moment.time, pair[1], NULL); // it still tells the processor
	}
	thread->out_notice = 0;
}

// Takes back the last entry, and the notices inside it, if that call turns out too short.
static bool drop_short_call(const struct timeline *timeline, struct thread *thread, uint64_t time)
{
	uint32_t index = thread->records->len, payload_size = 0;
	while (index-- && time - *time_at(thread, index) < timeline->threshold) {
		const struct system_record *record = record_at(thread, index);
		payload_size += record->size;
		if (record->kind == SYSTEM_LEAVE)
			break;
		if (record->kind != SYSTEM_ENTER)
			continue;
		g_array_set_size(thread->times, index);
		g_array_set_size(thread->records, index);
		g_byte_array_set_size(thread->payloads, thread->payloads->len - payload_size);
		thread->out_index = MIN(thread->out_index, index);
		return true;
	}
	return false;
}

static void leave_down_to(const struct timeline *timeline, struct thread *thread, uint64_t time,
			  unsigned level, const void *result, uint16_t size)
{
	if (level < thread->excluded_from)
		thread->excluded_from = MAX_LEVELS;
	while (thread->open_levels >> level) {
		unsigned deepest = g_bit_storage(thread->open_levels) - 1;
		thread->open_levels ^= 1ULL << deepest;
		if (!drop_short_call(timeline, thread, time))
			append(thread, time,
			       (struct system_record){ .size = deepest == level ? size : 0,
						       .kind = SYSTEM_LEAVE },
			       result);
	}
}

void timeline_enter(struct timeline *timeline, struct moment moment, unsigned level, uint32_t function,
		    const void *arguments, uint16_t size)
{
	struct thread *thread = thread_at(timeline, &moment);
	if (level >= MAX_LEVELS || thread->is_muted)
		return;
	leave_down_to(timeline, thread, moment.time, level, NULL, 0);
	if (level >= thread->excluded_from || ((function & CALL_NEEDS_CALLER) && !thread->open_levels))
		return;
	if (function & CALL_EXCLUDED) {
		thread->excluded_from = level + 1;
		return;
	}
	thread->open_levels |= 1ULL << level;
	append(thread, moment.time,
	       (struct system_record){
		       .value = function & ~CALL_NEEDS_CALLER, .size = size, .kind = SYSTEM_ENTER },
	       arguments);
}

void timeline_leave(struct timeline *timeline, struct moment moment, unsigned level, const void *result,
		    uint16_t size)
{
	struct thread *thread = thread_at(timeline, &moment);
	if (level < MAX_LEVELS)
		leave_down_to(timeline, thread, moment.time, level, result, size);
}

void timeline_mute(struct timeline *timeline, struct moment moment, bool is_muted)
{
	thread_at(timeline, &moment)->is_muted = is_muted;
}

void timeline_end_thread(struct timeline *timeline, uint32_t tid)
{
	struct thread *thread = g_hash_table_lookup(timeline->threads, GUINT_TO_POINTER(tid));
	if (thread)
		store_first(timeline, thread, thread->records->len, BLOCK_ENDS_THREAD);
	g_hash_table_remove(timeline->threads, GUINT_TO_POINTER(tid));
}

void timeline_flush(struct timeline *timeline, uint32_t tid)
{
	struct thread *thread = g_hash_table_lookup(timeline->threads, GUINT_TO_POINTER(tid));
	if (thread)
		store_settled(timeline, thread);
}

void timeline_destroy(struct timeline *timeline)
{
	if (!timeline)
		return;
	GHashTableIter threads;
	g_hash_table_iter_init(&threads, timeline->threads);
	for (gpointer thread; g_hash_table_iter_next(&threads, NULL, &thread);)
		store_first(timeline, thread, ((struct thread *)thread)->records->len, 0);
	g_hash_table_unref(timeline->threads);
	block_builder_destroy(timeline->builder);
	g_free(timeline);
}
