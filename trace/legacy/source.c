// Turns uftrace's records into steps. Its entries and exits need not balance, so the stack is
// repaired from each record's depth.

#include "abi/bisect.h"
#include "trace/legacy/records.h"
#include "trace/notice.h"

#define RECORDS_PER_STEP 4 // sizes the read buffer from the batch
#define PLAIN_MASK 0x3e    // all but the bit that tells an exit from an entry
#define PLAIN_BITS (RECORD_MAGIC << 3)
#define DEPTH_RANGE (RECORD_DEPTH_MASK + 1)
#define WAYPOINT_DISTANCE (1 << 20) // bytes

struct legacy_source {
	struct source base;
	struct reading *reading;
	struct record_reader reader;
	uint32_t *stack; // function ids, from index 1
	size_t depth, capacity;
	bool has_begun;
};

// The format has no index, so each walk leaves these behind.
struct waypoint {
	uint64_t offset;
	uint64_t time; // of the record before it
	size_t depth;
	const uint32_t *functions;
};

struct fork_stack {
	uint64_t time;
	uint32_t pid;
	uint32_t depth;
	const uint32_t *functions; // the fork call comes last
};

static void reserve_stack(struct legacy_source *legacy, size_t depth)
{
	if (depth + 2 <= legacy->capacity)
		return;
	legacy->stack = g_renew(uint32_t, legacy->stack, 2 * depth + 2);
	memset(legacy->stack + legacy->capacity, 0, (2 * depth + 2 - legacy->capacity) * sizeof(uint32_t));
	legacy->capacity = 2 * depth + 2;
}

// The hot loop: records without payload whose depth, function and time are as expected.
static void decode_plain_run(struct legacy_source *legacy, size_t limit, struct steps *out)
{
	struct record_reader *reader = &legacy->reader;
	size_t count = MIN(limit, (reader->filled - reader->position) / sizeof(struct stored_record));
	reserve_stack(legacy, legacy->depth + count);

	const uint8_t *from = reader->buffer + reader->position;
	struct step *first = steps_reserve(out, count), *to = first;
	const struct address_cache cache = reader->trace->legacy->addresses;
	uint64_t session_key = address_key(reader->task->public.session, 0), until = reader->task->until;
	uint64_t time = legacy->base.time;
	uint32_t *stack = legacy->stack;
	size_t depth = legacy->depth;
	for (; to < first + count; to++, from += sizeof(struct stored_record)) {
		struct stored_record stored;
		memcpy(&stored, from, sizeof(stored));
		uint64_t key = stored.word >> 16 | session_key;
		const struct cached_address *slot = address_slot(&cache, key);
		size_t is_exit = stored.word & 1, index = depth + 1 - is_exit;
		uint64_t surprise = ((stored.word & PLAIN_MASK) ^ PLAIN_BITS) | (slot->key ^ key) |
				    (((stored.word >> 6) + 1 - index) & RECORD_DEPTH_MASK) |
				    ((stack[index] ^ slot->function) & -is_exit);
		if (G_UNLIKELY(surprise || stored.time - time >= SUSPECT_GAP || stored.time >= until))
			break;
		time = stored.time;
		stack[index] = slot->function;
		depth = index - is_exit;
		*to = (struct step){ time, slot->function, STEP_ENTER - is_exit, 0 };
	}
	out->count += to - first;
	reader->position = from - reader->buffer;
	legacy->base.time = time;
	reader->time = to > first ? time : reader->time;
	legacy->depth = depth;
}

// uftrace counts a call at its exit, so those without one add time only.
static void cut_stack(struct legacy_source *legacy, size_t keep, struct steps *out)
{
	if (legacy->depth <= keep)
		return;
	steps_add_leaves(out, legacy->base.time, legacy->depth - keep, EVENT_UNSEEN | EVENT_UNCOUNTED);
	legacy->depth = keep;
}

// The depth field wraps at 1024, and carries into the address.
static size_t true_depth(size_t near, uint32_t stored)
{
	size_t depth = (near & ~(size_t)RECORD_DEPTH_MASK) | stored;
	if (depth > near + DEPTH_RANGE / 2 && depth >= DEPTH_RANGE)
		return depth - DEPTH_RANGE;
	return near >= DEPTH_RANGE - 1 && depth + DEPTH_RANGE <= near + 1 ? depth + DEPTH_RANGE : depth;
}

// Only their exits say what the frames from the current depth up to `depth` are.
static void name_frames_from_exits(struct legacy_source *legacy, size_t depth)
{
	scoped_record_reader ahead;
	record_reader_fork(&legacy->reader, &ahead);
	for (struct record record; depth > legacy->depth && record_reader_next(&ahead, &record);) {
		if (record.type > RECORD_EXIT || record.depth >= depth)
			continue;
		depth = record.depth;
		if (record.type == RECORD_EXIT && depth >= legacy->depth)
			legacy->stack[depth + 1] = record.function;
	}
}

static int compare_forks(const void *left, const void *right)
{
	const struct fork_stack *a = left, *b = right;
	return a->pid != b->pid ? (a->pid > b->pid) - (a->pid < b->pid)
				: (a->time > b->time) - (a->time < b->time);
}

// From the parent's latest fork that fits.
static bool name_frames_from_parent(struct legacy_source *legacy, size_t depth, uint32_t function)
{
	const struct trace_task *task = &legacy->reader.task->public;
	const GArray *forks = legacy->reader.trace->legacy->forks;
	const struct fork_stack birth = { .time = task->time, .pid = task->parent_tid };
	size_t index = BISECT(i, forks ? forks->len : 0,
			      compare_forks(&g_array_index(forks, struct fork_stack, i), &birth) <= 0);
	while (index-- && g_array_index(forks, struct fork_stack, index).pid == birth.pid) {
		const struct fork_stack *fork = &g_array_index(forks, struct fork_stack, index);
		if (fork->depth == depth + 1 && fork->functions[depth] == function) {
			memcpy(legacy->stack + 1, fork->functions, depth * sizeof(uint32_t));
			return true;
		}
	}
	return false;
}

static void inherit_frames(struct legacy_source *legacy, size_t depth, const struct record *record,
			   struct steps *out)
{
	memset(legacy->stack + legacy->depth + 1, 0, (depth - legacy->depth) * sizeof(uint32_t));
	if (legacy->depth || !name_frames_from_parent(legacy, depth, record->function))
		name_frames_from_exits(legacy, depth);
	while (legacy->depth < depth) {
		uint32_t function = legacy->stack[++legacy->depth];
		steps_add_enter(out, record->time, function,
				EVENT_INHERITED | (function ? 0 : EVENT_UNCOUNTED));
	}
}

static void add_call(struct legacy_source *legacy, const struct record *record, struct steps *out)
{
	bool is_exit = record->type == RECORD_EXIT;
	size_t depth = true_depth(legacy->depth, record->depth);
	reserve_stack(legacy, depth + 1);
	bool is_open = is_exit && depth < legacy->depth && legacy->stack[depth + 1] == record->function;
	cut_stack(legacy, depth + is_open, out);
	if (legacy->depth < depth)
		inherit_frames(legacy, depth, record, out);
	if (is_exit && !is_open)
		steps_add_enter(out, record->time, record->function, EVENT_INHERITED);

	if (record->payload && !legacy->reading->skips_values)
		steps_add_payload(out, record->time, is_exit ? STEP_RETVAL : STEP_ARGUMENTS, record->payload,
				  record->size);
	steps_add(out, (struct step){ record->time, record->function, is_exit ? STEP_LEAVE : STEP_ENTER, 0 });
	legacy->stack[depth + 1] = record->function;
	legacy->depth = depth + !is_exit;
}

static void add_record(struct legacy_source *legacy, struct record *record, struct steps *out)
{
	if (record->time < legacy->base.time) {
		if (record->type <= RECORD_EXIT)
			steps_add_notice(out, legacy->base.time, NOTICE_INVERTED_TIME, NULL, 0);
		record->time = legacy->base.time;
	}
	if (record->type <= RECORD_EXIT)
		add_call(legacy, record, out);
	else if (record->type == RECORD_LOST)
		steps_add_payload(out, record->time, STEP_LOST, &record->address, sizeof(record->address));
	else if (record->address != NOTICE_CALLSITE)
		steps_add_notice(out, record->time, record->address, record->payload,
				 record->payload ? record->size : 0);
	else if (record->payload)
		steps_add_payload(out, record->time, STEP_CALLSITE, record->payload, record->size);
	legacy->base.time = record->time;
}

static void leave_waypoint(const struct legacy_source *legacy)
{
	const struct record_reader *reader = &legacy->reader;
	struct task *task = reader->task;
	uint64_t offset = reader->buffer_offset + reader->position;
	uint64_t previous =
		task->waypoints
			? g_array_index(task->waypoints, struct waypoint, task->waypoints->len - 1).offset
			: task->file_offset;
	size_t stack_size = legacy->depth * sizeof(uint32_t);
	if (offset < previous + WAYPOINT_DISTANCE + 256 * stack_size)
		return;
	struct waypoint waypoint = { offset, legacy->base.time, legacy->depth,
				     store_keep(reader->trace, g_memdup2(legacy->stack + 1, stack_size)) };
	if (!task->waypoints)
		task->waypoints = g_array_new(false, false, sizeof(waypoint));
	g_array_append_val(task->waypoints, waypoint);
}

static void seek(struct legacy_source *legacy, uint64_t time, struct steps *out)
{
	const GArray *waypoints = legacy->reader.task->waypoints;
	const struct waypoint *best = NULL;
	for (uint32_t i = 0;
	     waypoints && i < waypoints->len && g_array_index(waypoints, struct waypoint, i).time < time; i++)
		best = &g_array_index(waypoints, struct waypoint, i);
	if (!best)
		return;
	legacy->reader.buffer_offset = best->offset;
	legacy->reader.time = legacy->base.time = best->time;
	reserve_stack(legacy, best->depth);
	for (; legacy->depth < best->depth; legacy->depth++) {
		legacy->stack[legacy->depth + 1] = best->functions[legacy->depth];
		steps_add_enter(out, best->time, best->functions[legacy->depth], EVENT_INHERITED);
	}
}

static enum source_state legacy_read(struct source *source, struct steps *out)
{
	struct legacy_source *legacy = (struct legacy_source *)source;
	struct record_reader *reader = &legacy->reader;
	uint64_t start = reader->buffer_offset + reader->position;
	if (!legacy->has_begun)
		seek(legacy, legacy->reading->seek_time, out);
	legacy->has_begun = true;
	leave_waypoint(legacy);
	enum source_state state = SOURCE_MORE;
	for (size_t enough = out->count + legacy->reading->batch_size; out->count < enough;) {
		decode_plain_run(legacy, enough - out->count, out);
		struct record record;
		if (!record_reader_next(reader, &record)) {
			if (reader->task->public.ends_in_exec)
				cut_stack(legacy, 0, out);
			state = SOURCE_ENDED;
			break;
		}
		add_record(legacy, &record, out);
	}
	source->depth = legacy->depth;
	legacy->reading->bytes_done += reader->buffer_offset + reader->position - start;
	return state;
}

static void legacy_source_destroy(struct source *source)
{
	struct legacy_source *legacy = (struct legacy_source *)source;
	record_reader_clear(&legacy->reader);
	g_free(legacy->stack);
	g_free(legacy);
}

static struct source *create_source(struct reading *reading, struct task *task)
{
	struct legacy_source *legacy = g_new(struct legacy_source, 1);
	*legacy = (struct legacy_source){ .base = { .read = legacy_read, .destroy = legacy_source_destroy },
					  .reading = reading };
	record_reader_init(&legacy->reader, reading->trace, task,
			   reading->batch_size * RECORDS_PER_STEP * sizeof(struct stored_record));
	reserve_stack(legacy, 0);
	legacy->stack[0] = UINT32_MAX; // no exit matches the empty stack
	return &legacy->base;
}

static bool is_fork_call(const struct trace_function *function)
{
	static const char *const names[] = { "fork", "vfork", "daemon", NULL };
	return function->type == 'P' && g_strv_contains(names, function->symbol);
}

static void collect_forks(struct trace *trace, struct task *task, uint64_t until, GArray *forks)
{
	struct reading reading = { .trace = trace, .batch_size = 1024, .skips_values = true };
	scoped(source) source = create_source(&reading, task);
	g_autoptr(GArray) stack = g_array_new(false, false, sizeof(uint32_t));
	struct steps steps = { 0 };
	for (bool more = true; more && source->time <= until; steps.count = 0) {
		more = source->read(source, &steps) == SOURCE_MORE;
		for (size_t i = 0; i < steps.count; i += step_length(&steps.items[i])) {
			const struct step *step = &steps.items[i];
			if (step->kind == STEP_LEAVE)
				g_array_set_size(stack, stack->len - 1);
			if (step->kind != STEP_ENTER)
				continue;
			g_array_append_val(stack, step->value);
			if (step->flags || !is_fork_call(function_of(trace, step->value)))
				continue;
			struct fork_stack fork = {
				step->time, task->public.pid, stack->len,
				store_keep(trace, g_memdup2(stack->data, stack->len * sizeof(uint32_t)))
			};
			g_array_append_val(forks, fork);
		}
	}
	g_free(steps.items);
}

// A child's file does not name the frames that it was born with, so its parent's is read for them.
static void find_fork_stacks(struct trace *trace)
{
	GArray *forks = g_array_new(false, false, sizeof(struct fork_stack));
	g_autoptr(GHashTable) last_fork = g_hash_table_new(NULL, NULL);
	for (uint32_t id = 0; id < trace->tasks->len; id++) {
		const struct trace_task *task = trace_task(trace, id);
		if (task->flags & TASK_FORKED)
			g_hash_table_insert(last_fork, GUINT_TO_POINTER(task->parent_tid),
					    (void *)task->time);
	}
	for (uint32_t id = 0; id < trace->tasks->len; id++) {
		struct task *task = task_of(trace, id);
		uint64_t until = (uint64_t)g_hash_table_lookup(last_fork, GUINT_TO_POINTER(task->public.pid));
		if (task->first_time < until)
			collect_forks(trace, task, until, forks);
	}
	g_array_sort(forks, compare_forks);
	trace->legacy->forks = forks;
}

struct source *legacy_source_create(struct reading *reading, struct task *task)
{
	if (task->public.flags & TASK_FORKED && !reading->trace->legacy->forks)
		find_fork_stacks(reading->trace);
	return create_source(reading, task);
}
