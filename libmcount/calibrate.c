#include "libmcount/calibrate.h"

#include "libmcount/clock.h"
#include "libmcount/thread.h"
#include "libmcount/thunks.h"

#define WARM_UP_CALLS 4
#define MEASURED_CALLS 32
#define MAX_TRIES 20
#define WORK_STEPS 8

// Calls an empty function through a stub and the fast hooks. The call returns to calibration_return.
void calibration_calls(unsigned count);
extern INTERNAL const char calibration_return[];

// One thread at a time has these.
static bool is_in_use;
static _Alignas(sizeof(struct frame)) struct frame frames[2];
static union {
	struct ring ring;
	uint64_t room[sizeof(struct ring) / sizeof(uint64_t) + RING_RECORD_WORDS];
} scratch;
static struct ring *const scratch_cell = &scratch.ring;

__attribute__((noinline)) static void do_nothing(unsigned count)
{
	__asm__ volatile("" ::"r"(count));
}

// A program's own work overlaps with the hooks, so calls that do nothing else would overstate their cost.
// Work before every other call comes closest to what SQLite, Lua and C++ containers are seen to pay.
__attribute__((noinline)) static void work_and_call(void (*call)(unsigned), unsigned count)
{
	for (uint64_t value = 1; count--; call(1)) {
		if (count % 2)
			continue;
#pragma GCC unroll 16
		for (int step = 0; step < WORK_STEPS; step++) {
			value += value >> 3;
			__asm__ volatile("" : "+r"(value));
		}
	}
}

static void run_on_scratch_ring(void)
{
	struct thread_local saved = local;
	frames[0] = (struct frame){ .slot = UINTPTR_MAX, .filter.depth_left = 1 };
	scratch.ring.state = state_of(0, frames);
	scratch.ring.limit = RING_RECORD_WORDS;
	local.stubs = (struct stub_thread_data){ .ring = &scratch_cell };
	local.ring = scratch_cell;
	local.last_frame = frames + 1;
	// A commit that failed would go on in the general hooks.
	local.sequence = &local.no_sequence;
	work_and_call(calibration_calls, WARM_UP_CALLS + MEASURED_CALLS + 1);
	local = saved;
}

static uint64_t ticks_between(const uint64_t *words, unsigned first, unsigned second)
{
	return ((words[second] | EVENT_CODE_MASK) - words[first]) >> EVENT_CODE_BITS;
}

// False if the thread was interrupted.
static bool measure(void)
{
	run_on_scratch_ring();
	const uint64_t *words = scratch.ring.words + 2 * WARM_UP_CALLS;
	uint64_t inside = 0, shortest = UINT64_MAX, total = ticks_between(words, 0, 2 * MEASURED_CALLS);
	for (unsigned i = 0; i < 2 * MEASURED_CALLS; i += 2) {
		uint64_t whole = ticks_between(words, i, i + 2);
		shortest = whole < shortest ? whole : shortest;
		inside += ticks_between(words, i, i + 1);
	}
	// A slow counter may not tick at all during a call.
	if (total > 2 * (shortest + 1) * MEASURED_CALLS)
		return false;
	uint64_t stamps[2] = { clock_stamp() };
	work_and_call(do_nothing, 4 * MEASURED_CALLS);
	stamps[1] = clock_stamp();
	uint64_t unhooked = ticks_between(stamps, 0, 1) / 4;
	if (unhooked > total / 2)
		return false;
	total -= unhooked;
	inside = inside < total ? inside : total;
	struct hook_cost *cost = &recorder.session->hook_cost;
	__atomic_fetch_add(&cost->calls, MEASURED_CALLS, __ATOMIC_RELAXED);
	__atomic_fetch_add(&cost->ticks, total, __ATOMIC_RELAXED);
	__atomic_fetch_add(&cost->ticks_inside, inside, __ATOMIC_RELAXED);
	return true;
}

void calibrate_hooks(void)
{
	uintptr_t caller = (uintptr_t)calibration_return;
	if ((!thunk_find(caller) && !thunk_create(caller)) ||
	    __atomic_test_and_set(&is_in_use, __ATOMIC_ACQUIRE))
		return;
	// The first runs find cold caches.
	for (int tries = 0; tries < MAX_TRIES && !measure() && !recorder.session->hook_cost.calls; tries++)
		continue;
	__atomic_clear(&is_in_use, __ATOMIC_RELEASE);
}
