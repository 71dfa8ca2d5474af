#include "record/live/safe_call.h"

#include <pthread.h>
#include <string.h>

#include "abi/tracepoint.h"
#include "plan/machine.h"
#include "record/live/remote_call.h"
#include "record/process.h"
#include "record/program.h"

// After this many rounds without a thread that is certainly safe, one that is very likely safe will do.
#define PATIENT_ROUNDS 150
#define DLOPEN_STACK (32 << 10)

// dlopen() needs the locks that these hold or wait for.
static const char *const locking_functions[] = { "malloc",        "calloc",   "realloc",
						 "free",          "memalign", "posix_memalign",
						 "aligned_alloc", "fork",     "__lll_lock_wait_private" };

static bool is_in_locking_function(const struct image *image, uint64_t address)
{
	for (size_t i = 0; i < G_N_ELEMENTS(locking_functions); i++) {
		struct elf_range range = elf_file_find_export(image->file, locking_functions[i], NULL);
		if (address - image->bias - range.address < range.size)
			return true;
	}
	return false;
}

// A return through one of libmcount's thunks that is still to come does not count.
static bool is_in_tracer(const struct image *image, uint64_t address, bool is_innermost)
{
	return image_is_named(image, TRACEPOINT_LIBRARY_FAMILY) ||
	       (image_is_named(image, LIBRARY_NAME) && (is_innermost || image_has_code_at(image, address)));
}

static bool can_call_dlopen(const struct tracee *tracee, struct stopped_thread *thread, bool is_patient)
{
	const struct image *libc = images_named(tracee->images, "libc.so."),
			   *loader = images_named(tracee->images, MACHINE_LOADER);
	const GArray *frames = tracee_frames(tracee, thread);
	bool is_blocked = thread_is_blocked(&thread->state) || thread->cut_transfer.result,
	     is_in_runtime = true;
	for (guint i = 0; i < frames->len; i++) {
		const struct stack_frame *frame = &g_array_index(frames, struct stack_frame, i);
		uint64_t address = frame->address - !frame->is_interrupted;
		const struct image *image = images_at(tracee->images, address);
		is_in_runtime &= !image || image == libc || image == loader;
		if (!image)
			continue;
		bool is_allocator = image != libc && image != loader && image_export(image, "malloc");
		if (is_in_locking_function(image, address) || is_in_tracer(image, address, !i) ||
		    (is_in_runtime && image == loader) || (is_allocator && !image->is_program))
			return false;
		// A function that libc calls in turn may hold anything. One that the program called is likely
		// memcpy.
		if (is_in_runtime && !is_blocked && (i || is_patient))
			return false;
		// A tail call hides where an allocator was entered, and a constructor is called with the
		// loader at work.
		if (is_patient &&
		    ((i && frame->is_interrupted) || (!is_blocked && (is_allocator || image == loader))))
			return false;
	}
	return frames->len;
}

// The loader's locks are recursive mutexes somewhere in its _rtld_global. Of uint32_t.
static GArray *loader_lock_owners(const struct tracee *tracee)
{
	GArray *owners = g_array_new(false, false, sizeof(uint32_t));
	const struct image *loader = images_named(tracee->images, MACHINE_LOADER);
	struct elf_range data = loader ? elf_file_section(loader->file, ".data") : (struct elf_range){ 0 };
	g_autofree uint8_t *bytes = g_malloc(data.size);
	if (!data.size || !tracee_read(tracee, loader->bias + data.address, bytes, data.size))
		return owners;
	pthread_mutex_t mutex;
	for (size_t at = 0; at + sizeof(mutex) <= data.size; at += _Alignof(pthread_mutex_t)) {
		memcpy(&mutex, bytes + at, sizeof(mutex));
		uint32_t owner = mutex.__data.__owner;
		bool is_held = mutex.__data.__kind == PTHREAD_MUTEX_RECURSIVE &&
			       mutex.__data.__lock - 1U < 2 && mutex.__data.__count && owner &&
			       mutex.__data.__nusers == 1;
		if (is_held && !(owners->len && g_array_index(owners, uint32_t, 0) == owner))
			g_array_append_val(owners, owner);
	}
	return owners;
}

// A thread that holds the loader's lock may take it again. Any other might wait for it for ever.
static bool is_clear_of_lock(const struct tracee *tracee, uint32_t tid)
{
	g_autoptr(GArray) owners = loader_lock_owners(tracee);
	return !owners->len || (owners->len == 1 && g_array_index(owners, uint32_t, 0) == tid);
}

// 0 if there is none. Below the main stack nothing is in use, whatever stack its thread is on.
static uint64_t find_stack_room(const struct tracee *tracee, struct stopped_thread *thread)
{
	uint64_t room = remote_stack_room(tracee, thread, DLOPEN_STACK);
	if (room || thread->tid != tracee->pid)
		return room;
	g_autoptr(GArray) mappings = mappings_read(tracee->pid);
	const struct mapping *main_stack = mappings ? mappings_find(mappings, "[stack]") : NULL;
	return main_stack ? main_stack->start : 0;
}

static struct error *try_each_thread(struct tracee *tracee, bool is_patient, struct stopped_thread **ret)
{
	g_autoptr(GArray) tids = process_threads(tracee->pid);
	for (guint i = 0; i < tids->len; i++) {
		uint32_t tid = g_array_index(tids, uint32_t, i);
		struct stopped_thread *thread = NULL;
		struct error *err =
			is_clear_of_lock(tracee, tid) ? tracee_stop_thread(tracee, tid, &thread) : NULL;
		if (err || (thread && (err = images_refresh(tracee->pid, &tracee->images))))
			return err;
		if (thread && can_call_dlopen(tracee, thread, is_patient) && is_clear_of_lock(tracee, tid) &&
		    find_stack_room(tracee, thread)) {
			*ret = thread;
			return NULL;
		}
		tracee_resume_all(tracee);
	}
	if (process_has_ended(tracee->pid, true))
		return error_create("it has ended");
	return is_patient || !process_is_stopped(tracee->pid)
		       ? NULL
		       : error_create("it is stopped where it cannot load a library; continue it first");
}

static struct error *stop_safe_thread(struct tracee *tracee, struct stopped_thread **ret)
{
	for (unsigned round = 0;; round++) {
		struct error *err = try_each_thread(tracee, round < PATIENT_ROUNDS, ret);
		if (err || *ret)
			return err;
		if (!tracee_wait_for_retry(tracee, round))
			return error_create("each of its threads stays inside the allocator or the loader; "
					    "try again later");
	}
}

// The address of the thread's pointer to what dlerror() will say, or has said. 0 if it is not found.
static uint64_t find_last_error(const struct tracee *tracee, const struct stopped_thread *thread)
{
	const struct image *libc = images_named(tracee->images, "libc.so.");
	uint64_t slot = libc ? image_relocated_slot(libc, "__libc_dlerror_result") : 0, offset;
	return slot && tracee_read(tracee, slot, &offset, sizeof(offset))
		       ? thread_pointer(&thread->state, thread->tid) + offset
		       : 0;
}

struct error *safe_call(struct tracee *tracee, const char *library, const char *name, void *data, size_t size,
			uint64_t second_argument)
{
	struct stopped_thread *thread = NULL;
	struct error *err = stop_safe_thread(tracee, &thread);
	if (!thread)
		return err;
	const struct remote_call call = { .function =
						  image_export(images_named(tracee->images, library), name),
					  .stack_top = find_stack_room(tracee, thread),
					  .data = data,
					  .size = size,
					  .second_argument = second_argument };
	// dlopen() would free the thread's last error.
	uint64_t place = find_last_error(tracee, thread), last_error = 0;
	if (place && tracee_read(tracee, place, &last_error, sizeof(last_error)))
		tracee_write(tracee, place, &(uint64_t){ 0 }, sizeof(last_error));
	err = call.function ? remote_call(tracee, thread, &call)
			    : error_create("its %s has no %s; restart the process", library, name);
	if (place)
		tracee_write(tracee, place, &last_error, sizeof(last_error));
	// Going on may need a library that the call has loaded.
	if (!err)
		err = images_refresh(tracee->pid, &tracee->images);
	tracee_resume_all(tracee);
	return err;
}
