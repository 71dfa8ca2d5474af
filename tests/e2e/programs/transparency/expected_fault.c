// A handler knows a faulting load by its address and resumes elsewhere, as with HotSpot's SafeFetch.
// expect-calls: is_readable=20
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#include "traced.h"

#ifdef __x86_64__
#define PC(context) (context).gregs[REG_RIP]
#define FETCH "mov (%rdi), %eax; ret\n"
#define GIVE_UP "mov %esi, %eax; ret\n"
#else
#define PC(context) (context).pc
#define FETCH "ldr w0, [x0]; ret\n"
#define GIVE_UP "mov w0, w1; ret\n"
#endif

__asm__(".pushsection .text\n"
	".type fetch, %function\n"
	"fetch: " FETCH "fetch_failed: " GIVE_UP ".size fetch, . - fetch\n"
	".popsection\n");

__attribute__((visibility("hidden"))) int fetch(const int *from, int otherwise), fetch_failed(void);

static void on_fault(int number, siginfo_t *info, void *untyped)
{
	ucontext_t *context = untyped;
	if ((long)PC(context->uc_mcontext) != (long)fetch)
		abort();
	PC(context->uc_mcontext) = (long)fetch_failed;
	(void)number, (void)info;
}

TRACED static int is_readable(const int *address)
{
	return fetch(address, -1) != -1;
}

int main(void)
{
	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO }, NULL);
	int readable = 0;
	for (int i = 0; i < 20; i++)
		readable += is_readable(i % 2 ? &i : NULL);
	printf("%d readable\n", readable);
	return 0;
}
