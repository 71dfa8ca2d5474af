#include "record/live/repatch.h"

#include "record/clock.h"
#include "record/live/command.h"
#include "record/live/loading.h"
#include "record/live/remote_call.h"
#include "record/live/swap.h"

// This much time is given to each step that waits for the process.
#define REPATCH_TIMEOUT_NS 10000000000ULL
// With the code restored, only memory is at stake, so that gets little time.
#define RELEASE_TIMEOUT_NS 2000000000

struct work {
	struct repatch *repatch;
	struct session *session;
	struct tracee *tracee;
	bool is_connected;
	struct swap *restored; // once that is done
};

// A return through a thunk that is still to come does not count.
static bool is_inside_library(const struct work *work, struct stopped_thread *thread)
{
	const struct image *library = images_named(work->tracee->images, LIBRARY_NAME);
	const GArray *frames = tracee_frames(work->tracee, thread);
	for (guint i = 0; i < frames->len; i++) {
		const struct stack_frame *frame = &g_array_index(frames, struct stack_frame, i);
		uint64_t address = i ? frame->address : thread_next_address(&thread->state);
		if (image_has_code_at(library, address) ||
		    (frame->is_interrupted && (images_at(work->tracee->images, address) == library ||
					       (work->restored && swap_was_stub(work->restored, address)))))
			return true;
	}
	return !frames->len;
}

static struct stopped_thread *find_free_thread(const struct work *work)
{
	const GPtrArray *threads = work->tracee->stopped;
	const struct images *images = work->tracee->images;
	// A recorder that was killed may have left a thread on libmcount's one stack.
	for (guint i = 0; i < threads->len; i++) {
		const GArray *frames = tracee_frames(work->tracee, threads->pdata[i]);
		if (frames->len &&
		    images_at(images, g_array_index(frames, struct stack_frame, 0).stack_pointer) ==
			    images_named(images, LIBRARY_NAME))
			return NULL;
	}
	for (guint i = 0; i < threads->len; i++)
		if (!is_inside_library(work, threads->pdata[i]))
			return threads->pdata[i];
	return NULL;
}

static struct error *take_step(struct work *work, struct stopped_thread *thread, enum takeover_step step,
			       struct takeover *takeover)
{
	const struct images *images = work->tracee->images;
	const struct image *library = images_named(images, LIBRARY_NAME);
	struct elf_range stack = elf_file_section(library->file, TAKEOVER_STACK);
	const struct remote_call call = {
		.function = image_export(library, TAKEOVER_FUNCTION),
		.stack_top = library->bias + stack.address + stack.size,
		.data = takeover,
		.size = sizeof(*takeover),
		// Until an earlier step has worked, the library may be of another version.
		.done_signal = step == TAKEOVER_ADOPT ? &takeover->done_signal : NULL
	};
	*takeover = (struct takeover){ .magic = SESSION_MAGIC,
				       .step = step,
				       .segment_id = work->repatch->segment_id,
				       .main_stack_top = images->main_stack_top,
				       .vdso = images->vdso };
	struct error *err = call.function && stack.size ? remote_call(work->tracee, thread, &call) : NULL;
	if (err || takeover->result != TAKEOVER_FAILED)
		return err;
	return takeover->code_table ? error_create("it cannot join the recording: it is short of memory, or "
						   "still busy with an earlier one")
				    : error_create("it holds another version of libmcount; use that uftrace, "
						   "or restart the process");
}

static void list_open_calls(const struct work *work, struct stopped_thread *thread)
{
	struct session *session = work->session;
	const GArray *list = tracee_frames(work->tracee, thread);
	const struct stack_frame *frames = (const void *)list->data;
	session->open_calls_are_all = work->repatch->kind != REPATCH_UPDATE;
	session->open_call_count = list->len - 1;
	for (guint i = 0; i + 1 < list->len; i++)
		session->open_calls[i] =
			(struct open_call){ .address = frames[i].address,
					    .slot = return_slot_below(frames[i + 1].stack_pointer),
					    .return_address = frames[i + 1].address,
					    .keeps_return_address = images_may_catch_at(
						    work->tracee->images, frames[i + 1].address) };
}

// Each thread takes libmcount's lock for that, which stays free only as long as all the others stand still.
static struct error *adopt_open_calls(struct work *work)
{
	const GPtrArray *threads = work->tracee->stopped;
	struct error *err = NULL;
	for (guint i = 0; !err && i < threads->len; i++) {
		if (is_inside_library(work, threads->pdata[i]))
			continue;
		list_open_calls(work, threads->pdata[i]);
		err = take_step(work, threads->pdata[i], TAKEOVER_ADOPT, &(struct takeover){ 0 });
	}
	return err;
}

static struct error *try_patching(struct work *work, struct stopped_thread *thread, bool *is_done)
{
	struct takeover takeover;
	struct error *err =
		take_step(work, thread, work->is_connected ? TAKEOVER_PREPARE : TAKEOVER_CONNECT, &takeover);
	if (err || takeover.result == TAKEOVER_BUSY)
		return err;
	work->is_connected = true;
	scoped(swap) swap = NULL;
	if ((err = swap_create(work->tracee, takeover.code_table, false, &swap)) || !swap_is_safe(swap))
		return err;
	// Even with tracing off, libc has edits.
	if (work->repatch->kind == REPATCH_ATTACH && swap_is_empty(swap))
		return error_create("it may not make memory executable, as under MemoryDenyWriteExecute; run "
				    "it without that");
	__atomic_fetch_add(&work->session->losses[LOSS_MODULE], swap_apply(swap), __ATOMIC_RELAXED);
	*is_done = true;
	return work->repatch->kind == REPATCH_PAUSE ? NULL : adopt_open_calls(work);
}

// Calls in flight would return safely through their thunks, but backtraces would show those.
static void restore_return_addresses(const struct work *work, struct stopped_thread *thread)
{
	const struct image *library = images_named(work->tracee->images, LIBRARY_NAME);
	const GArray *list = tracee_frames(work->tracee, thread);
	const struct stack_frame *frames = (const void *)list->data;
	for (guint i = 1; i + 1 < list->len; i++) {
		uint64_t slot = return_slot_below(frames[i].stack_pointer), word;
		if (images_at(work->tracee->images, frames[i].address) == library &&
		    !images_may_catch_at(work->tracee->images, frames[i + 1].address) &&
		    tracee_read(work->tracee, slot, &word, sizeof(word)) && word == frames[i].address)
			tracee_write(work->tracee, slot, &frames[i + 1].address, sizeof(word));
	}
}

static struct error *try_restoring(struct work *work, struct stopped_thread *thread, bool *is_done)
{
	struct takeover takeover;
	struct error *err = NULL;
	if (!work->restored) {
		scoped(swap) swap = NULL;
		if ((err = take_step(work, thread, TAKEOVER_DESCRIBE, &takeover)) ||
		    takeover.result == TAKEOVER_BUSY ||
		    (err = swap_create(work->tracee, takeover.code_table, true, &swap)) ||
		    !swap_is_safe(swap))
			return err;
		swap_apply(swap);
		work->restored = g_steal_pointer(&swap);
		if (work->repatch->kind == REPATCH_DETACH)
			work->tracee->deadline = clock_monotonic_ns() + RELEASE_TIMEOUT_NS;
	}
	const GPtrArray *threads = work->tracee->stopped;
	for (guint i = 0; i < threads->len; i++)
		if (is_inside_library(work, threads->pdata[i]))
			return NULL;
	work->tracee->deadline = clock_monotonic_ns() + REPATCH_TIMEOUT_NS;
	for (guint i = 0; i < threads->len; i++)
		restore_return_addresses(work, threads->pdata[i]);
	err = take_step(work, thread, TAKEOVER_RELEASE, &takeover);
	*is_done = takeover.result == TAKEOVER_DONE;
	return err;
}

typedef struct error *attempt(struct work *work, struct stopped_thread *thread, bool *is_done);

static struct error *repeat_while_busy(struct work *work, attempt *try)
{
	struct tracee *tracee = work->tracee;
	tracee->deadline = clock_monotonic_ns() + REPATCH_TIMEOUT_NS;
	for (unsigned tries = 0;; tries++) {
		if (work->repatch->kind != REPATCH_DETACH && !session_recorder(work->session))
			return error_create("the recording has ended");
		uint64_t start = clock_monotonic_ns();
		struct error *err = tracee_stop_all(tracee);
		// It has run a program that cannot be traced.
		bool is_done = !err && work->repatch->kind != REPATCH_ATTACH &&
			       !images_named(tracee->images, LIBRARY_NAME);
		if (!err && !is_done && !images_named(tracee->images, LIBRARY_NAME))
			return error_create("it has just started another program; try again");
		struct stopped_thread *thread = err || is_done ? NULL : find_free_thread(work);
		if (thread)
			err = try(work, thread, &is_done);
		tracee_resume_all(tracee);
		work->repatch->longest_pause =
			MAX(work->repatch->longest_pause, clock_monotonic_ns() - start);
		if (err || is_done)
			return err;
		if (!tracee_wait_for_retry(tracee, tries))
			return work->restored && try == try_restoring
				       ? NULL
				       : error_create("its threads never stand where the code can be "
						      "changed; try again");
	}
}

static struct error *restore(struct work *work)
{
	// If that fails they stay connected, but write nothing.
	if (work->repatch->has_events || work->repatch->kind == REPATCH_ATTACH)
		error_destroy(library_disconnect_tracepoints(work->tracee));
	struct error *err = repeat_while_busy(work, try_restoring);
	g_clear_pointer(&work->restored, swap_destroy);
	return err;
}

struct error *repatch_run(struct repatch *repatch, struct session *session)
{
	scoped(tracee) tracee = NULL;
	struct error *err = tracee_open(repatch->pid, &tracee);
	if (err)
		return err;
	repatch->has_access = true;
	struct work work = { repatch, session, tracee, .is_connected = repatch->kind != REPATCH_ATTACH };
	tracee->deadline = clock_monotonic_ns() + REPATCH_TIMEOUT_NS;
	if (repatch->kind == REPATCH_DETACH)
		return restore(&work);
	// A recorder that was killed has left its patches behind.
	if (repatch->kind == REPATCH_ATTACH)
		err = images_named(tracee->images, LIBRARY_NAME)
			      ? restore(&work)
			      : library_load(tracee, repatch->library_path);
	if (err || (err = repeat_while_busy(&work, try_patching)))
		return err;
	tracee->deadline = clock_monotonic_ns() + REPATCH_TIMEOUT_NS;
	if (repatch->has_events && (err = library_update_tracepoints(tracee)))
		return err;
	return repatch->kind == REPATCH_ATTACH && repatch->traces_python ? library_start_python(tracee)
									 : NULL;
}
