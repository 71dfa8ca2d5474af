// The recorder's hot loop: a run of a ring's words goes straight into the columns.
//
// Entries and exits take one path, so that their order costs no mispredictions. No store's address
// depends on a word, so the stack is brought up to date afterwards, from the few entries that are still open.
#include <string.h>

#include "record/packer.h"

#define RUN_WORDS 2048

// Gives the record's length in words, or 0 if it is not for this loop.
static inline size_t copy_payload(const uint64_t *record, size_t available, uint32_t op, uint8_t **out)
{
	uint64_t size = available > 2 ? __atomic_load_n(&record[1], __ATOMIC_RELAXED) : UINT64_MAX;
	if (!(is_value_op(op) || op == OP_EVENT) || available <= 2 ||
	    size > (available - 2) * sizeof(*record))
		return 0;
	*out += put_leb(*out, size);
	for (size_t i = 0; i < payload_words(size); i++)
		memcpy(*out + i * sizeof(*record), &record[2 + i], sizeof(*record));
	*out += size;
	return 2 + payload_words(size);
}

static void update_stack(struct packer *packer, const uint64_t *times, size_t count, uint32_t lowest,
			 uint32_t depth)
{
	struct frames *stack = &packer->history->stack;
	const uint16_t *ops = packer->ops + packer->count;
	frames_reserve(stack, depth + 1);
	stack->count = depth;
	packer->lowest_depth = MIN(packer->lowest_depth, lowest);
	for (int64_t closed = 0; depth > lowest && count--;) {
		closed += is_exit_op(ops[count]) - (ops[count] >= OP_FIRST_ENTER);
		if (closed < 0) {
			stack->items[--depth] =
				(struct frame_record){ .start = times[count],
						       .function = packer->dictionary[ops[count]] };
			closed = 0;
		}
	}
}

static size_t add_run(struct packer *packer, const uint64_t *words, const uint64_t *end,
		      const struct clock_line *line, uint8_t **payloads)
{
	struct chunk_history *history = packer->history;
	uint16_t *ops = packer->ops + packer->count;
	uint8_t *deltas = packer->deltas + packer->count;
	const uint16_t *op_of = packer->op_of;
	const struct clock_pair from = line->from;
	const int64_t slope = line->slope;
	uint64_t times[RUN_WORDS], last_time = history->last_time;
	int64_t depth = history->stack.count, lowest = depth;

	const uint64_t *next = words;
	size_t count = 0, payload_count = 0;
	for (; next < end; next++, count++) {
		uint64_t word = *next;
		uint32_t code = word & EVENT_CODE_MASK, op = op_of[code];
		int64_t next_depth = depth + (op ? 1 : -1);
		uint64_t time = MAX(clock_time_from(from, slope, word), last_time);
		if (G_UNLIKELY((!op & (code != OP_LEAVE)) | (next_depth < 0))) {
			if (code >= OP_FIRST_ENTER) {
				if (packer->next_op >= MAX_OP)
					break;
				op = add_to_dictionary(packer, code);
				next_depth = depth + 1;
			} else if (is_exit_op(code)) {
				if (!depth)
					break;
				op = code;
				time = exit_time(code, last_time, time);
			} else {
				size_t length = copy_payload(next, end - next, code, payloads);
				if (!length)
					break;
				op = code;
				next_depth = depth;
				payload_count++;
				next += length - 1;
			}
		}
		deltas[count] = narrow_delta(packer, time - last_time);
		ops[count] = op;
		times[count] = last_time = time;
		depth = next_depth;
		lowest = MIN(lowest, depth);
	}
	packer->header.calls += (count - payload_count + depth - history->stack.count) / 2;
	packer->holds_values = count ? is_value_op(ops[count - 1]) : packer->holds_values;
	update_stack(packer, times, count, lowest, depth);
	packer->count += count;
	history->last_time = last_time;
	return next - words;
}

size_t packer_add_words(struct packer *packer, const uint64_t *words, size_t count,
			const struct clock_line *line)
{
	packer_make_room(packer, clock_time(line, words[0]));
	if (packer->count >= packer->max_count || !clock_line_is_short(line))
		return 0;
	count = MIN(MIN(count, packer->max_count - packer->count), RUN_WORDS);
	guint start = packer->payloads->len;
	uint8_t *payloads =
		g_byte_array_set_size(packer->payloads, start + count * sizeof(*words))->data + start;
	size_t taken = add_run(packer, words, words + count, line, &payloads);
	g_byte_array_set_size(packer->payloads, payloads - packer->payloads->data);
	return taken;
}
