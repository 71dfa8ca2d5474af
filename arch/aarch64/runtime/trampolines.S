// The ways into libmcount from patched code. A caller built with -fipa-ra keeps values in registers that
// the ABI lets a callee change, so each of these preserves every register but the flags, x16 and x17, which
// a linker's veneer may change at any call.

#include <asm/unistd.h>

#include "assembly.inc"
#include "runtime/frame.inc"
#include "runtime/thunk.h"

// With the frame record above them, these make a struct hook_registers.
.macro save_arguments
	stp x0, x1, [sp, -80]!
	stp x2, x3, [sp, 16]
	stp x4, x5, [sp, 32]
	stp x6, x7, [sp, 48]
	stp x8, x17, [sp, 64]
.endm

.macro restore_arguments
	ldp x2, x3, [sp, 16]
	ldp x4, x5, [sp, 32]
	ldp x6, x7, [sp, 48]
	ldp x8, x17, [sp, 64]
	ldp x0, x1, [sp], 80
.endm

// A general hook may call the vDSO, which uses the registers that libmcount leaves alone.
.macro call_general hook
	stp x9, x10, [sp, -64]!
	stp x11, x12, [sp, 16]
	stp x13, x14, [sp, 32]
	stp x15, x18, [sp, 48]
	bl \hook
	ldp x11, x12, [sp, 16]
	ldp x13, x14, [sp, 32]
	ldp x15, x18, [sp, 48]
	ldp x9, x10, [sp], 64
.endm

// Goes on as the hook's result says: to a thunk, which calls the body in place of the caller, or for 0 to
// the body itself. The body is in the stubs, where a branch needs no landing pad.
.macro go_on
	mov x16, x0
	restore_arguments
	pop_frame
	cbz x16, 1f
	mov x30, x16
	return_address_is_after_thunk
	br x16
	.cfi_restore x30
1:	br x17
.endm

// DW_CFA_expression x30: at (x30 & 0xfffffffffff0) + THUNK_POOL_SIZE. The mask also drops a signature.
.macro return_address_is_after_thunk
	.cfi_escape 0x10, 30, 18, 0x8e, 0, 0x0e, 0xf0, 0xff, 0xff, 0xff, 0xff, 0xff, 0, 0, 0x1a, \
		0x0c, 0, 0, THUNK_POOL_SIZE >> 16 & 0xff, THUNK_POOL_SIZE >> 24, 0x22
.endm

// A stub has pushed x29 and x30, put the function id in w16 and the function's body in x17, and jumped here.
	.text
function enter_trampoline
	frame_is_pushed
	save_arguments
	mov w0, w16
	add x1, x29, 8
	bl hook_enter
	sub x16, x0, 1
	lsr x16, x16, THUNK_LOWEST_ADDRESS_BITS
	cbz x16, enter_general
	go_on
end enter_trampoline

function enter_general_trampoline
	frame_is_pushed
	save_arguments
	mov w0, w16
enter_general:
	mov x1, sp
	call_general hook_enter_general
	go_on
end enter_general_trampoline

// A thunk has jumped here, with x30 pointing just after its call.
function leave_trampoline
	return_address_is_after_thunk
	add x16, x30, THUNK_POOL_SIZE >> 12, lsl 12
	ldur x30, [x16, -THUNK_CALL_SIZE]
	.cfi_restore x30
	push_frame
	save_arguments
	add x0, x29, 8
	bl hook_leave
	tbz w0, 0, 2f
1:	.cfi_remember_state
	restore_arguments
	pop_frame
	ret
	.cfi_restore_state
2:	mov x0, sp
	call_general hook_leave_general
	b 1b
end leave_trampoline

// Called in the middle of a function. The stub has pushed x29 and x30, then x0 and x1, and put the recipe in
// x0 and the no-op's address in x1.
#define SAVED(number) [sp, 8 * (number)]
#define PROBE_FRAME (8 * 36)
.macro pairs instruction, first, second, rest:vararg
	\instruction x\first, x\second, SAVED(\first)
	.ifnb \rest
	pairs \instruction, \rest
	.endif
.endm

function probe_trampoline
	sub sp, sp, PROBE_FRAME
	.cfi_def_cfa_offset PROBE_FRAME
	pairs stp, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
	ldp x2, x3, [sp, PROBE_FRAME]
	stp x2, x3, SAVED(0)
	ldr x2, [sp, PROBE_FRAME + 24]
	add x3, sp, PROBE_FRAME + 32
	stp x2, x3, SAVED(30)
	mrs x2, nzcv
	stp x1, x2, SAVED(32)
	str x30, SAVED(34)
	.cfi_offset x30, 8 * 34 - PROBE_FRAME
	mov x1, sp
	bl hook_probe
	ldp x2, x30, SAVED(33)
	.cfi_restore x30
	msr nzcv, x2
	pairs ldp, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19
	add sp, sp, PROBE_FRAME
	.cfi_def_cfa_offset 0
	ret
end probe_trampoline

// The same branches as in a patched function, its stub and its caller.
function calibration_calls
	push_frame
	mov w1, w0
1:	bl 2f
	.globl calibration_return
	.hidden calibration_return
calibration_return:
	subs w1, w1, 1
	b.ne 1b
	pop_frame
	ret
2:	b 3f
3:	mov w16, (1 << THUNK_LOWEST_ADDRESS_BITS) - 1
	adr x17, 5f
	b 4f
4:	stp x29, x30, [sp, -16]!
	b enter_trampoline
5:	b 6f
6:	ret
end calibration_calls

// Called in the middle of a function, so it changes no register and no flag. The value is on the stack.
function real_return_trampoline
	stp x0, x1, [sp, -32]!
	.cfi_def_cfa_offset 32
	str x2, [sp, 16]
	ldr x0, [sp, 32]
	adrp x1, thunk_pool
	sub x1, x0, x1
	lsr x2, x1, THUNK_POOL_BITS
	cbnz x2, 1f
	and x0, x0, -THUNK_SIZE
	add x0, x0, THUNK_POOL_SIZE >> 12, lsl 12
	ldr x0, [x0]
	str x0, [sp, 32]
1:	ldr x2, [sp, 16]
	ldp x0, x1, [sp], 32
	.cfi_def_cfa_offset 0
	ret
end real_return_trampoline

// The child overwrites the stack before the parent returns, so the return address waits in a register
// that glibc's vfork leaves alone.
function vfork_trampoline
	push_frame
	str x5, [sp, -16]!
	bl vfork_begin
	ldr x5, [sp], 16
	pop_frame
	mov x15, x30
	.cfi_register x30, x15
	blr x5
	mov x30, x15
	push_frame
	str x0, [sp, -16]!
	bl vfork_end
	ldr x0, [sp], 16
	pop_frame
	ret
end vfork_trampoline

// The original function is in x7 for these two.
function clone_trampoline
	b wrap_clone
end clone_trampoline

function syscall_trampoline
	.irp number, __NR_execve, __NR_execveat, __NR_seccomp, __NR_prctl
	cmp w0, \number
	b.eq wrap_syscall
	.endr
	br x7
end syscall_trampoline

// Where a --signal handler returns to. Unwinders know a signal frame by these very instructions.
	.globl signal_return
	.hidden signal_return
	nop
signal_return:
	mov x8, __NR_rt_sigreturn
	svc 0

// Every call of these that the recorder found is patched out, so one that arrives is a lost call.
	.globl mcount, _mcount
function count_unpatched_call
mcount:
_mcount:
	adrp x16, unpatched_calls
	ldr x16, [x16, :lo12:unpatched_calls]
1:	ldxr x17, [x16]
	add x17, x17, 1
	stxr w0, x17, [x16]
	cbnz w0, 1b
	ret
end count_unpatched_call
	.type mcount, %function
	.type _mcount, %function

// Thunks are written into this pool as they are needed. It lies within libmcount so that every
// unwinder finds this one entry for all of them. It is aligned for the largest pages.
	.bss
	.p2align 16
	.globl thunk_pool
	.hidden thunk_pool
	.type thunk_pool, %function
thunk_pool:
	.cfi_startproc
	.cfi_personality 0x9b, thunk_personality
	// Unwinders tell frames apart by their CFA, and no real frame's is 8 past a multiple of 16.
	.cfi_def_cfa sp, 8
	// DW_CFA_val_expression sp: CFA - 8
	.cfi_escape 0x16, 31, 2, 0x38, 0x1c
	return_address_is_after_thunk
	.skip THUNK_POOL_SIZE
	.cfi_endproc
	.size thunk_pool, . - thunk_pool
	.skip THUNK_POOL_SIZE

	.section .note.GNU-stack, "", %progbits
