// Another process under ptrace. Only the thread that opened it may use it; when that thread ends, the
// kernel lets go of whatever it still holds. Every wait ends at the deadline.
#pragma once

#include <time.h>

#include "plan/thread_state.h"
#include "record/live/images.h"

struct stopped_thread {
	uint32_t tid;
	struct thread_state state;
	struct system_call cut_transfer; // what the stop cut short; its result is 0 if nothing
	GArray *frames;                  // see tracee_frames()
};

struct tracee {
	uint32_t pid;
	int memory;
	uint64_t deadline; // on the monotonic clock
	timer_t wake_timer;
	struct images *images;
	GPtrArray *stopped; // of struct stopped_thread
};

struct error *tracee_open(uint32_t pid, struct tracee **ret);
void tracee_destroy(struct tracee *tracee);
DEFINE_SCOPED(tracee, tracee_destroy)

// `*ret` is NULL if the thread has ended.
struct error *tracee_stop_thread(struct tracee *tracee, uint32_t tid, struct stopped_thread **ret);
// Also brings `images` up to date.
struct error *tracee_stop_all(struct tracee *tracee);
// Reads the registers at a stop, and hides from the program what that has done to its system call.
bool tracee_load_state(const struct tracee *tracee, struct stopped_thread *thread);
void tracee_resume_all(struct tracee *tracee);
// Lets the threads run for a moment before another try. False once the deadline has passed.
bool tracee_wait_for_retry(struct tracee *tracee, unsigned tries);

bool tracee_read(const struct tracee *tracee, uint64_t address, void *bytes, size_t size);
bool tracee_write(const struct tracee *tracee, uint64_t address, const void *bytes, size_t size);
// Of struct stack_frame.
const GArray *tracee_frames(const struct tracee *tracee, struct stopped_thread *thread);
void tracee_move(struct stopped_thread *thread, uint64_t next_address);
