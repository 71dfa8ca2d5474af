// A thread's life: its first call, a fork, and changes to its settings. All of it runs with signals
// blocked. Nothing runs when a thread ends; a later thread takes over what it had.
#include "libmcount/thread.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "libmcount/calibrate.h"
#include "libmcount/control.h"
#include "libmcount/fiber.h"
#include "libmcount/memory.h"
#include "libmcount/ring.h"

// How many threads a new one looks at for one that has ended.
#define REUSE_PROBES 4
// After a failure to start, this many calls go by before the next try.
#define RETRY_INTERVAL 4096
#define MAX_MAIN_STACK (1UL << 36)

static struct ring *const no_ring;
__thread struct thread_local local = { .stubs.ring = &no_ring };
static bool has_restartable_sequences;

// glibc 2.35 and later register an area for each thread.
extern const ptrdiff_t __rseq_offset __attribute__((weak));
extern const unsigned int __rseq_size __attribute__((weak));
#define RSEQ_CS_OFFSET 8

static struct thread *threads, *next_to_probe;
static uintptr_t main_stack_low, main_stack_high;
static bool is_forked;
static uint32_t recording, forks;

void threads_start(uintptr_t main_stack_top)
{
	struct rlimit limit = { 0 };
	system_call(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
	main_stack_high = main_stack_top;
	main_stack_low = main_stack_top - (limit.rlim_cur < MAX_MAIN_STACK ? limit.rlim_cur : MAX_MAIN_STACK);
	has_restartable_sequences = &__rseq_size && __rseq_size;
	recording++;
}

static void notice_fork(void)
{
	if (memory_take_fork_notice()) {
		threads = next_to_probe = NULL;
		is_forked = true;
		forks++;
	}
}

void threads_stop(void)
{
	notice_fork();
	is_forked = false;
	for (struct thread *thread = threads; thread; thread = thread->next) {
		*thread->ring = NULL;
		if (thread->counters)
			memset(thread->counters, 0, PAGE_BYTES);
	}
}

// glibc puts a thread's descriptor at the top of its stack, and the stack's address and size next to
// each other somewhere in the descriptor. Only they can be a pair whose range ends just above it.
static void find_home_stack(struct thread *thread)
{
	const uintptr_t *descriptor = (const uintptr_t *)(thread_pointer() + THREAD_DESCRIPTOR_START);
	uintptr_t top = (uintptr_t)descriptor;
	thread->home_low = main_stack_low;
	thread->home_high = main_stack_high;
	for (size_t i = 0; i < THREAD_DESCRIPTOR_SIZE / sizeof(*descriptor); i++) {
		uintptr_t low = descriptor[i], size = descriptor[i + 1];
		if (low >= PAGE_BYTES && low + PAGE_BYTES < top && size < low &&
		    low + size - top < THREAD_STACK_OVERHANG) {
			thread->home_low = low;
			thread->home_high = top;
			return;
		}
	}
}

static struct thread *take_ended_thread(void)
{
	long pid = system_call(SYS_getpid);
	for (int probe = 0; probe < REUSE_PROBES && threads; probe++) {
		struct thread *thread = next_to_probe ? next_to_probe : threads;
		next_to_probe = thread->next;
		if (!thread->vfork_parent && system_call(SYS_tgkill, pid, thread->tid, 0) == -ESRCH)
			return thread;
	}
	return NULL;
}

static struct thread *create_thread(void)
{
	static struct thread *spare; // left over from a try that failed
	if (!spare && (spare = memory_allocate(sizeof(*spare))))
		*spare = (struct thread){ 0 };
	if (!spare || !(spare->ring = spare->ring ? spare->ring : memory_allocate_fork_cell()) ||
	    !(spare->fiber = spare->fiber ? spare->fiber : fiber_create()))
		return NULL;
	struct thread *thread = spare;
	spare = NULL;
	return thread;
}

// Not the one that has forked.
static bool is_listed(const struct thread *thread)
{
	return thread->forks == forks;
}

static void enlist(struct thread *thread)
{
	thread->forks = forks;
	thread->next = threads;
	__atomic_store_n(&threads, thread, __ATOMIC_RELEASE);
}

void thread_begin_task(enum task_origin origin, uint32_t parent_tid)
{
	struct ring_task task = { .session = recorder.session_id,
				  .tid = system_call(SYS_gettid),
				  .pid = system_call(SYS_getpid),
				  .parent_tid = parent_tid,
				  .origin = origin };
	system_call(SYS_prctl, PR_GET_NAME, task.name);
	ring_put(RING_TASK, &task, sizeof(task));
	local.thread->reported_cpu = 0;
	if (local.thread->is_paused)
		local.thread->switched_while_paused = true;
	else
		fiber_announce_frames(true);
}

void thread_report_name(void)
{
	if (!recorder_is_active())
		return;
	BLOCK_SIGNALS_IN_SCOPE();
	struct cursor cursor;
	char name[TASK_NAME_SIZE] = { 0 };
	if (local.thread && cursor_acquire(&cursor) && !system_call(SYS_prctl, PR_GET_NAME, name))
		ring_put(RING_TASK_NAME, name, sizeof(name));
}

// The running thread's record, with a ring of its own: new, taken over, or inherited through a fork.
static struct thread *find_thread(uint32_t tid)
{
	LOCK_IN_SCOPE();
	notice_fork();
	struct thread *thread = local.thread;
	if (thread && !is_listed(thread))
		enlist(thread);
	if (!thread && !(thread = take_ended_thread()) && (thread = create_thread()))
		enlist(thread);
	if (!thread)
		return NULL;
	thread->tid = tid;
	if (!*thread->ring) {
		thread->limit = 0;
		*thread->ring = ring_claim();
	}
	local.thread = thread;
	return *thread->ring ? thread : NULL;
}

static bool start_thread(void)
{
	uint32_t tid = system_call(SYS_gettid);
	uint32_t forking_tid = local.sequence && local.thread->recording == recording ? local.thread->tid : 0;
	struct thread *thread = find_thread(tid);
	if (!thread)
		return false;

	thread->recording = recording;
	local.ring = *thread->ring;
	local.stubs.ring = thread->ring;
	local.is_shared &= !forking_tid;
	local.is_unguarded = has_restartable_sequences && !local.is_shared;
	local.sequence = has_restartable_sequences
				 ? (uint64_t *)(thread_pointer() + __rseq_offset + RSEQ_CS_OFFSET)
				 : &local.no_sequence;
	if (forking_tid) {
		ring_set_top(local.top);
		thread_begin_task(ORIGIN_FORK, forking_tid);
		return true;
	}

	thread->suspended_home = NULL;
	thread->is_paused = false;
	find_home_stack(thread);
	fiber_start_empty(thread->fiber);
	if (is_forked && tid == system_call(SYS_getpid))
		thread_begin_task(ORIGIN_FORK, system_call(SYS_getppid));
	else
		thread_begin_task(ORIGIN_THREAD, 0);
	return true;
}

static struct fast_mode choose_fast_mode(bool is_paused)
{
	static const uint64_t no_time;
	return (struct fast_mode){ .push_step = state_moved(0, !is_paused, 1),
				   .pop_step = state_moved(0, !is_paused, -1),
				   .identity = frame_identity(0, is_paused ? FRAME_UNSEEN : 0, 0),
				   .coarse_time = is_paused ? &no_time : recorder.coarse_time };
}

bool thread_service(void)
{
	if (local.failures && local.failures++ % RETRY_INTERVAL)
		return false;
	BLOCK_SIGNALS_IN_SCOPE();
	local.failures = !*local.stubs.ring && !start_thread();
	if (local.failures)
		return false;

	// Cleared first, so that a call for attention from now on is not overwritten below.
	struct ring *ring = *local.stubs.ring;
	int32_t seen = 0;
	__atomic_store_n(&ring->limit, seen, __ATOMIC_SEQ_CST);
	control_follow();
	ring_make_room();
	if (!recorder_is_active()) {
		ring->limit = RING_ATTENTION;
		return false;
	}
	local.mode = choose_fast_mode(local.thread->is_paused);
	if (local.is_unguarded && recorder.session->settings.clock_source != CLOCK_SOURCE_KERNEL)
		__atomic_compare_exchange_n(&ring->limit, &seen, local.thread->limit, false, __ATOMIC_SEQ_CST,
					    __ATOMIC_RELAXED);
	if (ring->limit > 0 && !local.thread->is_paused)
		calibrate_hooks();
	return true;
}

void threads_call_attention(void)
{
	for (struct thread *thread = __atomic_load_n(&threads, __ATOMIC_ACQUIRE); thread;
	     thread = thread->next)
		if (*thread->ring)
			__atomic_store_n(&(*thread->ring)->limit, RING_ATTENTION, __ATOMIC_SEQ_CST);
}

void thread_share(void)
{
	local.is_shared = true;
	local.is_unguarded = false;
	if (recorder_is_active())
		thread_service();
}

void thread_disown_ring(void)
{
	BLOCK_SIGNALS_IN_SCOPE();
	if (!local.ring || *local.stubs.ring || local.thread->recording != recording)
		return;
	struct ring *blank = memory_map((uintptr_t)local.ring, offsetof(struct ring, counters), MAP_FIXED);
	if (blank)
		blank->limit = RING_ATTENTION;
}

struct guard guard_raise(void)
{
	struct guard guard = { .signal_mask = signals_block(), .is_up = true };
	// A forked child has no ring yet, and nobody to share with.
	uint32_t tid = local.is_shared && *local.stubs.ring ? system_call(SYS_gettid) : 0;
	for (uint32_t owner = 0; tid && owner != tid && !guard.has_lock;) {
		// The other one may have been killed in a hook.
		if (owner && !system_call(SYS_sched_yield) && system_call(SYS_tkill, owner, 0) != -ESRCH)
			owner = 0;
		guard.has_lock = __atomic_compare_exchange_n(&local.guard_owner, &owner, tid, false,
							     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
	}
	return guard;
}

void guard_lower(const struct guard *guard)
{
	if (guard->has_lock)
		__atomic_store_n(&local.guard_owner, 0, __ATOMIC_RELEASE);
	signals_restore(&guard->signal_mask);
}
