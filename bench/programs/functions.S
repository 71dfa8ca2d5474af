// COUNT distinct functions, each called once, as gcc would write them with -pg, or without if PLAIN is defined.
// A compiler takes minutes for a million.
.macro begin_function name
	.type \name, @function
\name:
	push %rbp
	mov %rsp, %rbp
#ifdef PLAIN
	mov $0x10000, %eax
#else
	call *mcount@GOTPCREL(%rip)
#endif
.endm

.macro end_function name
	pop %rbp
	ret
	.size \name, . - \name
.endm

.macro define_and_call
	call function_\@
	.subsection 1
	begin_function function_\@
	end_function function_\@
	.previous
.endm

	.text
	.globl main
	begin_function main
	.rept COUNT
	define_and_call
	.endr
	xor %eax, %eax
	end_function main

	.section .note.GNU-stack, "", @progbits
