#include "trace/legacy/legacy.h"
#include "trace/native/native.h"
#include "trace/side_events.h"
#include "trace/walker.h"
#include "utils/progress.h"

#define FIRST_CAPACITY 16
#define BATCHES_PER_PROGRESS 512

static const struct step end_step = { .kind = STEP_END };

// On equal times the lower tid goes first, and an earlier task of one thread before a later one.
static bool comes_before(uint64_t time, const struct lane *lane, const struct lane *other)
{
	if (time != other->next_time)
		return time < other->next_time;
	const struct trace_task *a = &lane->task->public, *b = &other->task->public;
	return a->tid != b->tid ? a->tid < b->tid : a->id < b->id;
}

static void push_waiting(struct walker *walker, struct lane *lane)
{
	g_ptr_array_add(walker->waiting, lane);
	struct lane **heap = (struct lane **)walker->waiting->pdata;
	size_t at = walker->waiting->len - 1;
	for (; at && comes_before(lane->next_time, lane, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = lane;
}

// Takes the earliest lane out of the heap, and puts `lane` in.
static struct lane *exchange_waiting(struct walker *walker, struct lane *lane)
{
	struct lane **heap = (struct lane **)walker->waiting->pdata, *earliest = heap[0];
	size_t count = walker->waiting->len, at = 0;
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count &&
		    comes_before(heap[child + 1]->next_time, heap[child + 1], heap[child]))
			child++;
		if (comes_before(lane->next_time, lane, heap[child]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = lane;
	return earliest;
}

static struct lane *pop_waiting(struct walker *walker)
{
	struct lane *last = g_ptr_array_remove_index_fast(walker->waiting, walker->waiting->len - 1);
	return walker->waiting->len ? exchange_waiting(walker, last) : last;
}

static const struct lane *rival(const struct walker *walker)
{
	return walker->is_in_time_order && walker->waiting->len ? walker->waiting->pdata[0] : NULL;
}

struct source *lanes_open_source(struct walker *walker, struct task *task)
{
	struct reading *reading = &walker->reading;
	struct source *source = reading->trace->legacy ? legacy_source_create(reading, task)
						       : native_source_create(reading, task);
	source = side_source_create(source, reading, task, &walker->plan->options,
				    !(walker->flags & WALK_OWN_RECORDS));
	return filter_source_create(source, task, walker->plan);
}

static uint64_t first_event_time(const struct walker *walker, const struct task *task)
{
	if (!walker->plan->options.event_full || !task->side_events)
		return task->first_time;
	return MIN(task->first_time, g_array_index(task->side_events, struct side_event, 0).time);
}

void lanes_admit(struct walker *walker)
{
	const struct trace *trace = walker->reading.trace;
	g_ptr_array_set_size(walker->lanes, trace->tasks->len);
	for (uint32_t id = 0; id < trace->tasks->len; id++) {
		struct task *task = task_of(trace, id);
		walker->total_bytes += task->public.data_size;
		if (walker->lanes->pdata[id] || !filter_plan_wants_task(walker->plan, task))
			continue;
		struct lane *lane = walker->lanes->pdata[id] = g_new(struct lane, 1);
		*lane = (struct lane){ .task = task,
				       .next_time = first_event_time(walker, task),
				       .step = &end_step };
		push_waiting(walker, lane);
	}
	while (walker->starved->len) {
		struct lane *lane = g_ptr_array_remove_index_fast(walker->starved, 0);
		lane->state = SOURCE_MORE;
		push_waiting(walker, lane);
	}
}

static void release_lane(struct lane *lane)
{
	g_clear_pointer(&lane->source, source_destroy);
	g_clear_pointer(&lane->frames, g_free);
	g_free(lane->steps.items);
	lane->steps = (struct steps){ 0 };
	lane->step = &end_step;
}

void lanes_destroy(struct walker *walker)
{
	for (uint32_t id = 0; id < walker->lanes->len; id++) {
		if (walker->lanes->pdata[id])
			release_lane(walker->lanes->pdata[id]);
		g_free(walker->lanes->pdata[id]);
	}
}

static void leave_lane(struct walker *walker)
{
	struct lane *lane = g_steal_pointer(&walker->current);
	lane->step = walker->public.step;
	lane->depth = walker->public.top - walker->public.root;
	lane->next_time = lane->step->time;
	lane->root_word = lane->frames[0].word;
	walker->public.step = &end_step;
	walker->has_details = false;
}

static void enter_lane(struct walker *walker, struct lane *lane)
{
	if (!lane->frames) {
		lane->frames = g_new(struct frame, lane->capacity = FIRST_CAPACITY);
		lane->frames[0] = (struct frame){ .word = lane->root_word };
	}
	walker->current = lane;
	walker->public = (struct walk){ .step = lane->step,
					.root = lane->frames,
					.top = lane->frames + lane->depth,
					.last = lane->frames + lane->capacity - 1,
					.task = &lane->task->public };
}

void lanes_reserve_frames(struct walker *walker, size_t count)
{
	struct lane *lane = walker->current;
	size_t depth = walker->public.top - walker->public.root;
	if (depth + count < lane->capacity)
		return;
	lane->capacity = 2 * (depth + count);
	lane->frames = g_renew(struct frame, lane->frames, lane->capacity);
	walker->public.root = lane->frames;
	walker->public.top = lane->frames + depth;
	walker->public.last = lane->frames + lane->capacity - 1;
}

static void begin_steps(struct walker *walker, struct lane *lane)
{
	steps_add(&lane->steps, (struct step){ .time = lane->end_time, .kind = STEP_END });
	walker->public.step = lane->steps.items;
}

static void read_batch(struct walker *walker, struct lane *lane)
{
	if (!lane->is_started)
		lane->source = lanes_open_source(walker, lane->task);
	lane->is_started = true;
	lane->steps.count = 0;
	lane->state = lane->source->read(lane->source, &lane->steps);
	lane->end_time = lane->source->time;
	begin_steps(walker, lane);
	if (walker->flags & WALK_PROGRESS && ++walker->batches % BATCHES_PER_PROGRESS == 0)
		progress_update("reading", walker->reading.bytes_done, walker->total_bytes);
}

// The current lane has used up its steps.
static void refill(struct walker *walker, struct lane *lane)
{
	size_t depth = walker->public.top - walker->public.root;
	if (lane->state == SOURCE_MORE) {
		read_batch(walker, lane);
	} else if (lane->state == SOURCE_STARVED) {
		leave_lane(walker);
		g_ptr_array_add(walker->starved, lane);
	} else if (depth) {
		// A filter lists them itself, with those that it hides.
		for (size_t i = depth; i && filter_plan_keeps_every_call(walker->plan); i--)
			filter_plan_add_open_call(walker->plan, lane->task, i - 1, lane->frames[i].function);
		walker->has_details = false;
		lane->steps.count = 0;
		steps_add_leaves(&lane->steps, lane->end_time, depth, EVENT_UNFINISHED | EVENT_UNSEEN);
		begin_steps(walker, lane);
	} else {
		leave_lane(walker);
		release_lane(lane);
	}
}

const struct step *lanes_advance(struct walker *walker)
{
	for (;;) {
		if (!walker->current) {
			if (!walker->waiting->len)
				return NULL;
			enter_lane(walker, pop_waiting(walker));
		}
		struct lane *lane = walker->current;
		const struct step *step = walker->public.step;
		if (step->kind == STEP_END) {
			refill(walker, lane);
		} else if (rival(walker) && !walker->has_details &&
			   !comes_before(step->time, lane, rival(walker))) {
			leave_lane(walker);
			enter_lane(walker, exchange_waiting(walker, lane));
		} else {
			return step;
		}
	}
}

void lanes_inject(struct walker *walker, struct lane *lane, const struct steps *steps)
{
	if (!walker->current)
		enter_lane(walker, lane);
	struct steps joined = { 0 };
	steps_append(&joined, steps->items, steps->count);
	if (lane->steps.count)
		steps_append(&joined, walker->public.step,
			     lane->steps.items + lane->steps.count - 1 - walker->public.step);
	g_free(lane->steps.items);
	lane->steps = joined;
	begin_steps(walker, lane);
}

uint64_t lanes_time_limit(const struct walker *walker)
{
	const struct lane *other = rival(walker);
	if (!other)
		return UINT64_MAX;
	return other->next_time + comes_before(other->next_time, walker->current, other);
}

uint64_t lanes_end_time(const struct walker *walker)
{
	uint64_t time = 0;
	for (uint32_t id = 0; id < walker->lanes->len; id++) {
		const struct lane *lane = walker->lanes->pdata[id];
		time = MAX(time, lane ? lane->end_time : 0);
	}
	return time;
}
