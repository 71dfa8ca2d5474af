// Two fibers take turns: each enters `work` once, and `step` in each of its three turns.
#include <ucontext.h>

static ucontext_t scheduler, fibers[2];
static char stacks[2][1 << 16];

__attribute__((noinline)) static void step(int index)
{
	swapcontext(&fibers[index], &scheduler);
}

__attribute__((noinline)) static void work(int index)
{
	for (int turn = 0; turn < 3; turn++)
		step(index);
}

int main(void)
{
	for (int index = 0; index < 2; index++) {
		getcontext(&fibers[index]);
		fibers[index].uc_stack =
			(stack_t){ .ss_sp = stacks[index], .ss_size = sizeof(stacks[index]) };
		fibers[index].uc_link = &scheduler;
		makecontext(&fibers[index], (void (*)(void))work, 1, index);
	}
	for (int turn = 0; turn < 8; turn++)
		swapcontext(&scheduler, &fibers[turn % 2]);
	return 0;
}
