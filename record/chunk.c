#include "record/chunk.h"

#include <string.h>

// A chunk ends at any of these. Values stay with their entry or exit, so there is room for a few more.
#define CHUNK_EVENTS (1U << 17)
#define MIN_CHUNK_EVENTS 256
#define RING_BYTES_PER_CHUNK_EVENT 32
#define CHUNK_SPARE 16
#define PAYLOAD_BYTES_PER_EVENT 8
#define MAX_OP (UINT16_MAX - CHUNK_SPARE)
#define MAX_LEB_SIZE 10
#define EVENT_RUN_WORDS 256

struct suspended_fiber {
	uint32_t sequence; // of the chunk with its OP_SUSPEND
	uint32_t count;
	struct frame_record frames[];
};

struct packer {
	struct store *store;
	struct block_builder *builder;
	struct chunk_history *history;
	struct block_header header;
	uint32_t count, max_count;
	uint32_t lowest_depth;
	bool holds_values; // the last op belongs to the next

	uint16_t *op_of; // by function id; 0 if it is not in the dictionary
	uint32_t dictionary[UINT16_MAX + 1];
	uint32_t next_op;
	uint16_t ops[CHUNK_EVENTS + CHUNK_SPARE];
	uint8_t deltas[CHUNK_EVENTS + CHUNK_SPARE];
	uint8_t wide[(CHUNK_EVENTS + CHUNK_SPARE) * MAX_LEB_SIZE];
	size_t wide_size;
	GByteArray *payloads;
	GByteArray *scratch;
};

static void frames_reserve(struct frames *frames, size_t count)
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

struct packer *packer_create(struct store *store)
{
	struct packer *packer = g_new0(struct packer, 1);
	packer->store = store;
	packer->builder = block_builder_create();
	// A ring of chunks gives up its events a few at a time, and few of them are worth compressing.
	uint64_t ring_size = store_ring_size(store);
	packer->max_count =
		ring_size ? CLAMP(ring_size / RING_BYTES_PER_CHUNK_EVENT, MIN_CHUNK_EVENTS, CHUNK_EVENTS)
			  : CHUNK_EVENTS;
	block_builder_set_compression(packer->builder, !ring_size);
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

// Makes room for an event at this time. The stack may change only after this.
static void make_room(struct packer *packer, uint64_t time)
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

static size_t put_leb(uint8_t *out, uint64_t value)
{
	size_t size = 0;
	for (; value >= 0x80; value >>= 7)
		out[size++] = value | 0x80;
	out[size++] = value;
	return size;
}

static inline uint8_t narrow_delta(struct packer *packer, uint64_t delta)
{
	if (G_LIKELY(delta < DELTA_WIDE))
		return delta;
	packer->wide_size += put_leb(packer->wide + packer->wide_size, delta);
	return DELTA_WIDE;
}

static uint16_t add_to_dictionary(struct packer *packer, uint32_t function)
{
	packer->dictionary[packer->next_op] = function;
	return packer->op_of[function] = packer->next_op++;
}

// The recorder's hot loop. Entries and exits take one path, so that their order costs no mispredictions.
static size_t add_run(struct packer *packer, const uint64_t *words, size_t count,
		      const struct clock_line *line)
{
	struct chunk_history *history = packer->history;
	struct frame_record *stack = history->stack.items;
	uint16_t *ops = packer->ops + packer->count;
	uint8_t *deltas = packer->deltas + packer->count;
	const uint16_t *op_of = packer->op_of;
	const struct clock_pair from = line->from;
	const int64_t slope = line->slope;
	uint64_t last_time = history->last_time;
	int64_t depth = history->stack.count, lowest = packer->lowest_depth;

	size_t i = 0;
	for (; i < count; i++) {
		uint64_t word = words[i];
		uint32_t code = word & EVENT_CODE_MASK, op = op_of[code];
		int64_t next_depth = depth + 2 * (code != OP_LEAVE) - 1;
		if (G_UNLIKELY((!op & (code != OP_LEAVE)) | (next_depth < 0))) {
			if (code < OP_FIRST_ENTER || packer->next_op >= MAX_OP)
				break;
			op = add_to_dictionary(packer, code);
		}
		uint64_t time = clock_time_from(from, slope, word);
		time = MAX(time, last_time);
		deltas[i] = narrow_delta(packer, time - last_time);
		ops[i] = op;
		stack[depth] = (struct frame_record){ .start = time, .function = code };
		last_time = time;
		depth = next_depth;
		lowest = MIN(lowest, depth);
	}
	packer->header.calls += (i + depth - history->stack.count) / 2;
	packer->count += i;
	packer->lowest_depth = lowest;
	history->stack.count = depth;
	history->last_time = last_time;
	return i;
}

size_t packer_add_words(struct packer *packer, const uint64_t *words, size_t count,
			const struct clock_line *line)
{
	make_room(packer, clock_time(line, words[0]));
	if (packer->count >= packer->max_count || !clock_line_is_short(line))
		return 0;
	// In short runs, so that a shallow stack stays small.
	struct frames *stack = &packer->history->stack;
	count = MIN(MIN(count, packer->max_count - packer->count), 256 + stack->count);
	frames_reserve(stack, stack->count + count + 1);
	size_t added = add_run(packer, words, count, line);
	packer->holds_values &= !added;
	return added;
}

static inline void add_op(struct packer *packer, uint64_t time, uint16_t op)
{
	uint64_t *last_time = &packer->history->last_time;
	time = MAX(time, *last_time);
	packer->deltas[packer->count] = narrow_delta(packer, time - *last_time);
	packer->ops[packer->count++] = op;
	packer->holds_values = op == OP_ARGUMENTS || op == OP_RETVAL || op == OP_CALLSITE;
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
	if (code <= OP_INFERRED && !depth)
		return;
	make_room(packer, time);
	if (code < OP_FIRST_ENTER) {
		add_op(packer, time, code);
		cut_stack(packer, depth - (code <= OP_INFERRED));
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
	make_room(packer, time);
	add_op(packer, time, op);
	add_payload(packer, payload, size, NO_FRAMES);
}

void packer_add_count(struct packer *packer, struct chunk_history *history, const struct op_count *count)
{
	if (packer->history != history)
		packer_switch(packer, history);
	packer_add_payload(packer, 0, OP_COUNT, count, sizeof(*count));
}

// The payloads' column is grown once for the run, and each is copied in whole words.
size_t packer_add_events(struct packer *packer, const uint64_t *words, size_t count,
			 const struct clock_line *line)
{
	make_room(packer, clock_time(line, words[0]));
	if (!clock_line_is_short(line))
		return 0;
	const uint64_t *next = words, *end = words + MIN(count, EVENT_RUN_WORDS);
	guint start = packer->payloads->len;
	uint8_t *out =
		g_byte_array_set_size(packer->payloads, start + (end - next) * sizeof(*words))->data + start;
	while (end - next > 2 && (next[0] & EVENT_CODE_MASK) == OP_EVENT &&
	       packer->count < packer->max_count) {
		uint64_t size = __atomic_load_n(&next[1], __ATOMIC_RELAXED);
		if (size > (end - next - 2) * sizeof(*words))
			break;
		add_op(packer, clock_time_from(line->from, line->slope, next[0]), OP_EVENT);
		out += put_leb(out, size);
		next += 2;
		for (size_t done = 0; done < size; done += sizeof(*words))
			memcpy(out + done, next++, sizeof(*words));
		out += size;
	}
	g_byte_array_set_size(packer->payloads, out - packer->payloads->data);
	return next - words;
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
	make_room(packer, time);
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
	make_room(packer, time);
	add_op(packer, time, OP_RESTACK);
	cut_stack(packer, op.keep);
	push_functions(packer, functions);
	add_payload(packer, &op, sizeof(op), op.keep);
}
