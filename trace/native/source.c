// Decodes a task's chunks into steps. It keeps only positions, never pointers, between batches, so
// the cache may unpack a chunk again when there are too many tasks to hold them all.

#include <inttypes.h>

#include "abi/ops.h"
#include "trace/native/chunk_cache.h"
#include "utils/log.h"
#include "utils/output.h"

#define CHUNKS_AHEAD 3
#define MAX_UNLISTED_FRAMES (1U << 20)

struct native_source {
	struct source base;
	struct reading *reading;
	struct task *task;
	uint32_t chunk; // index in task->chunks
	bool is_inside; // the three positions below are valid
	uint32_t event, wide, payload;
	uint64_t step_time; // of the event before the one being decoded
	uint64_t suspended; // frames that a resumption need not list, at most
	bool stack_is_known;
	bool is_paused;
};

static struct chunk_entry *entry_at(const struct native_source *native, uint32_t index)
{
	return &g_array_index(native->task->chunks, struct chunk_entry, index);
}

static const struct chunk *get_chunk(const struct native_source *native, uint32_t index)
{
	return chunk_cache_get(native->reading->chunks, entry_at(native, index),
			       trace_function_count(native->reading->trace));
}

static inline uint64_t read_uleb(const struct unpacked_section *section, uint32_t *position)
{
	uint64_t value = 0;
	for (unsigned shift = 0; *position < section->size; shift += 7) {
		uint8_t byte = section->bytes[(*position)++];
		value |= (uint64_t)(byte & 0x7f) << (shift & 63);
		if (!(byte & 0x80))
			break;
	}
	return value;
}

static uint32_t checked_function(const struct native_source *native, uint32_t function)
{
	return function < trace_function_count(native->reading->trace) ? function : FUNCTION_UNKNOWN;
}

static void cut_stack(struct native_source *native, int64_t keep, struct steps *out)
{
	if (native->base.depth > keep)
		steps_add_leaves(out, native->step_time, native->base.depth - keep, EVENT_UNSEEN);
	native->base.depth = CLAMP(native->base.depth, 0, keep);
}

// Nothing says what the top frame did meanwhile, so it is not its self time.
static void add_unseen_time(uint64_t from, uint64_t to, struct steps *out)
{
	uint64_t unseen = to - from;
	if (unseen)
		steps_add_payload(out, from, STEP_HIDDEN, &unseen, sizeof(unseen));
}

// A frame keeps its true start, unless that would overlap what the task, or the one it was forked
// from, has already been seen doing.
static void inherit_frames(struct native_source *native, const uint8_t *records, size_t count,
			   struct steps *out)
{
	const struct trace_task *task = &native->task->public;
	uint64_t now = native->base.time;
	uint64_t earliest = MIN(native->step_time, now), previous = 0;
	for (size_t i = 0; i < count; i++) {
		struct frame_record frame;
		memcpy(&frame, records + i * sizeof(frame), sizeof(frame));
		bool is_before_fork = task->flags & TASK_FORKED && frame.start < task->time;
		earliest = !frame.start || is_before_fork ? now : CLAMP(frame.start, earliest, now);
		if (i)
			add_unseen_time(previous, earliest, out);
		previous = earliest;
		steps_add_enter(out, earliest, checked_function(native, frame.function),
				EVENT_INHERITED | EVENT_UNCOUNTED);
	}
	if (count)
		add_unseen_time(previous, now, out);
	native->base.depth += count;
}

static void add_restack(struct native_source *native, struct unpacked_section payload, struct steps *out)
{
	struct op_restack restack;
	if (payload.size < sizeof(restack))
		return;
	memcpy(&restack, payload.bytes, sizeof(restack));
	cut_stack(native, restack.keep, out);
	size_t listed = (payload.size - sizeof(restack)) / sizeof(struct frame_record);
	inherit_frames(native, payload.bytes + sizeof(restack), MIN(restack.count, listed), out);
	native->is_paused = false;
}

static void add_fiber_switch(struct native_source *native, unsigned op, struct unpacked_section payload,
			     struct steps *out)
{
	struct op_fiber fiber;
	if (payload.size < sizeof(fiber))
		return;
	memcpy(&fiber, payload.bytes, sizeof(fiber));
	size_t listed = (payload.size - sizeof(fiber)) / sizeof(struct frame_record);
	if (op == OP_SUSPEND) {
		fiber.count = CLAMP(native->base.depth, 0, fiber.count);
		native->suspended += fiber.count;
	} else if (listed < fiber.count) {
		fiber.count = MIN(fiber.count, native->suspended);
		native->suspended -= fiber.count;
	}
	listed = op == OP_RESUME && listed >= fiber.count ? fiber.count : 0;
	native->base.depth += op == OP_RESUME ? fiber.count : -(int64_t)fiber.count;

	struct op_fiber *copy =
		steps_add_blank(out, native->base.time, op == OP_RESUME ? STEP_RESUME : STEP_SUSPEND,
				sizeof(fiber) + listed * sizeof(struct frame_record));
	*copy = fiber;
	struct frame_record *frames = (struct frame_record *)(copy + 1);
	memcpy(frames, payload.bytes + sizeof(fiber), listed * sizeof(*frames));
	for (size_t i = 0; i < listed; i++)
		frames[i].function = checked_function(native, frames[i].function);
}

static void add_wait(struct native_source *native, struct unpacked_section payload, struct steps *out)
{
	uint64_t waited = 0, now = native->base.time;
	memcpy(&waited, payload.bytes, MIN(payload.size, sizeof(waited)));
	steps_add_enter(out, now - MIN(waited, now - native->step_time), FUNCTION_WAIT, 0);
	steps_add_leaves(out, now, 1, 0);
}

static void add_count(struct native_source *native, struct unpacked_section payload, struct steps *out)
{
	struct op_count count = { 0 };
	memcpy(&count, payload.bytes, MIN(payload.size, sizeof(count)));
	count.function = checked_function(native, count.function);
	steps_add_payload(out, native->base.time, STEP_COUNT, &count, sizeof(count));
}

static struct unpacked_section next_payload(struct native_source *native, const struct chunk *chunk)
{
	const struct unpacked_section *payloads = &chunk->block.sections[CHUNK_PAYLOADS];
	uint64_t size = read_uleb(payloads, &native->payload);
	struct unpacked_section payload = { payloads->bytes + native->payload,
					    MIN(size, payloads->size - native->payload) };
	native->payload += payload.size;
	return payload;
}

static void add_other_op(struct native_source *native, const struct chunk *chunk, unsigned op,
			 struct steps *out)
{
	static const uint8_t copied_as[OP_FIRST_ENTER] = {
		[OP_ARGUMENTS] = STEP_ARGUMENTS, [OP_RETVAL] = STEP_RETVAL, [OP_CALLSITE] = STEP_CALLSITE,
		[OP_LOST] = STEP_LOST,           [OP_EVENT] = STEP_NOTICE,
	};
	if (op == OP_UNWOUND || op == OP_INFERRED) {
		steps_add_leaves(out, native->base.time, 1,
				 op == OP_UNWOUND ? EVENT_UNWOUND : EVENT_INFERRED);
		native->base.depth--;
	}
	native->is_paused |= op == OP_PAUSE;
	if (op < OP_FIRST_PAYLOAD)
		return;

	struct unpacked_section payload = next_payload(native, chunk);
	if (native->reading->skips_values && (op == OP_ARGUMENTS || op == OP_RETVAL))
		return;
	if (copied_as[op])
		steps_add_payload(out, native->base.time, copied_as[op], payload.bytes, payload.size);
	else if (op == OP_SUSPEND || op == OP_RESUME)
		add_fiber_switch(native, op, payload, out);
	else if (op == OP_RESTACK)
		add_restack(native, payload, out);
	else if (op == OP_WAIT)
		add_wait(native, payload, out);
	else if (op == OP_COUNT)
		add_count(native, payload, out);
}

// The hot loop. It does not branch on entry or exit, which no processor could predict.
__attribute__((noinline)) static void
decode_plain_run(struct native_source *native, const struct chunk *chunk, uint32_t end, struct steps *out)
{
	const uint16_t *ops = (const uint16_t *)chunk->block.sections[CHUNK_OPS].bytes + native->event;
	const uint8_t *deltas = chunk->block.sections[CHUNK_DELTAS].bytes + native->event;
	const uint64_t *tails = chunk->step_tails;
	size_t count = 0, limit = end - native->event, entries = 0;
	struct step *to = steps_reserve(out, limit);
	uint64_t time = native->base.time;
#pragma GCC unroll 4
	for (; count < limit; count++) {
		uint64_t tail = tails[ops[count]], kind = tail >> 32, delta = deltas[count];
		if (G_UNLIKELY(kind > STEP_ENTER))
			break;
		if (G_UNLIKELY(delta == DELTA_WIDE))
			delta = read_uleb(&chunk->block.sections[CHUNK_WIDE], &native->wide);
		to[count].time = time += delta;
		memcpy((char *)&to[count] + offsetof(struct step, value), &tail, sizeof(tail));
		entries += kind;
	}
	out->count += count;
	native->base.depth += (int64_t)(2 * entries) - (int64_t)count;
	native->event += count;
	native->base.time = time;
}

static void decode(struct native_source *native, const struct chunk *chunk, struct steps *out)
{
	const struct unpacked_section *sections = chunk->block.sections;
	uint32_t end = MIN(chunk->event_count, native->event + native->reading->batch_size);
	size_t enough = out->count + 2 * native->reading->batch_size;
	while (out->count < enough && native->event < end) {
		unsigned op = ((const uint16_t *)sections[CHUNK_OPS].bytes)[native->event];
		if (op == OP_LEAVE || op >= OP_FIRST_ENTER) {
			decode_plain_run(native, chunk, end, out);
			continue;
		}
		uint64_t delta = sections[CHUNK_DELTAS].bytes[native->event];
		native->step_time = native->event ? native->base.time : native->step_time;
		native->base.time +=
			delta == DELTA_WIDE ? read_uleb(&sections[CHUNK_WIDE], &native->wide) : delta;
		native->event++;
		add_other_op(native, chunk, op, out);
	}
}

// Returns the number of open calls that the chunk does not list.
static uint32_t read_stack(const struct chunk *chunk, const uint8_t **frames, size_t *listed)
{
	const struct unpacked_section *section = &chunk->block.sections[CHUNK_STACK];
	*frames = section->bytes + sizeof(struct chunk_stack);
	*listed = 0;
	if (section->size < sizeof(struct chunk_stack))
		return 0;
	uint32_t depth = ((const struct chunk_stack *)section->bytes)->depth;
	*listed = MIN(depth, (section->size - sizeof(struct chunk_stack)) / sizeof(struct frame_record));
	return *listed < CHUNK_STACK_CONTEXT ? 0 : depth - *listed;
}

static void adopt_stack(struct native_source *native, const struct chunk *chunk, struct steps *out)
{
	const uint8_t *frames;
	size_t listed;
	uint32_t unlisted = MIN(read_stack(chunk, &frames, &listed), MAX_UNLISTED_FRAMES);
	cut_stack(native, 0, out);

	g_autofree struct frame_record *all = g_new0(struct frame_record, unlisted + listed + 1);
	memcpy(all + unlisted, frames, listed * sizeof(*all));
	for (uint32_t i = 0; i < unlisted; i++)
		all[i].start = all[unlisted].start;
	inherit_frames(native, (const uint8_t *)all, unlisted + listed, out);
}

static void begin_chunk(struct native_source *native, const struct chunk *chunk, struct steps *out)
{
	const struct chunk_entry *entry = entry_at(native, native->chunk);
	for (uint32_t next = native->chunk + 1;
	     next <= native->chunk + CHUNKS_AHEAD && next < native->task->chunks->len; next++)
		chunk_cache_prefetch(native->reading->chunks, entry_at(native, next),
				     trace_function_count(native->reading->trace));

	native->step_time = MIN(native->base.time, entry->first_time);
	native->base.time = entry->first_time;
	native->event = native->wide = native->payload = 0;
	native->is_inside = true;
	if (!native->stack_is_known || entry->sequence != entry[-1].sequence + 1)
		adopt_stack(native, chunk, out);
	native->stack_is_known = true;
}

static void end_chunk(struct native_source *native)
{
	const struct chunk_entry *entry = entry_at(native, native->chunk++);
	chunk_cache_drop(native->reading->chunks, entry);
	native->reading->bytes_done += entry->size;
	native->is_inside = false;
}

static void skip_damaged_chunk(struct native_source *native)
{
	struct chunk_entry *entry = entry_at(native, native->chunk);
	g_autofree char *from = timestamp_text(entry->first_time);
	g_autofree char *to = timestamp_text(entry->last_time);
	if (!entry->is_damaged)
		log_note("%s is damaged at byte %" PRIu64 ": task %u lacks its calls from %s to %s",
			 native->reading->trace->native->path, entry->offset, native->task->public.tid, from,
			 to);
	entry->is_damaged = true;
	native->stack_is_known = false;
	end_chunk(native);
}

static enum source_state native_read(struct source *source, struct steps *out)
{
	struct native_source *native = (struct native_source *)source;
	if (native->chunk == native->task->chunks->len) {
		// The last entry stays, to tell whether the next one follows on from it.
		if (native->reading->consumes && native->chunk)
			native->chunk = g_array_remove_range(native->task->chunks, 0, native->chunk - 1)->len;
		if (native->reading->follows && native->reading->trace->native->is_running)
			return SOURCE_STARVED;
		native->step_time = source->time;
		if (native->is_paused || native->task->public.ends_in_exec)
			cut_stack(native, 0, out);
		const struct trace *trace = native->reading->trace;
		if (source->depth > 0 && native->task->public.pid == trace_session(trace, 0)->pid)
			source->time = MAX(source->time, trace->native->end_time);
		return SOURCE_ENDED;
	}

	const struct chunk *chunk = get_chunk(native, native->chunk);
	if (!chunk) {
		skip_damaged_chunk(native);
		return SOURCE_MORE;
	}
	if (!native->is_inside)
		begin_chunk(native, chunk, out);
	decode(native, chunk, out);
	if (native->event == chunk->event_count)
		end_chunk(native);
	return SOURCE_MORE;
}

static bool lists_whole_stack(const struct native_source *native, uint32_t index)
{
	const struct chunk *chunk = get_chunk(native, index);
	const uint8_t *frames;
	size_t listed;
	return chunk && read_stack(chunk, &frames, &listed) == 0;
}

static void seek(struct native_source *native, uint64_t time)
{
	uint32_t index = 0;
	while (index + 1 < native->task->chunks->len && entry_at(native, index)->last_time < time)
		index++;
	while (index && !lists_whole_stack(native, index))
		index--;
	native->chunk = index;
}

static void native_source_destroy(struct source *source)
{
	g_free(source);
}

struct source *native_source_create(struct reading *reading, struct task *task)
{
	struct native_source *native = g_new(struct native_source, 1);
	*native = (struct native_source){
		.base = { .read = native_read, .destroy = native_source_destroy },
		.reading = reading,
		.task = task,
	};
	seek(native, reading->seek_time);
	return &native->base;
}
