// changed_registers() fills the registers, calls a function that does nothing, and counts those that differ.

#define GENERAL 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 18
#define VECTORS 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
#define PREDICATES 1, 2, 3, 4, 5, 6, 7

	.arch_extension sve
	.text
	.type nothing, %function
nothing:
	ret
	.size nothing, . - nothing

	.globl changed_registers
	.type changed_registers, %function
changed_registers:
	stp x29, x30, [sp, -16]!
	.irp n, GENERAL
	mov x\n, 100 + \n
	.endr
	.irp n, VECTORS
	mov z\n\().d, 1 + \n
	.endr
	.irp n, PREDICATES
	ptrue p\n\().b, vl\n
	.endr
	bl nothing

	mov x16, 0
	.irp n, GENERAL
	cmp x\n, 100 + \n
	cinc x16, x16, ne
	.endr
	.irp n, PREDICATES
	cntp x0, p\n, p\n\().b
	cmp x0, \n
	cinc x16, x16, ne
	.endr
	ptrue p1.d
	.irp n, VECTORS
	sub z\n\().d, z\n\().d, 1 + \n
	cmpne p0.d, p1/z, z\n\().d, 0
	cinc x16, x16, any
	.endr
	mov x0, x16
	ldp x29, x30, [sp], 16
	ret
	.size changed_registers, . - changed_registers

	.section .note.GNU-stack, "", %progbits
