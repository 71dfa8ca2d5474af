#include "libmcount/fiber.h"

#include "abi/bisect.h"
#include "libmcount/memory.h"
#include "libmcount/modules.h"
#include "libmcount/ring.h"

#define FIRST_FRAME_COUNT 32
#define FRAMES_PER_RECORD 64

// Sorted by key. A fiber stays in it while it runs, so that a switch moves nothing.
static struct fiber **table;
static size_t table_count, table_capacity;
size_t waiting_fibers;

struct fiber *fiber_create(void)
{
	static uint32_t last_id;
	struct fiber *fiber = memory_allocate(sizeof(*fiber));
	struct frame *frames = fiber ? memory_allocate(FIRST_FRAME_COUNT * sizeof(*frames)) : NULL;
	if (!frames) {
		if (fiber)
			memory_free(fiber, sizeof(*fiber));
		return NULL;
	}
	*fiber = (struct fiber){
		.frames = frames, .top = frames, .capacity = FIRST_FRAME_COUNT, .id = ++last_id
	};
	frames[0] = (struct frame){ 0 };
	frames->filter_word = filter_word_of(filter_root_state(&recorder.session->filter));
	return fiber;
}

// The first position whose key is not below `key`.
static size_t table_search(uintptr_t key)
{
	return BISECT(i, table_count, table[i]->key < key);
}

// `table_count` if a fork caught another thread changing the table.
static size_t table_position(const struct fiber *fiber)
{
	size_t position = table_search(fiber->key);
	while (position < table_count && table[position] != fiber)
		position++;
	return position;
}

static void table_remove(struct fiber *fiber)
{
	size_t position = table_position(fiber);
	fiber->is_listed = false;
	if (position < table_count)
		memmove(table + position, table + position + 1, (--table_count - position) * sizeof(*table));
}

static bool table_grow(void)
{
	size_t capacity = table_capacity ? 2 * table_capacity : 16;
	struct fiber **larger = memory_allocate(capacity * sizeof(*table));
	if (!larger)
		return false;
	table = memcpy(larger, table, table_count * sizeof(*table));
	table_capacity = capacity;
	return true;
}

static bool table_put(struct fiber *fiber, uintptr_t key)
{
	if (fiber->is_listed) {
		size_t position = table_position(fiber);
		if (position < table_count && (!position || table[position - 1]->key <= key) &&
		    (position + 1 == table_count || key <= table[position + 1]->key)) {
			fiber->key = key;
			return true;
		}
		table_remove(fiber);
	}
	if (table_count == table_capacity && !table_grow())
		return false;
	size_t position = table_search(key);
	memmove(table + position + 1, table + position, (table_count - position) * sizeof(*table));
	table[position] = fiber;
	table_count++;
	fiber->key = key;
	return fiber->is_listed = true;
}

void fiber_destroy(struct fiber *fiber)
{
	waiting_fibers -= fiber->is_listed && !fiber->is_running;
	if (fiber->is_listed)
		table_remove(fiber);
	memory_free(fiber->frames, fiber->capacity * sizeof(struct frame));
	memory_free(fiber, sizeof(*fiber));
}

void fibers_forget_suspended(void)
{
	for (size_t i = table_count; i-- > 0;)
		if (!table[i]->is_running)
			fiber_destroy(table[i]);
}

unsigned fiber_neighbours(uintptr_t address, struct fiber **ret)
{
	unsigned count = 0;
	size_t start = table_search(address);
	for (size_t i = start; i < table_count && count < FIBER_NEIGHBOURS / 2; i++)
		if (!table[i]->is_running)
			ret[count++] = table[i];
	for (size_t i = start; i-- > 0 && count < FIBER_NEIGHBOURS;)
		if (!table[i]->is_running)
			ret[count++] = table[i];
	return count;
}

void fiber_install(struct fiber *fiber, struct frame *top)
{
	uint32_t max_depth = recorder.session->settings.max_depth;
	fiber->is_running = true;
	local.thread->fiber = fiber;
	local.stubs.floor = fiber->floor;
	local.last_frame =
		fiber->frames + (fiber->capacity - 1 < max_depth ? fiber->capacity - 1 : max_depth);
	ring_set_top(top);
}

void fiber_start_empty(struct fiber *fiber)
{
	fiber->frames[0].slot = 0;
	fiber->floor = UINTPTR_MAX;
	fiber->home = NULL;
	fiber->python_frame = 0;
	fiber->frames->filter_word = filter_word_of(filter_root_state(&recorder.session->filter));
	fiber_install(fiber, fiber->frames);
}

bool fiber_reserve(size_t count)
{
	struct fiber *fiber = local.thread->fiber;
	size_t capacity = fiber->capacity, depth = ring_top() - fiber->frames;
	if (count <= capacity)
		return true;
	while (capacity < count)
		capacity *= 2;

	LOCK_IN_SCOPE();
	struct frame *frames = memory_allocate(capacity * sizeof(*frames));
	if (!frames)
		return false;
	memcpy(frames, fiber->frames, (depth + 1) * sizeof(*frames));
	memory_free(fiber->frames, fiber->capacity * sizeof(*frames));
	fiber->frames = frames;
	fiber->capacity = capacity;
	fiber_install(fiber, frames + depth);
	return true;
}

// Lists the running fiber's calls for the op that follows. Gives the number of those left out.
static uint32_t list_frames(bool all)
{
	uint32_t functions[FRAMES_PER_RECORD], count = 0, known = 0;
	for (struct frame *frame = local.thread->fiber->frames, *top = ring_top(); frame++ < top;) {
		if (frame->flags & FRAME_HIDDEN)
			continue;
		all |= frame->flags & FRAME_UNSEEN;
		frame->flags &= ~FRAME_UNSEEN;
		if (all)
			functions[count++] = frame->function;
		else
			known++;
		if (count == FRAMES_PER_RECORD) {
			ring_put(RING_FRAMES, functions, sizeof(functions));
			count = 0;
		}
	}
	if (count)
		ring_put(RING_FRAMES, functions, count * sizeof(functions[0]));
	return known;
}

void fiber_announce_frames(bool all)
{
	struct op_restack restack = { .keep = list_frames(all) };
	ring_put(OP_RESTACK, &restack, sizeof(restack));
}

// NULL if it was empty, and is gone.
static struct fiber *suspend_running(void)
{
	struct thread *thread = local.thread;
	struct fiber *fiber = thread->fiber;
	fiber->top = ring_top();
	if (fiber->top == fiber->frames) {
		fiber_destroy(fiber);
		return NULL;
	}
	if (!thread->is_paused)
		ring_put(OP_SUSPEND, &(struct op_fiber){ .fiber = fiber->id }, sizeof(struct op_fiber));
	fiber->last_tid = thread->is_paused ? 0 : thread->tid;
	return fiber;
}

static void resume(struct fiber *next)
{
	struct thread *thread = local.thread;
	fiber_install(next, next->top);
	if (thread->suspended_home == next)
		thread->suspended_home = NULL;
	thread->switched_while_paused |= thread->is_paused;
	if (thread->is_paused || next->top == next->frames)
		return;
	if (next->last_tid != thread->tid)
		list_frames(true);
	ring_put(OP_RESUME, &(struct op_fiber){ .fiber = next->id }, sizeof(struct op_fiber));
}

void fiber_switch(struct fiber *next)
{
	struct fiber *left = suspend_running();
	if (left && !table_put(left, left->top->slot)) {
		fiber_destroy(left);
	} else if (left) {
		left->is_running = false;
		waiting_fibers++;
		if (left->home == local.thread)
			local.thread->suspended_home = left;
	}
	waiting_fibers -= next->is_listed;
	resume(next);
}

struct fiber *fiber_exchange(struct fiber *next)
{
	const struct fiber *running = local.thread->fiber;
	if (!next) {
		if (!(next = fiber_create()))
			return NULL;
		next->frames[0].slot = running->frames[0].slot;
		next->floor = running->floor;
		next->home = running->home;
	}
	struct fiber *left = suspend_running();
	resume(next);
	return left;
}

void fiber_refilter(void)
{
	const struct filter_settings *settings = &recorder.session->filter;
	struct frame *frame = local.thread->fiber->frames, *top = ring_top();
	struct filter_state state = filter_root_state(settings);
	frame->filter_word = filter_word_of(state);
	while (frame++ < top) {
		filter_enter(settings, &site_of(frame->function)->rule, !(frame->flags & FRAME_UNMATCHED),
			     &state);
		frame->filter_word = filter_word_of(state);
	}
	ring_set_top(top);
}
