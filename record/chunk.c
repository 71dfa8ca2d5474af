#include "record/packer.h"

#include <string.h>

struct suspended_fiber {
	uint32_t sequence; // of the chunk with its OP_SUSPEND
	uint32_t count;
	struct frame_record frames[];
};

void frames_reserve(struct frames *frames, size_t count)
{
	if (count <= frames->capacity)
		return;
	frames->capacity = MAX(count, 2 * frames->capacity);
	frames->items = g_renew(struct frame_record, frames->items, frames->capacity);
}

static void frames_append(struct frames *frames, const struct frame_record *items, uint32_t count)
{
	frames_reserve(frames, frames->count + count + 1);
	if (count)
		memcpy(frames->items + frames->count, items, count * sizeof(*items));
	frames->count += count;
}

void chunk_history_clear(struct chunk_history *history)
{
	g_free(history->stack.items);
	g_free(history->stack_at_start.items);
	g_clear_pointer(&history->fibers, g_hash_table_unref);
}

void packer_plan_for(struct packer *packer, uint32_t thread_count)
{
	// A ring of chunks gives up its events a few at a time.
	uint64_t ring_size = store_ring_size(packer->store);
	uint64_t count =
		ring_size ? MAX(ring_size / RING_BYTES_PER_CHUNK_EVENT, MIN_CHUNK_EVENTS) : CHUNK_EVENTS;
	uint64_t share = CLAMP(EVENTS_OF_ALL_THREADS / thread_count, MIN_SHARED_CHUNK_EVENTS, CHUNK_EVENTS);
	packer->max_count = MIN(count, share);
}

struct packer *packer_create(struct store *store)
{
	struct packer *packer = g_new0(struct packer, 1);
	packer->store = store;
	packer->builder = block_builder_create();
	packer_plan_for(packer, 1);
	// A ring's chunks are small, and few of them are ever saved.
	block_builder_set_compression(packer->builder, !store_ring_size(store));
	packer->op_of = g_new0(uint16_t, EVENT_CODE_MASK + 1);
	packer->next_op = OP_FIRST_ENTER;
	packer->payloads = g_byte_array_new();
	packer->scratch = g_byte_array_new();
	return packer;
}

void packer_destroy(struct packer *packer)
{
	if (!packer)
		return;
	block_builder_destroy(packer->builder);
	g_free(packer->op_of);
	g_byte_array_unref(packer->payloads);
	g_byte_array_unref(packer->scratch);
	g_free(packer);
}

// Gives the stack section, and makes the stack as it is now the start of the next chunk.
static struct section take_start_stack(struct packer *packer)
{
	struct frames *start = &packer->history->stack_at_start, *now = &packer->history->stack;
	uint32_t lowest = packer->lowest_depth, first = lowest - MIN(lowest, CHUNK_STACK_CONTEXT);
	struct chunk_stack header = { .depth = start->count };
	g_byte_array_set_size(packer->scratch, 0);
	g_byte_array_append(packer->scratch, (const void *)&header, sizeof(header));
	if (start->count)
		g_byte_array_append(packer->scratch, (const void *)(start->items + first),
				    (start->count - first) * sizeof(*start->items));
	start->count = lowest;
	frames_append(start, now->items + lowest, now->count - lowest);
	return (struct section){ packer->scratch->data, packer->scratch->len };
}

static void flush(struct packer *packer)
{
	if (!packer->count)
		return;
	struct chunk_history *history = packer->history;
	const struct section sections[CHUNK_SECTION_COUNT] = {
		[CHUNK_STACK] = take_start_stack(packer),
		[CHUNK_DICTIONARY] = { packer->dictionary + OP_FIRST_ENTER,
				       (packer->next_op - OP_FIRST_ENTER) * sizeof(uint32_t) },
		[CHUNK_OPS] = { packer->ops, packer->count * sizeof(uint16_t) },
		[CHUNK_DELTAS] = { packer->deltas, packer->count },
		[CHUNK_WIDE] = { packer->wide, packer->wide_size },
		[CHUNK_PAYLOADS] = { packer->payloads->data, packer->payloads->len },
	};
	packer->header.last_time = history->last_time;
	store_chunk(packer->store, block_build(packer->builder, packer->header, sections));

	history->sequence++;
	while (packer->next_op > OP_FIRST_ENTER)
		packer->op_of[packer->dictionary[--packer->next_op]] = 0;
	packer->count = packer->wide_size = 0;
	packer->holds_values = false;
	g_byte_array_set_size(packer->payloads, 0);
}

void packer_switch(struct packer *packer, struct chunk_history *history)
{
	flush(packer);
	packer->history = history;
}

void packer_make_room(struct packer *packer, uint64_t time)
{
	if ((packer->count >= packer->max_count || packer->next_op >= MAX_OP ||
	     packer->payloads->len >= packer->max_count * PAYLOAD_BYTES_PER_EVENT) &&
	    (!packer->holds_values || packer->count == CHUNK_EVENTS + CHUNK_SPARE - 1))
		flush(packer);
	if (packer->count)
		return;
	struct chunk_history *history = packer->history;
	frames_reserve(&history->stack, 1);
	history->last_time = MAX(time, history->last_time);
	packer->lowest_depth = history->stack.count;
	packer->header = (struct block_header){ .type = BLOCK_CHUNK,
						.section_count = CHUNK_SECTION_COUNT,
						.task = history->task,
						.first_time = history->last_time,
						.sequence = history->sequence };
}

static inline void add_op(struct packer *packer, uint64_t time, uint16_t op)
{
	uint64_t *last_time = &packer->history->last_time;
	time = MAX(time, *last_time);
	packer->deltas[packer->count] = narrow_delta(packer, time - *last_time);
	packer->ops[packer->count++] = op;
	packer->holds_values = is_value_op(op);
	*last_time = time;
}

static void cut_stack(struct packer *packer, uint32_t depth)
{
	packer->history->stack.count = depth;
	packer->lowest_depth = MIN(packer->lowest_depth, depth);
}

static void push_frame(struct packer *packer, uint32_t function)
{
	struct frame_record frame = { .start = packer->history->last_time, .function = function };
	frames_append(&packer->history->stack, &frame, 1);
}

void packer_add(struct packer *packer, uint64_t time, uint32_t code)
{
	uint32_t depth = packer->history->stack.count;
	if (is_exit_op(code) && !depth)
		return;
	packer_make_room(packer, time);
	if (code < OP_FIRST_ENTER) {
		add_op(packer, time, code);
		cut_stack(packer, depth - is_exit_op(code));
		return;
	}
	add_op(packer, time, packer->op_of[code] ? packer->op_of[code] : add_to_dictionary(packer, code));
	push_frame(packer, code);
	packer->header.calls++;
}

// The frames from `first_frame` up follow the payload.
static void add_payload(struct packer *packer, const void *payload, size_t size, uint32_t first_frame)
{
	const struct frames *stack = &packer->history->stack;
	size_t frames_size = (stack->count - MIN(first_frame, stack->count)) * sizeof(*stack->items);
	uint8_t leb[MAX_LEB_SIZE];
	g_byte_array_append(packer->payloads, leb, put_leb(leb, size + frames_size));
	g_byte_array_append(packer->payloads, payload, size);
	if (frames_size)
		g_byte_array_append(packer->payloads, (const void *)(stack->items + first_frame),
				    frames_size);
}

#define NO_FRAMES UINT32_MAX

void packer_add_payload(struct packer *packer, uint64_t time, enum op op, const void *payload, size_t size)
{
	packer_make_room(packer, time);
	add_op(packer, time, op);
	add_payload(packer, payload, size, NO_FRAMES);
}

void packer_add_count(struct packer *packer, struct chunk_history *history, const struct op_count *count)
{
	if (packer->history != history)
		packer_switch(packer, history);
	packer_add_payload(packer, 0, OP_COUNT, count, sizeof(*count));
}

void packer_suspend(struct packer *packer, uint64_t time, uint32_t fiber)
{
	struct chunk_history *history = packer->history;
	struct op_fiber op = { .fiber = fiber, .count = history->stack.count };
	if (!op.count)
		return;
	packer_add_payload(packer, time, OP_SUSPEND, &op, sizeof(op));
	packer->header.flags |= BLOCK_HAS_FIBERS;

	struct suspended_fiber *suspended =
		g_malloc(sizeof(*suspended) + op.count * sizeof(struct frame_record));
	*suspended = (struct suspended_fiber){ .sequence = history->sequence, .count = op.count };
	memcpy(suspended->frames, history->stack.items, op.count * sizeof(struct frame_record));
	if (!history->fibers)
		history->fibers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_hash_table_insert(history->fibers, GUINT_TO_POINTER(fiber), suspended);
	cut_stack(packer, 0);
}

static void push_functions(struct packer *packer, const GArray *functions)
{
	for (guint i = 0; i < functions->len; i++)
		push_frame(packer, g_array_index(functions, uint32_t, i));
}

void packer_resume(struct packer *packer, uint64_t time, uint32_t fiber, const GArray *functions)
{
	struct chunk_history *history = packer->history;
	g_autofree struct suspended_fiber *suspended = NULL;
	if (history->fibers)
		g_hash_table_steal_extended(history->fibers, GUINT_TO_POINTER(fiber), NULL,
					    (gpointer *)&suspended);
	if (!functions->len && !suspended)
		return;
	packer_make_room(packer, time);
	add_op(packer, time, OP_RESUME);
	packer->header.flags |= BLOCK_HAS_FIBERS;

	uint32_t depth = history->stack.count;
	if (functions->len)
		push_functions(packer, functions);
	else
		frames_append(&history->stack, suspended->frames, suspended->count);
	struct op_fiber op = { .fiber = fiber, .count = history->stack.count - depth };
	bool is_in_chunk = !functions->len && suspended->sequence == history->sequence;
	add_payload(packer, &op, sizeof(op), is_in_chunk ? NO_FRAMES : depth);
}

void packer_restack(struct packer *packer, uint64_t time, uint32_t keep, const GArray *functions)
{
	struct chunk_history *history = packer->history;
	struct op_restack op = { .keep = MIN(keep, history->stack.count), .count = functions->len };
	if (!op.count && !history->sequence && !packer->count)
		return;
	packer_make_room(packer, time);
	add_op(packer, time, OP_RESTACK);
	cut_stack(packer, op.keep);
	push_functions(packer, functions);
	add_payload(packer, &op, sizeof(op), op.keep);
}
