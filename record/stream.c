#include "record/stream.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "record/system/readings.h"
#include "record/system/system.h"

struct task {
	struct task *lender; // the one whose ring this vfork child uses
	struct task_record record;
	char name[TASK_NAME_SIZE];
	struct chunk_history history;
	struct pruner *pruner;
	struct readings *readings;
	uint32_t pruning_version;
	uint64_t last_time; // of any event, kept or not
};

struct stream {
	struct stream_settings *settings;
	struct task *task;
	struct packer *packer; // during a call
	GArray *listed;        // uint32_t: from RING_FRAMES
	GArray *counted;       // uint64_t: the ring's counters, as last seen
};

struct stream *stream_create(struct stream_settings *settings)
{
	struct stream *stream = g_new(struct stream, 1);
	*stream = (struct stream){ .settings = settings,
				   .listed = g_array_new(false, false, sizeof(uint32_t)),
				   .counted = g_array_new(false, true, sizeof(uint64_t)) };
	return stream;
}

static void end_task(struct stream *stream)
{
	struct task *task = stream->task;
	// Calls that never end cannot be judged, and they say where the thread was.
	if (task->pruner)
		pruner_release(task->pruner, stream->packer);
	stream->task = task->lender;
	packer_switch(stream->packer, stream->task ? &stream->task->history : NULL);
	store_end_thread(stream->settings->store, task->record.id);
	chunk_history_clear(&task->history);
	if (stream->settings->ended_tasks && !(task->record.flags & TASK_BEGINS_SESSION))
		g_async_queue_push(stream->settings->ended_tasks, GUINT_TO_POINTER(task->record.id + 1));
	pruner_destroy(task->pruner);
	readings_destroy(task->readings);
	g_free(task);
}

void stream_destroy(struct stream *stream, struct packer *packer)
{
	stream->packer = packer;
	packer_switch(packer, stream->task ? &stream->task->history : NULL);
	while (stream->task)
		end_task(stream);
	g_array_unref(stream->listed);
	g_array_unref(stream->counted);
	g_free(stream);
}

static void name_task(struct stream *stream, const char *name, bool is_new)
{
	struct task *task = stream->task;
	if (!is_new && !strncmp(task->name, name, TASK_NAME_SIZE - 1))
		return;
	memcpy(task->name, name, TASK_NAME_SIZE - 1);
	store_record(stream->settings->store, BLOCK_TASK, &task->record, sizeof(task->record), task->name);
}

void stream_refresh_name(struct stream *stream, uint32_t pid)
{
	if (!stream->task || !pid)
		return;
	char path[64], name[TASK_NAME_SIZE + 1] = "";
	snprintf(path, sizeof(path), "/proc/%u/task/%u/comm", pid, stream->task->record.tid);
	scoped_fd file = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = file < 0 ? 0 : read(file, name, TASK_NAME_SIZE);
	if (size > 0) {
		name[size - 1] = '\0';
		name_task(stream, name, false);
	}
}

static uint32_t take_task_id(struct stream_settings *settings)
{
	void *ended = settings->ended_tasks ? g_async_queue_try_pop(settings->ended_tasks) : NULL;
	return ended ? GPOINTER_TO_UINT(ended) - 1 : (uint32_t)g_atomic_int_add(&settings->next_task, 1);
}

static void begin_task(struct stream *stream, uint64_t time, const struct ring_task *begun)
{
	struct stream_settings *settings = stream->settings;
	while (stream->task && begun->origin != ORIGIN_VFORK)
		end_task(stream);

	struct task *task = g_new0(struct task, 1);
	bool is_first = begun->origin == ORIGIN_THREAD && begun->tid == begun->pid;
	task->lender = stream->task;
	task->record = (struct task_record){ .time = time,
					     .id = take_task_id(settings),
					     .session = begun->session,
					     .tid = begun->tid,
					     .pid = begun->pid,
					     .parent_tid = begun->parent_tid,
					     .flags = is_first                         ? TASK_BEGINS_SESSION
						      : begun->origin != ORIGIN_THREAD ? TASK_FORKED
										       : 0,
					     .name = STORE_FIRST_STRING };
	task->history = (struct chunk_history){ .task = task->record.id, .last_time = time };
	task->pruner = settings->pruning ? pruner_create(settings->pruning) : NULL;
	task->pruning_version = settings->pruning ? settings->pruning->version : 0;
	stream->task = task;
	packer_switch(stream->packer, &task->history);
	store_begin_thread(settings->store, task->record.id, begun->tid);
	name_task(stream, begun->name, true);
}

static uint64_t advance(struct task *task, uint64_t time)
{
	return task->last_time = MAX(time, MAX(task->last_time, task->history.last_time));
}

static void add_plain(struct stream *stream, uint64_t time, uint32_t code)
{
	struct task *task = stream->task;
	uint64_t previous = advance(task, 0);
	time = advance(task, exit_time(code, previous, MAX(time, previous)));
	if (task->pruner && code != OP_PAUSE) {
		pruner_add(task->pruner, stream->packer, time, code);
		return;
	}
	if (task->pruner)
		pruner_release(task->pruner, stream->packer);
	packer_add(stream->packer, time, code);
}

static void change_stack(struct stream *stream, uint64_t time, uint32_t op, const uint32_t *payload)
{
	struct task *task = stream->task;
	if (task->pruner)
		pruner_release(task->pruner, stream->packer);
	if (op == OP_SUSPEND)
		packer_suspend(stream->packer, time, payload[0]);
	else if (op == OP_RESUME)
		packer_resume(stream->packer, time, payload[0], stream->listed);
	else
		packer_restack(stream->packer, time, payload[0], stream->listed);
	g_array_set_size(stream->listed, 0);
	if (task->pruner)
		pruner_follow(task->pruner, &task->history.stack);
}

static void add_wait(struct stream *stream, uint64_t time, uint64_t start)
{
	struct task *task = stream->task;
	start = advance(task, start);
	uint64_t duration = advance(task, time) - start;
	const struct prune_settings *pruning = stream->settings->pruning;
	if (pruning && (pruning->callers_only || duration < pruning->threshold))
		return;
	if (pruning)
		pruner_release(task->pruner, stream->packer);
	packer_add_payload(stream->packer, task->last_time, OP_WAIT, &duration, sizeof(duration));
}

static void add_event(struct stream *stream, uint64_t time, const void *payload, size_t size)
{
	struct task *task = stream->task;
	if (task->pruner)
		pruner_add_event(task->pruner, stream->packer, advance(task, time), payload, size);
	else
		packer_add_payload(stream->packer, time, OP_EVENT, payload, size);
}

static void add_reading(struct stream *stream, uint64_t time, const void *payload)
{
	struct reading_event event;
	size_t size = readings_add(&stream->task->readings, payload, &event);
	if (size)
		add_event(stream, time, &event, size);
}

static bool add_payload(struct stream *stream, const uint64_t *record, size_t size,
			const struct clock_line *line)
{
	uint64_t time = clock_time(line, record[0]);
	uint32_t op = record[0] & EVENT_CODE_MASK;
	const void *payload = record + 2;
	struct task *task = stream->task;
	if (op == RING_TASK && size == sizeof(struct ring_task))
		begin_task(stream, time, payload);
	else if (!task)
		return op == OP_WAIT;
	else if (op == RING_TASK_RETURN && task->lender)
		end_task(stream);
	else if (op == RING_TASK_NAME && size == TASK_NAME_SIZE)
		name_task(stream, payload, false);
	else if (op == RING_FRAMES)
		g_array_append_vals(stream->listed, payload, size / sizeof(uint32_t));
	else if ((op == OP_SUSPEND || op == OP_RESUME || op == OP_RESTACK) && size == sizeof(struct op_fiber))
		change_stack(stream, advance(task, time), op, payload);
	else if (op == OP_WAIT && size == sizeof(uint64_t))
		add_wait(stream, time, clock_time(line, record[2]));
	else if (op == OP_EVENT)
		add_event(stream, time, payload, size);
	else if (op == RING_READING && size == sizeof(struct ring_reading))
		add_reading(stream, time, payload);
	else if (!is_value_op(op))
		return false;
	else if (task->pruner)
		pruner_add_values(task->pruner, op, payload, size);
	else
		packer_add_payload(stream->packer, time, op, payload, size);
	return true;
}

static void follow_pruning_settings(struct stream *stream)
{
	const struct prune_settings *settings = stream->settings->pruning;
	struct task *task = stream->task;
	if (!task || !settings || task->pruning_version == settings->version)
		return;
	task->pruning_version = settings->version;
	if (task->pruner)
		pruner_release(task->pruner, stream->packer);
	else
		task->pruner = pruner_create(settings);
	pruner_follow(task->pruner, &task->history.stack);
}

void stream_add_counts(struct stream *stream, struct packer *packer, const uint64_t *counters)
{
	const GArray *functions = throttle_functions(stream->settings->throttle);
	uint64_t *counted = (uint64_t *)g_array_set_size(stream->counted, functions->len)->data;
	for (guint i = 0; stream->task && i < functions->len; i++) {
		struct op_count count = { .calls = __atomic_load_n(&counters[i], __ATOMIC_RELAXED) -
						   counted[i],
					  .function = g_array_index(functions, uint32_t, i) };
		if (count.calls)
			packer_add_count(packer, &stream->task->history, &count);
		counted[i] += count.calls;
	}
}

// The quick way for the common records. Gives the number of words that it took.
static size_t add_run(struct stream *stream, const uint64_t *words, size_t count,
		      const struct clock_line *line)
{
	struct task *task = stream->task;
	uint32_t code = *words & EVENT_CODE_MASK;
	if (task && task->pruner) {
		advance(task, 0);
		return pruner_add_words(task->pruner, stream->packer, words, count, line, &task->last_time);
	}
	bool starts_run = is_exit_op(code) || code >= OP_FIRST_ENTER || code == OP_EVENT || is_value_op(code);
	return task && starts_run ? packer_add_words(stream->packer, words, count, line) : 0;
}

bool stream_add(struct stream *stream, struct packer *packer, const uint64_t *words, size_t count,
		const struct clock_line *line)
{
	stream->packer = packer;
	packer_switch(packer, stream->task ? &stream->task->history : NULL);
	follow_pruning_settings(stream);
	if (stream->settings->throttle)
		throttle_observe(stream->settings->throttle, words, count, line);
	for (const uint64_t *end = words + count; words < end;) {
		size_t taken = add_run(stream, words, end - words, line);
		if (taken) {
			words += taken;
			continue;
		}
		uint32_t code = *words & EVENT_CODE_MASK;
		if (code <= OP_PAUSE || code >= OP_FIRST_ENTER) {
			if (!stream->task)
				return false;
			add_plain(stream, clock_time(line, *words++), code);
			continue;
		}
		uint64_t size = end - words >= 2 ? __atomic_load_n(&words[1], __ATOMIC_RELAXED) : UINT64_MAX;
		if (size > RING_RECORD_WORDS * sizeof(*words) ||
		    2 + payload_words(size) > (size_t)(end - words) ||
		    !add_payload(stream, words, size, line))
			return false;
		words += 2 + payload_words(size);
	}
	// Before the chunk, for a reader that follows the recording.
	if (stream->task)
		system_flush(stream->settings->system, stream->task->record.tid);
	return true;
}
