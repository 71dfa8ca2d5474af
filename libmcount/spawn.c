// Follows the program into its children. A fork is noticed however it is made: see memory_take_fork_notice().
#include <fcntl.h>
#include <sched.h>

#include "libmcount/fiber.h"
#include "libmcount/memory.h"
#include "libmcount/ring.h"
#include "libmcount/sandbox.h"
#include "libmcount/start.h"
#include "libmcount/wrappers.h"

// Larger environments are built in a mapping: posix_spawn gives its child little stack.
#define STACK_ENVIRONMENT_BYTES 4096

// The arguments of one of the exec functions.
struct exec {
	wide_function original; // it ignores the arguments that it does not have
	long arguments[6];
	unsigned environment_index;
	int directory;
	const char *path;
};

static long call_original(const struct exec *exec)
{
	const long *arguments = exec->arguments;
	return exec->original(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
			      arguments[5], 0);
}

// Copies the LD_PRELOAD entry to add into `entry`. False if the new program cannot be traced.
static bool ask_recorder(const struct exec *exec, const char *preload, char *entry, size_t room)
{
	BLOCK_SIGNALS_IN_SCOPE();
	scoped_request request = request_begin(REQUEST_EXEC, exec->directory);
	if (!request)
		return false;
	request_add_text(request, request_add_text(request, 0, exec->path), preload);
	if (!request_send(request) || !request->result || text_length(request->text) >= room)
		return false;
	memcpy(entry, request->text, text_length(request->text) + 1);
	// After a change of user or root, the loader would complain on stderr.
	return !system_call(SYS_faccessat, AT_FDCWD, library_path(), R_OK);
}

static void tell_recorder(enum request_kind kind)
{
	BLOCK_SIGNALS_IN_SCOPE();
	scoped_request request = request_begin(kind, 0);
	if (request)
		request_send(request);
}

static long exec_traced(struct exec *exec)
{
	if (!recorder_is_active() || !exec->path)
		return call_original(exec);

	const char *const *environment = (const char *const *)exec->arguments[exec->environment_index];
	const char *preload = "", *value;
	size_t count = 0;
	for (; environment && environment[count]; count++)
		if ((value = text_after(environment[count], PRELOAD_VARIABLE)))
			preload = value;

	// The recorder may add a sanitizer's runtime, which insists on being first.
	size_t list_size = (count + 3) * sizeof(char *);
	size_t size = list_size + text_length(preload) + text_length(library_path()) + 256;
	bool is_mapped = size > STACK_ENVIRONMENT_BYTES;
	const char **extended = !sandbox_allows_starting() ? NULL
				: is_mapped                ? memory_map(0, size, 0)
							   : __builtin_alloca(size);
	if (!extended) {
		recorder_count_loss(LOSS_PROGRAM);
		return call_original(exec);
	}
	char *entry = (char *)extended + list_size;
	if (ask_recorder(exec, preload, entry, size - list_size)) {
		memcpy(extended, environment, count * sizeof(char *));
		extended[count] = session_variable();
		extended[count + 1] = entry;
		extended[count + 2] = NULL;
		// Not a cast, which crashes the analyzer of clang-tidy 14.
		memcpy(&exec->arguments[exec->environment_index], &extended, sizeof(extended));
	}
	long result = call_original(exec);
	tell_recorder(REQUEST_EXEC_FAILED);
	if (is_mapped)
		system_call(SYS_munmap, extended, size);
	return result;
}

long wrap_execve(long a, long b, long c, long d, long e, original_function original)
{
	return exec_traced(
		&(struct exec){ (void *)original, { a, b, c, d, e }, 2, AT_FDCWD, (const char *)a });
}

long wrap_execveat(long a, long b, long c, long d, long e, original_function original)
{
	return exec_traced(&(struct exec){ (void *)original, { a, b, c, d, e }, 3, (int)a, (const char *)b });
}

long wrap_fexecve(long a, long b, long c, long d, long e, original_function original)
{
	return exec_traced(&(struct exec){ (void *)original, { a, b, c, d, e }, 2, (int)a, c ? "" : NULL });
}

long wrap_fork(long a, long b, long c, long d, long e, original_function original)
{
	long result = original(a, b, c, d, e);
	if (!(pid_t)result && recorder_is_active())
		thread_disown_ring();
	return result;
}

long wrap_exit(long a, long b, long c, long d, long e, original_function original)
{
	if (recorder_is_active() && recorder.session->settings.reports_exits)
		tell_recorder(REQUEST_EXIT);
	return original(a, b, c, d, e);
}

long wrap_syscall(long number, long a, long b, long c, long d, long e, long f, wide_function original)
{
	if ((int)number == SYS_seccomp || (int)number == SYS_prctl) {
		long result = original(number, a, b, c, d, e, f);
		if (result >= 0)
			sandbox_notice((int)number, a, b, c);
		return result;
	}
	if ((int)number == SYS_execve)
		return exec_traced(
			&(struct exec){ original, { number, a, b, c }, 3, AT_FDCWD, (const char *)a });
	return exec_traced(&(struct exec){ original, { number, a, b, c, d, e }, 4, (int)a, (const char *)b });
}

long wrap_clone(long function, long stack, long flags, long d, long e, long f, long g, wide_function original)
{
	if ((flags & (CLONE_VM | CLONE_SETTLS | CLONE_VFORK)) == CLONE_VM)
		thread_share();
	return original(function, stack, flags, d, e, f, g);
}

// A vfork child runs on its parent's memory while the parent waits. It borrows the ring, and works on a
// copy of the return stack.
void vfork_begin(void)
{
	struct cursor cursor;
	if (recorder_is_active() && cursor_acquire(&cursor))
		local.thread->vfork_calls++;
}

static void lend_thread(struct thread *thread)
{
	struct fiber *parent = thread->fiber, *copy;
	{
		LOCK_IN_SCOPE();
		copy = fiber_create();
	}
	if (!copy)
		return;
	parent->top = ring_top();
	thread->vfork_parent = parent;
	thread->was_paused_at_vfork = thread->is_paused;
	size_t depth = parent->top - parent->frames;
	copy->floor = parent->floor;
	copy->home = parent->home;
	fiber_install(copy, copy->frames);
	if (!fiber_reserve(depth + 1))
		depth = 0;
	memcpy(copy->frames, parent->frames, (depth + 1) * sizeof(struct frame));
	ring_set_top(copy->frames + depth);
	thread_begin_task(ORIGIN_VFORK, thread->tid);
}

static void take_thread_back(struct thread *thread)
{
	struct fiber *copy = thread->fiber;
	ring_put(RING_TASK_RETURN, NULL, 0);
	fiber_install(thread->vfork_parent, thread->vfork_parent->top);
	thread->vfork_parent = NULL;
	// If tracing was switched meanwhile, only the child's task has heard of it.
	if (thread->is_paused != thread->was_paused_at_vfork)
		__atomic_store_n(&local.ring->limit, RING_ATTENTION, __ATOMIC_SEQ_CST);
	thread->is_paused = thread->was_paused_at_vfork;
	thread->switched_while_paused = thread->is_paused;
	LOCK_IN_SCOPE();
	fiber_destroy(copy);
}

void vfork_end(int result)
{
	struct cursor cursor;
	struct thread *thread = local.thread;
	if (!cursor_load(&cursor) || !thread->vfork_calls)
		return;
	BLOCK_SIGNALS_IN_SCOPE();
	// A vfork child's own vfork children go on as part of it.
	if (result == 0 && thread->vfork_calls == 1)
		lend_thread(thread);
	else if (result != 0 && --thread->vfork_calls == 0 && thread->vfork_parent)
		take_thread_back(thread);
}
