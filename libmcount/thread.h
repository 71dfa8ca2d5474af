// A traced thread: its return stack, its ring, and the commit that moves both at once.
#pragma once

#include "abi/plan.h"
#include "abi/ring.h"
#include "libmcount/readings.h"
#include "libmcount/recorder.h"
#include "runtime/commit.h"

enum frame_flag {
	FRAME_HIDDEN = 1 << 0,    // filtered out; it is here for what it hands down
	FRAME_UNSEEN = 1 << 1,    // entered while tracing was off
	FRAME_NO_THUNK = 1 << 2,  // nothing will tell of its return
	FRAME_RETVAL = 1 << 3,    // its result is wanted
	FRAME_RECOVERS = 1 << 4,  // its callers' return addresses are real until it returns
	FRAME_UNMATCHED = 1 << 5, // its rule's condition did not hold
	FRAME_RECOVERED = 1 << 6, // a callee made its return address real
	FRAME_SAMPLED = 1 << 7,   // read= or -W want a look before its exit
};

// A longer run of tail calls replaces its last frame, so that it takes constant memory.
#define MAX_TAIL_CALLS 15

struct frame {
	// Where its return address is. For -finstrument-functions, that of the call to the entry hook,
	// plus 1: the function's own calls use the same word, and must count as deeper.
	uintptr_t slot;
	union {
		struct {
			uint32_t function;
			uint8_t flags;
			uint8_t tail_calls; // the frames just below that share its slot
			uint16_t reserved;
		};
		uint64_t identity;
	};
	union {
		struct filter_state filter; // depth_left is 0 whenever filter_is_closed()
		uint64_t filter_word;
	};
	uintptr_t return_address; // with FRAME_NO_THUNK
};
_Static_assert(sizeof(struct frame) == 1 << STATE_FRAME_SHIFT, "the state word counts in frames");

// Building a frame's words from their members in memory would stall the processor.
static inline uint64_t frame_identity(uint32_t function, uint8_t flags, uint8_t tail_calls)
{
	return function | (uint64_t)flags << 32 | (uint64_t)tail_calls << 40;
}

struct fiber;

struct thread {
	struct thread *next;
	struct ring **ring; // a fork cell
	uint32_t tid;
	uint32_t limit; // of the ring, for the general hooks
	uint32_t filter_generation;
	uint32_t recording; // which of the process's recordings it last took part in
	uint32_t forks;     // that the process had gone through when it was listed
	bool is_paused;
	bool switched_while_paused;
	bool throws_without_thunks;

	struct fiber *fiber;          // the stack that it is on
	struct fiber *suspended_home; // its own stack, while it is on another
	uintptr_t home_low, home_high;

	struct drafts *drafts; // of tracepoints
	uint64_t **counters;   // see counters.h

	struct pmu_counters pmu;
	int32_t reported_cpu; // for -W, plus 1

	struct fiber *vfork_parent; // set while a vfork child runs in this thread's place
	uint32_t vfork_calls;
	bool was_paused_at_vfork;
};

// With tracing off, the fast hooks keep the return stack all the same, for when it comes back on.
struct fast_mode {
	uint64_t push_step, pop_step; // for the state word: its head moves only while tracing is on
	uint64_t identity;            // the flags of a new frame, in their place
	const uint64_t *coarse_time;  // read in place of the counter, unless it is NULL
};

// What the fast hooks read.
struct thread_local
{
	struct stub_thread_data stubs;
	struct ring *ring; // a copy of *stubs.ring, so that a hook need not wait for that

	struct fast_mode mode;
	uint64_t *sequence;       // the thread's rseq_cs field
	struct frame *last_frame; // the top may not go past it
	struct frame *top;        // a copy for a forked child, which cannot trust the shared state word
	struct thread *thread;
	uint32_t failures;
	bool is_unguarded; // its commits are restartable sequences
	bool is_shared;
	uint32_t guard_owner; // a thread id
	uint64_t no_sequence;
};

extern INTERNAL __thread struct thread_local local;

// A thread's state at one moment. A commit from it fails if anything has happened since.
struct cursor {
	struct ring *ring;
	uint64_t state;
	struct frame *top;
};

static inline struct frame *state_top(uint64_t state)
{
	return (struct frame *)((state & ((1ULL << STATE_HEAD_SHIFT) - 1)) << STATE_FRAME_SHIFT);
}

static inline uint64_t state_of(uint32_t head, const struct frame *top)
{
	return (uint64_t)head << STATE_HEAD_SHIFT | (uintptr_t)top >> STATE_FRAME_SHIFT;
}

static inline uint64_t state_moved(uint64_t state, uint32_t words, int frames)
{
	return state + ((uint64_t)words << STATE_HEAD_SHIFT) + frames;
}

// False if the thread has no ring of its own yet.
static inline bool cursor_load(struct cursor *cursor)
{
	if (unlikely(!*local.stubs.ring))
		return false;
	cursor->ring = local.ring;
	// Only this thread and its signal handlers write it.
	cursor->state = __atomic_load_n(&cursor->ring->state, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_ACQUIRE);
	cursor->top = state_top(cursor->state);
	return true;
}

// Whether what was read since the cursor was loaded belongs with it.
static inline bool cursor_is_current(const struct cursor *cursor)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return __atomic_load_n(&cursor->ring->state, __ATOMIC_RELAXED) == cursor->state;
}

// Sees to all that is due: starting the thread, a fork, a full ring, new settings. False if the thread
// cannot record.
bool thread_service(void);

// A cursor with room for a record.
static inline bool cursor_acquire(struct cursor *cursor)
{
	while (unlikely(!cursor_load(cursor) || state_head(cursor->state) >= local.thread->limit ||
			cursor->ring->limit == RING_ATTENTION))
		if (!recorder_is_active() || !thread_service())
			return false;
	return true;
}

// Writes `count` words, and moves the top by `frames`. `frame`, if not NULL, becomes the new top.
static inline bool cursor_commit(const struct cursor *cursor, const uint64_t *words, uint32_t count,
				 int frames, const struct frame *frame)
{
	struct word_copy events = { cursor->ring->words + state_head(cursor->state), words, count };
	struct word_copy top = { cursor->top + frames, frame, frame ? sizeof(*frame) / sizeof(uint64_t) : 0 };
	if (!commit_copies(local.sequence, cursor->ring, cursor->state,
			   state_moved(cursor->state, count, frames), events, top, &local.stubs.muted_below))
		return false;
	local.top = cursor->top + frames;
	return true;
}

// Makes commits indivisible where the kernel does not: by blocking signals, and by a lock if the thread's
// storage is shared.
struct guard {
	uint64_t signal_mask;
	bool is_up;
	bool has_lock;
};

struct guard guard_raise(void);
void guard_lower(const struct guard *guard);

static inline void unguard(const struct guard *guard)
{
	if (unlikely(guard->is_up))
		guard_lower(guard);
}

#define GUARD_COMMITS_IN_SCOPE()                                             \
	__attribute__((cleanup(unguard), unused)) const struct guard guard = \
		likely(local.is_unguarded) ? (struct guard){ 0 } : guard_raise()

// The thread is about to clone another that runs on the same thread-local storage. The two take turns in the
// hooks from then on, and are recorded as fibers of one task.
void thread_share(void);
// For a forked child. If a signal handler forked, the hook that it interrupted goes on in the child too, and
// still has the parent's ring in hand. This makes that hook start over.
void thread_disown_ring(void);
void threads_start(uintptr_t main_stack_top);
// Takes every thread's ring away.
void threads_stop(void);
// Makes each thread of this process call thread_service() at its next event.
void threads_call_attention(void);
// The recorder looks at names only now and then, and a short thread may be gone by that time.
void thread_report_name(void);
// Tells the recorder that this thread's events are a new task's from here on, with its frames open.
void thread_begin_task(enum task_origin origin, uint32_t parent_tid);
