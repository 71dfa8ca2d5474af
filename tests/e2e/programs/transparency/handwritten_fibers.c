// A fiber switches stacks with its own assembly, so no libc call announces the switch.
// expect-calls: produce=2000 consume=2000 leaf=2000
// needs-cpu: sse2
#include "handwritten_fibers.h"

__asm__(".pushsection .text\n"
	".type switch_stack, @function\n"
	"switch_stack:\n"
	"  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
	"  mov %rsp, (%rdi)\n"
	"  mov %rsi, %rsp\n"
	"  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
	"  ret\n"
	".size switch_stack, . - switch_stack\n"
	".popsection\n");

// Six saved registers, the function, and its null return address.
static void *start_stack(void **top, void (*function)(void))
{
	top[-2] = (void *)function;
	return top - 8;
}
