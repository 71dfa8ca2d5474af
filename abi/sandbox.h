// Whether a seccomp filter would kill a process for the system calls that libmcount makes in it.
#pragma once

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum sandbox_room {
	ROOM_FOR_NOTHING,
	ROOM_FOR_HOOKS,
	ROOM_FOR_STARTING, // in another program, or by attaching
};

static inline bool sandbox_jumps(const struct sock_filter *step, uint32_t value, uint32_t operand)
{
	switch (BPF_OP(step->code)) {
	case BPF_JEQ:
		return value == operand;
	case BPF_JGT:
		return value > operand;
	case BPF_JGE:
		return value >= operand;
	default:
		return value & operand;
	}
}

// Runs a filter that the kernel has accepted. An instruction that filters hardly use counts as a refusal.
static inline uint32_t sandbox_verdict(const struct sock_filter *steps, uint32_t count,
				       const struct seccomp_data *call)
{
	uint32_t value = 0, memory[BPF_MEMWORDS] = { 0 };
	for (const struct sock_filter *step = steps; step < steps + count; step++) {
		if (step->code == (BPF_LD | BPF_W | BPF_ABS) && step->k <= sizeof(*call) - sizeof(value))
			__builtin_memcpy(&value, (const char *)call + step->k, sizeof(value));
		else if (step->code == (BPF_ALU | BPF_AND | BPF_K))
			value &= step->k;
		else if (step->code == BPF_ST)
			memory[step->k % BPF_MEMWORDS] = value;
		else if (step->code == (BPF_LD | BPF_MEM))
			value = memory[step->k % BPF_MEMWORDS];
		else if (step->code == (BPF_JMP | BPF_JA))
			step += step->k;
		else if (BPF_CLASS(step->code) == BPF_JMP && BPF_SRC(step->code) == BPF_K)
			step += sandbox_jumps(step, value, step->k) ? step->jt : step->jf;
		else
			return step->code == (BPF_RET | BPF_K) ? step->k : SECCOMP_RET_KILL_PROCESS;
	}
	return SECCOMP_RET_KILL_PROCESS;
}

// A call that merely fails does no harm. `machine` is as in an ELF header.
static inline enum sandbox_room sandbox_room(const struct sock_filter *steps, uint32_t count,
					     uint16_t machine)
{
	static const struct {
		int number;
		uint32_t arguments[4];
		bool only_to_start;
	} calls[] = {
		{ SYS_rt_sigprocmask, { 2 }, false }, // SIG_SETMASK
		{ SYS_futex, { 0, FUTEX_WAIT }, false },
		{ SYS_futex, { 0, FUTEX_WAKE }, false },
		{ SYS_mmap, { 0, 0, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS }, false },
		{ SYS_mprotect, { 0, 0, PROT_READ | PROT_WRITE | PROT_EXEC }, false },
		{ SYS_mremap, { 0, 0, 0, MREMAP_MAYMOVE }, false },
		{ SYS_madvise, { 0, 0, MADV_WIPEONFORK }, false },
		{ SYS_prctl, { PR_GET_NAME }, false },
		{ SYS_munmap, { 0 }, false },
		{ SYS_munlock, { 0 }, false },
		{ SYS_sigaltstack, { 0 }, false },
		{ SYS_gettid, { 0 }, false },
		{ SYS_getpid, { 0 }, false },
		{ SYS_getppid, { 0 }, false },
		{ SYS_tgkill, { 0 }, false },
		{ SYS_newfstatat, { 0 }, false },
		{ SYS_shmat, { 0 }, true },
		{ SYS_prlimit64, { 0 }, true },
		{ SYS_readlinkat, { 0 }, true },
		{ SYS_faccessat, { 0 }, true },
		{ SYS_openat, { 0 }, true },
		{ SYS_rt_sigreturn, { 0 }, true },
	};
	for (unsigned i = 0; i < sizeof(calls) / sizeof(calls[0]); i++) {
		const uint32_t *arguments = calls[i].arguments;
		const struct seccomp_data call = { .nr = calls[i].number,
						   .arch = machine | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE,
						   .args = { arguments[0], arguments[1], arguments[2],
							     arguments[3] } };
		uint32_t action = sandbox_verdict(steps, count, &call) & SECCOMP_RET_ACTION_FULL;
		if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG && action != SECCOMP_RET_ERRNO)
			return calls[i].only_to_start ? ROOM_FOR_HOOKS : ROOM_FOR_NOTHING;
	}
	return ROOM_FOR_STARTING;
}
