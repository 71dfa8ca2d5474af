// For every processor's trampolines.

.macro function name
	.p2align 4
	.globl \name
	.hidden \name
	.type \name, STT_FUNC
\name:
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm
