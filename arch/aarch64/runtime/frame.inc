// A frame record, with its unwind information.

.macro frame_is_pushed
	.cfi_def_cfa sp, 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	mov x29, sp
	.cfi_def_cfa_register x29
.endm

.macro push_frame
	stp x29, x30, [sp, -16]!
	frame_is_pushed
.endm

.macro pop_frame
	ldp x29, x30, [sp], 16
	.cfi_def_cfa sp, 0
	.cfi_restore x29
	.cfi_restore x30
.endm
