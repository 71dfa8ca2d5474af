#include "libmcount/control.h"

#include "libmcount/fiber.h"
#include "libmcount/modules.h"
#include "libmcount/ring.h"

#define KERNEL_SA_RESTORER 0x04000000

struct kernel_sigaction {
	void (*handler)(int);
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

void signal_return(void);

static bool is_on;
static uint32_t seen_switch;
static struct kernel_sigaction original_actions[MAX_SIGNAL + 1];

bool control_is_on(void)
{
	return __atomic_load_n(&is_on, __ATOMIC_SEQ_CST);
}

void control_switch(bool on)
{
	__atomic_store_n(&is_on, on, __ATOMIC_SEQ_CST);
	threads_call_attention();
}

void control_finish(void)
{
	__atomic_store_n(&recorder.session->is_finished, true, __ATOMIC_SEQ_CST);
	threads_call_attention();
	recorder_wake();
}

static void on_signal(int number)
{
	enum signal_action action = recorder.session->settings.signal_actions[number];
	if (action == SIGNAL_FINISH)
		control_finish();
	else
		control_switch(action == SIGNAL_TRACE_ON);
}

void control_start(void)
{
	const struct session_settings *settings = &recorder.session->settings;
	const struct kernel_sigaction action = { .handler = on_signal,
						 .flags = SA_RESTART | KERNEL_SA_RESTORER,
						 .restorer = signal_return };
	seen_switch = recorder.session->trace_switch;
	is_on = seen_switch & 1;
	for (int number = 1; number <= MAX_SIGNAL; number++)
		if (settings->signal_actions[number] != SIGNAL_NONE)
			system_call(SYS_rt_sigaction, number, &action, &original_actions[number],
				    sizeof(action.mask));
}

void control_stop(void)
{
	for (int number = 1; number <= MAX_SIGNAL; number++)
		if (recorder.session->settings.signal_actions[number] != SIGNAL_NONE)
			system_call(SYS_rt_sigaction, number, &original_actions[number], NULL,
				    sizeof(uint64_t));
}

void control_follow(void)
{
	struct thread *thread = local.thread;
	struct session *session = recorder.session;
	if (__atomic_load_n(&session->is_finished, __ATOMIC_SEQ_CST))
		recorder.is_stopped = true;

	uint32_t generation = __atomic_load_n(&session->generation, __ATOMIC_ACQUIRE);
	if (thread->filter_generation != generation) {
		thread->filter_generation = generation;
		fiber_refilter();
	}

	modules_follow_throttling();
	uint32_t last_switch = __atomic_load_n(&session->trace_switch, __ATOMIC_SEQ_CST);
	if (last_switch != __atomic_load_n(&seen_switch, __ATOMIC_SEQ_CST)) {
		__atomic_store_n(&is_on, last_switch & 1, __ATOMIC_SEQ_CST);
		__atomic_store_n(&seen_switch, last_switch, __ATOMIC_SEQ_CST);
	}
	bool pauses = !control_is_on();
	if (pauses == thread->is_paused)
		return;
	thread->is_paused = pauses;
	if (pauses)
		ring_put(OP_PAUSE, NULL, 0);
	else
		fiber_announce_frames(thread->switched_while_paused);
	thread->switched_while_paused = false;
}
