// A 10 kHz timer interrupts a call-heavy loop, and its handler calls traced functions.
// expect-calls: count_tick=500
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#include "traced.h"

enum {
	TICKS = 500
};
static volatile sig_atomic_t ticks;

DEFINE_LEAF

TRACED static int count_tick(int seen)
{
	volatile int before = seen;
	return before + 1;
}

static void on_alarm(int sig)
{
	if (sig == SIGALRM && ticks < TICKS)
		ticks = count_tick(ticks);
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_alarm, .sa_flags = SA_RESTART };
	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
	int wrong = 0;
	for (int i = 0; ticks < TICKS; i = (i + 1) % 1000)
		wrong += leaf(i) != i + 1;
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	printf("ticks %d wrong %d\n", ticks, wrong);
	return 0;
}
