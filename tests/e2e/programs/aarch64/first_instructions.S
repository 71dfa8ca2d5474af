// Functions that start with each kind of instruction that depends on its place. Each gives 42 for 3.

.macro function name
	.globl \name
	.type \name, %function
\name:
	.size \name, 9f - \name
.endm

	.text
function by_adrp
	adrp x0, answer
	ldr x0, [x0, :lo12:answer]
	ret
9:
function by_adr
	adr x0, answer
	ldr x0, [x0]
	ret
9:
function by_literal
	ldr x0, answer
	ret
9:
function by_word_literal
	ldr w0, answer
	ret
9:
function by_signed_literal
	ldrsw x0, negated
	neg x0, x0
	ret
9:
function by_vector_literal
	ldr q0, negated
	mov x0, v0.d[1]
	ret
9:
function by_double_literal
	ldr d0, answer
	fmov x0, d0
	ret
9:
function by_prefetch
	prfm pldl1keep, answer
	mov x0, 42
	ret
9:
function by_jump
	b by_literal
9:
function by_taken_branch
	cbnz x0, 1f
	ret
1:	mov x0, 42
	ret
9:
function by_untaken_branch
	tbz x0, 1, 1f
	mov x0, 42
1:	ret
9:
function by_loop
	add x0, x0, 13
	cmp x0, 42
	b.ne by_loop
	ret
9:
function by_loop_after_pad
	hint 34 // bti c
1:	add x0, x0, 13
	tbz x0, 5, 1b
	ret
9:
function by_side_entry
	b by_loop_after_pad + 4
9:
function by_kept_link
	mov x9, x30
	bl by_adr
	ret x9
9:
function by_erratum_fix
	mov x16, 39
	b veneer
1:	ret
9:
function veneer
	add x0, x0, x16
	b 1b
9:
	.p2align 4
negated:
	.quad -42
answer:
	.quad 42

	.section .note.GNU-stack, "", %progbits
