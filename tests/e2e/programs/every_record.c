// Makes one of each kind of record: values, a jump, a fiber, a marker, a branch, a thread, a fork, a sleep.
#define UFTRACE_PROFILE_BRANCHES
#include <pthread.h>
#include <setjmp.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <uftrace/branch.h>
#include <uftrace/marker.h>

static jmp_buf landing;
static ucontext_t home, away;
static char stack[1 << 16];

static int greet(const char *name, int times)
{
	uftrace_mark(sample, greeting, "name %s", name);
	return likely(times) ? times : 1;
}

static void jump(void)
{
	longjmp(landing, 1);
}

static void *nap(void *unused)
{
	usleep(1000);
	return unused;
}

static void fiber(void)
{
	swapcontext(&away, &home);
	greet("fiber", 0);
}

int main(void)
{
	greet("world", 2);
	if (!setjmp(landing))
		jump();
	getcontext(&away);
	away.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	away.uc_link = &home;
	makecontext(&away, fiber, 0);
	swapcontext(&home, &away);
	swapcontext(&home, &away);
	pthread_t thread;
	pthread_create(&thread, NULL, nap, NULL);
	pthread_join(thread, NULL);
	if (!fork())
		_exit(greet("child", 3));
	return wait(NULL) < 0;
}
