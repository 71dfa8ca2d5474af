// A fiber switches stacks with its own assembly, so no libc call announces the switch.
// expect-calls: produce=2000 consume=2000 leaf=2000
// needs-cpu: asimd
#include "handwritten_fibers.h"

__asm__(".pushsection .text\n"
	".type switch_stack, %function\n"
	"switch_stack:\n"
	"  stp x29, x30, [sp, -96]!; stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]\n"
	"  stp x23, x24, [sp, 48]; stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]\n"
	"  mov x2, sp; str x2, [x0]; mov sp, x1\n"
	"  ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x23, x24, [sp, 48]\n"
	"  ldp x25, x26, [sp, 64]; ldp x27, x28, [sp, 80]; ldp x29, x2, [sp], 96\n"
	"  mov x30, 0; ret x2\n"
	".size switch_stack, . - switch_stack\n"
	".popsection\n");

// Twelve saved registers, of which the second is where to go on.
static void *start_stack(void **top, void (*function)(void))
{
	top[-11] = (void *)function;
	return top - 12;
}
