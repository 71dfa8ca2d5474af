#include "record/drain.h"

#include <string.h>
#include <sys/mman.h>

#include "record/process.h"

// A ring is emptied once this share of it is full. Its thread rings the doorbell at each quarter.
#define FULL_SHARE 8
// A freed ring gives its pages back if it has used more than this.
#define KEPT_WORDS 8192

struct source {
	struct ring *ring; // NULL while the slot is not in use
	struct stream *stream;
	struct clock_pair drained_at;
	uint32_t pid;
	uint32_t size, tail, head;
	bool is_large;
	bool has_ended, is_end_expected;
	bool is_active; // since its name was last looked up
};

struct drain {
	struct segment *segment;
	struct stream_settings *settings;
	GArray *sources; // by slot
	GPtrArray *due;
	struct clock_pair now;
	uint64_t next_sweep;
	bool takes_counts;
	void (*on_crash)(void *context, uint32_t pid);
	void *on_crash_context;

	struct packer **packers; // the first is this thread's
	unsigned packer_count;
	GThreadPool *helpers;
	GAsyncQueue *done;
	gint next_due;
};

static void empty_ring(struct drain *drain, struct source *source, struct packer *packer)
{
	struct ring *ring = source->ring;
	struct clock_line line = clock_line_between(source->drained_at, drain->now);
	uint32_t size = source->size, tail = source->tail, head = source->head;
	bool is_sound = head <= size;
	if (is_sound && head < tail) {
		uint32_t end = __atomic_load_n(&ring->end, __ATOMIC_RELAXED);
		is_sound = end >= tail && end <= size &&
			   stream_add(source->stream, packer, ring->words + tail, end - tail, &line);
		tail = 0;
	}
	if (!is_sound || !stream_add(source->stream, packer, ring->words + tail, head - tail, &line))
		segment_count_loss(drain->segment, LOSS_DAMAGE);

	source->is_active |= head != source->tail;
	source->tail = MIN(head, size);
	source->is_large |= head > KEPT_WORDS;
	source->drained_at = drain->now;
	if (drain->takes_counts || (drain->settings->throttle && source->has_ended))
		stream_add_counts(source->stream, packer, ring->counters);
	// The thread may go on while the chunk is compressed.
	__atomic_store_n(&ring->tail, source->tail, __ATOMIC_SEQ_CST);
	if (__atomic_exchange_n(&ring->is_waiting, false, __ATOMIC_SEQ_CST))
		wake_waiters(&ring->tail);
	packer_switch(packer, NULL);
}

static void empty_due_rings(struct drain *drain, struct packer *packer)
{
	packer_plan_for(packer, MAX(drain->sources->len, 1));
	for (guint next; (next = g_atomic_int_add(&drain->next_due, 1)) < drain->due->len;)
		empty_ring(drain, drain->due->pdata[next], packer);
}

static void help(gpointer packer, gpointer context)
{
	struct drain *drain = context;
	empty_due_rings(drain, packer);
	g_async_queue_push(drain->done, packer);
}

struct drain *drain_create(struct segment *segment, struct stream_settings *settings, unsigned thread_count)
{
	struct drain *drain = g_new(struct drain, 1);
	*drain = (struct drain){ .segment = segment,
				 .settings = settings,
				 .sources = g_array_new(false, true, sizeof(struct source)),
				 .due = g_ptr_array_new(),
				 .now = clock_read(&segment->settings),
				 .next_sweep = clock_monotonic_ns() + DRAIN_INTERVAL_NS,
				 .packers = g_new0(struct packer *, thread_count),
				 .packer_count = thread_count,
				 .done = g_async_queue_new() };
	drain->packers[0] = packer_create(settings->store);
	return drain;
}

static void empty_in_parallel(struct drain *drain)
{
	unsigned count = MIN(drain->packer_count, drain->due->len);
	drain->next_due = 0;
	if (count > 1 && !drain->helpers)
		drain->helpers = g_thread_pool_new(help, drain, drain->packer_count - 1, true, NULL);
	// ulimit -u may have left it without threads.
	if (!drain->helpers || !g_thread_pool_get_num_threads(drain->helpers))
		count = 1;
	for (unsigned i = 1; i < count; i++) {
		if (!drain->packers[i])
			drain->packers[i] = packer_create(drain->settings->store);
		g_thread_pool_push(drain->helpers, drain->packers[i], NULL);
	}
	empty_due_rings(drain, drain->packers[0]);
	for (unsigned i = 1; i < count; i++)
		g_async_queue_pop(drain->done);
}

static void find_new_rings(struct drain *drain)
{
	struct session *session = drain->segment->session;
	uint32_t count = MIN(__atomic_load_n(&session->ring_count, __ATOMIC_ACQUIRE), MAX_RINGS);
	g_array_set_size(drain->sources, MAX(count, drain->sources->len));
	for (uint32_t i = 0; i < count; i++) {
		struct source *source = &g_array_index(drain->sources, struct source, i);
		const struct ring_slot *slot = &session->rings[i];
		if (source->ring || __atomic_load_n(&slot->state, __ATOMIC_ACQUIRE) != SLOT_READY)
			continue;
		struct ring *ring =
			segment_at(drain->segment, slot->offset, segment_ring_size(drain->segment, i));
		if (ring)
			*source = (struct source){ .ring = ring,
						   .stream = stream_create(drain->settings),
						   .drained_at = drain->now,
						   .size = ring_words_of(&drain->segment->settings, i),
						   .pid = slot->pid };
	}
}

static void free_ring(struct drain *drain, uint32_t index)
{
	struct source *source = &g_array_index(drain->sources, struct source, index);
	stream_destroy(source->stream, drain->packers[0]);
	if (source->is_large)
		madvise(source->ring, segment_ring_size(drain->segment, index), MADV_REMOVE);
	const struct throttle *throttle = drain->settings->throttle;
	memset(source->ring, 0,
	       offsetof(struct ring, counters) +
		       (throttle ? throttle_functions(throttle)->len : 0) * sizeof(uint64_t));
	*source = (struct source){ 0 };
	__atomic_store_n(&drain->segment->session->rings[index].state, SLOT_FREE, __ATOMIC_RELEASE);
}

static void empty_rings(struct drain *drain, bool only_if_full)
{
	struct source *sources = (void *)drain->sources->data;
	g_ptr_array_set_size(drain->due, 0);
	drain->takes_counts = drain->settings->throttle && !only_if_full;
	for (guint i = 0; i < drain->sources->len; i++) {
		struct source *source = &sources[i];
		if (!source->ring)
			continue;
		source->head = state_head(__atomic_load_n(&source->ring->state, __ATOMIC_ACQUIRE));
		bool has_counts = drain->settings->throttle && (drain->takes_counts || source->has_ended);
		if (!has_counts && source->head == source->tail)
			source->drained_at = drain->now;
		else if (has_counts || !only_if_full ||
			 source->head - source->tail >= source->size / FULL_SHARE || source->has_ended ||
			 source->ring->is_waiting)
			g_ptr_array_add(drain->due, source);
	}
	drain->now = clock_read(&drain->segment->settings);
	empty_in_parallel(drain);
	for (guint i = 0; i < drain->sources->len; i++)
		if (sources[i].has_ended)
			free_ring(drain, i);
}

void drain_watch_crashes(struct drain *drain, void (*on_crash)(void *context, uint32_t pid), void *context)
{
	drain->on_crash = on_crash;
	drain->on_crash_context = context;
}

bool drain_expect_end(struct drain *drain, uint32_t pid, bool is_expected)
{
	bool was_expected = false;
	find_new_rings(drain);
	for (guint i = 0; i < drain->sources->len; i++) {
		struct source *source = &g_array_index(drain->sources, struct source, i);
		if (source->ring && source->pid == pid) {
			was_expected |= source->is_end_expected;
			source->is_end_expected = is_expected;
		}
	}
	return was_expected;
}

static void sweep(struct drain *drain)
{
	uint32_t last_pid = 0;
	bool last_has_ended = false;
	for (guint i = 0; i < drain->sources->len; i++) {
		struct source *source = &g_array_index(drain->sources, struct source, i);
		if (!source->ring)
			continue;
		if (source->pid != last_pid)
			last_has_ended = process_has_ended(last_pid = source->pid, false);
		source->has_ended = last_has_ended;
		if (source->is_active && !source->has_ended)
			stream_refresh_name(source->stream, source->pid);
		source->is_active = false;
		if (drain->on_crash && last_has_ended && !source->is_end_expected &&
		    !drain_expect_end(drain, last_pid, true))
			drain->on_crash(drain->on_crash_context, last_pid);
	}
}

void drain_poll(struct drain *drain)
{
	find_new_rings(drain);
	uint64_t now = clock_monotonic_ns();
	bool is_sweep = now >= drain->next_sweep;
	if (is_sweep) {
		drain->next_sweep = now + DRAIN_INTERVAL_NS;
		sweep(drain);
	}
	empty_rings(drain, !is_sweep);
	if (drain->settings->throttle)
		throttle_publish(drain->settings->throttle);
}

void drain_all(struct drain *drain)
{
	find_new_rings(drain);
	empty_rings(drain, false);
}

void drain_list_processes(const struct drain *drain, GArray *pids)
{
	for (guint i = 0; i < drain->sources->len; i++) {
		const struct source *source = &g_array_index(drain->sources, struct source, i);
		if (source->ring)
			g_array_append_val(pids, source->pid);
	}
}

void drain_release_process(struct drain *drain, uint32_t pid)
{
	find_new_rings(drain);
	bool has_any = false;
	for (guint i = 0; pid && i < drain->sources->len; i++) {
		struct source *source = &g_array_index(drain->sources, struct source, i);
		source->has_ended = source->ring && source->pid == pid;
		has_any |= source->has_ended;
	}
	if (has_any)
		empty_rings(drain, true);
}

void drain_destroy(struct drain *drain)
{
	if (!drain)
		return;
	drain_all(drain);
	for (guint i = 0; i < drain->sources->len; i++) {
		struct source *source = &g_array_index(drain->sources, struct source, i);
		if (source->ring)
			stream_destroy(source->stream, drain->packers[0]);
	}
	if (drain->helpers)
		g_thread_pool_free(drain->helpers, false, true);
	for (unsigned i = 0; i < drain->packer_count; i++)
		packer_destroy(drain->packers[i]);
	g_free(drain->packers);
	g_async_queue_unref(drain->done);
	g_ptr_array_unref(drain->due);
	g_array_unref(drain->sources);
	g_free(drain);
}
