// A system call clears the SVE predicates and all but 128 bits of each vector, and those may be arguments.

#include "assembly.inc"
#include "runtime/frame.inc"

.macro each_sve_register operation
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	\operation z\n, [sp, \n + 2, mul vl]
	.endr
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
	\operation p\n, [sp, \n, mul vl]
	.endr
.endm

	.text
	.arch_extension sve
function raw_system_call
	mov x8, x0
	mov x0, x1
	mov x1, x2
	mov x2, x3
	mov x3, x4
	mov x4, x5
	mov x5, x6
	adrp x16, has_sve
	ldrb w16, [x16, :lo12:has_sve]
	cbnz w16, 1f
	svc 0
	ret
1:	push_frame
	addvl sp, sp, -17
	addvl sp, sp, -17
	each_sve_register str
	svc 0
	each_sve_register ldr
	mov sp, x29
	pop_frame
	ret
end raw_system_call

	.section .note.GNU-stack, "", %progbits
