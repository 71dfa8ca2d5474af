// The ways into libmcount from patched code. A caller built with -fipa-ra keeps values in registers
// that the ABI lets a callee change, so each of these preserves every register but the flags.

#include "assembly.inc"
#include <sys/syscall.h>

#include "runtime/thunk.h"

.macro save registers:vararg
	.irp register, \registers
	push %\register
	.cfi_adjust_cfa_offset 8
	.endr
.endm

.macro restore registers:vararg
	.irp register, \registers
	pop %\register
	.cfi_adjust_cfa_offset -8
	.endr
.endm

// Takes down the four words above the return address and goes on as the hook's result in %rax says: to a
// thunk, which calls the body in place of the caller, or for 0 to the body itself.
.macro go_on
	.cfi_remember_state
	mov %rax, -8(%rsp)
	test %rax, %rax
	mov (%rsp), %rax
	mov 16(%rsp), %rsi
	mov 24(%rsp), %rdi
	jz 1f
	add $40, %rsp
	.cfi_adjust_cfa_offset -40
	jmp *-48(%rsp)
	.cfi_adjust_cfa_offset 40
1:	add $32, %rsp
	.cfi_adjust_cfa_offset -32
	jmp *-THUNK_BODY_SLOT+8(%rsp)
	.cfi_restore_state
.endm

// A stub has pushed %rdi and %rsi, put the function id in %edi and the function's body in %rsi, and
// jumped here. The fast hooks save the other registers themselves, and only those that they use.
	.text
function enter_trampoline
	.cfi_adjust_cfa_offset 16
	save rsi, rax
	lea 32(%rsp), %rsi
	call hook_enter
	lea -1(%rax), %rdi
	cmp $THUNK_LOWEST_ADDRESS, %rdi
	jb 2f
	go_on
2:	mov %eax, %edi
	jmp enter_general
end enter_trampoline

function enter_general_trampoline
	.cfi_adjust_cfa_offset 16
	save rsi, rax
enter_general:
	save rcx, rdx, r8, r9, r10, r11
	mov %rsp, %rsi
	call hook_enter_general
	restore r11, r10, r9, r8, rdx, rcx
	go_on
end enter_general_trampoline

// A thunk has pushed the real return address and jumped here.
function leave_trampoline
	save rdi, rax
	lea 16(%rsp), %rdi
	call hook_leave
	test %al, %al
	restore rax, rdi
	jz 1f
	ret
1:	save rdi, rsi, rsi, rax, rcx, rdx, r8, r9, r10, r11
	mov %rsp, %rdi
	call hook_leave_general
	restore r11, r10, r9, r8, rdx, rcx, rax, rsi, rsi, rdi
	ret
end leave_trampoline

// Called in the middle of a function, past its red zone. The stub has pushed %rdi and %rsi, and put the
// recipe in %rdi and the no-op's address in %rsi. popf is slow, so the flags go through %rax.
#define SAVED(number) 8 * (number)(%rsp)
#define PROBE_FRAME (8 * 18)
function probe_trampoline
	lea -PROBE_FRAME(%rsp), %rsp
	.cfi_adjust_cfa_offset PROBE_FRAME
	mov %rax, SAVED(0)
	mov %rcx, SAVED(1)
	mov %rdx, SAVED(2)
	mov %rbx, SAVED(3)
	lea PROBE_FRAME + 24 + 128(%rsp), %rax
	mov %rax, SAVED(4)
	mov %rbp, SAVED(5)
	mov PROBE_FRAME + 8(%rsp), %rax
	mov %rax, SAVED(6)
	mov PROBE_FRAME + 16(%rsp), %rax
	mov %rax, SAVED(7)
	.irp number, 8, 9, 10, 11, 12, 13, 14, 15
	mov %r\number, SAVED(\number)
	.endr
	mov %rsi, SAVED(16)
	lahf
	seto %al
	mov %eax, SAVED(17)
	mov %rsp, %rsi
	call hook_probe
	mov SAVED(17), %eax
	add $0x7f, %al
	sahf
	mov SAVED(0), %rax
	mov SAVED(1), %rcx
	mov SAVED(2), %rdx
	.irp number, 8, 9, 10, 11
	mov SAVED(\number), %r\number
	.endr
	lea PROBE_FRAME(%rsp), %rsp
	.cfi_adjust_cfa_offset -PROBE_FRAME
	ret
end probe_trampoline

// The same jumps as in a patched function, its stub and its caller.
function calibration_calls
	mov %edi, %ecx
1:	call 2f
	.globl calibration_return
	.hidden calibration_return
calibration_return:
	dec %ecx
	jnz 1b
	ret
2:	jmp 3f
4:	ret
3:	push %rdi
	push %rsi
	mov $THUNK_LOWEST_ADDRESS - 1, %edi
	lea 4b(%rip), %rsi
	jmp enter_trampoline
end calibration_calls

// Called in the middle of a function, so it keeps the flags too. The value is on the stack.
function real_return_trampoline
	pushf
	.cfi_adjust_cfa_offset 8
	save rax, rcx
	mov 32(%rsp), %rax
	lea thunk_pool(%rip), %rcx
	sub %rcx, %rax
	cmp $THUNK_POOL_SIZE, %rax
	jae 1f
	and $-THUNK_SIZE, %rax
	mov THUNK_POOL_SIZE(%rcx, %rax), %rax
	mov %rax, 32(%rsp)
1:	restore rcx, rax
	popf
	.cfi_adjust_cfa_offset -8
	ret
end real_return_trampoline

// The child overwrites the stack before the parent returns, so the return address waits in a register
// that glibc's vfork leaves alone.
function vfork_trampoline
	save r9
	call vfork_begin
	restore r9, r8
	.cfi_register %rip, %r8
	call *%r9
	save r8
	.cfi_offset %rip, -8
	save rax
	mov %eax, %edi
	call vfork_end
	restore rax
	ret
end vfork_trampoline

// The original function is in %r11, and the seventh argument on the stack.
.macro call_wide_wrapper wrapper
	save r11, r11
	push 24(%rsp)
	.cfi_adjust_cfa_offset 8
	call \wrapper
	restore r11, r11, r11
	ret
.endm

function clone_trampoline
	call_wide_wrapper wrap_clone
end clone_trampoline

function syscall_trampoline
	.irp number, SYS_execve, SYS_execveat, SYS_seccomp, SYS_prctl
	cmp $\number, %edi
	je 1f
	.endr
	jmp *%r11
1:	call_wide_wrapper wrap_syscall
end syscall_trampoline

// Where a --signal handler returns to. Unwinders know a signal frame by these very bytes.
	.globl signal_return
	.hidden signal_return
	nop
signal_return:
	mov $15, %rax
	syscall

// Every call of these that the recorder found is patched out, so one that arrives is a lost call.
	.globl mcount, _mcount, __fentry__
function count_unpatched_call
mcount:
_mcount:
__fentry__:
	save rax
	mov unpatched_calls(%rip), %rax
	lock incq (%rax)
	restore rax
	ret
end count_unpatched_call
	.type mcount, @function
	.type _mcount, @function
	.type __fentry__, @function

// Thunks are written into this pool as they are needed. It lies within libmcount so that every
// unwinder finds this one entry for all of them.
	.bss
	.p2align 12
	.globl thunk_pool
	.hidden thunk_pool
	.type thunk_pool, @function
thunk_pool:
	.cfi_startproc
	.cfi_personality 0x9b, thunk_personality
	// CFA = the caller's %rsp + 8, because unwinders tell frames apart by their CFA.
	// DW_CFA_def_cfa_expression: %rsp + 8 + ((%rip & 15) >= THUNK_PUSH_END) * 8
	.cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x30 + THUNK_PUSH_END, 0x2a, 0x33, 0x24, 0x22
	// DW_CFA_val_expression %rsp: CFA - 8
	.cfi_escape 0x16, 7, 2, 0x38, 0x1c
	// DW_CFA_expression %rip: at (%rip & -16) + THUNK_POOL_SIZE
	.cfi_escape 0x10, 16, 11, 0x80, 0, 0x09, 0xf0, 0x1a, 0x0c, 0, 0, THUNK_POOL_SIZE >> 16 & 0xff, \
		THUNK_POOL_SIZE >> 24, 0x22
	.skip THUNK_POOL_SIZE
	.cfi_endproc
	.size thunk_pool, . - thunk_pool
	.skip THUNK_POOL_SIZE

	.section .note.GNU-stack, "", @progbits
