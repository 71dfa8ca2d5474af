// What ptrace shows of a thread on this processor.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/user.h>

#define VECTOR_REGISTER_SET (getauxval(AT_HWCAP) & HWCAP_SVE ? NT_ARM_SVE : NT_PRFPREG)
// mov x8, SYS_rt_sigreturn; svc 0. The vDSO has these very instructions, for unwinders to recognise.
#define SIGNAL_RETURN_CODE "\x68\x11\x80\xd2\x01\x00\x00\xd4"
// A thread that was waiting stops already wound back to its svc instruction. Whether a signal would end the
// call, and what is left of its timeout, is known only to the kernel, and only until the thread runs again.
#define KERNEL_HIDES_RESTARTS 1
#define CALL_NUMBER 8 // the register

struct thread_state {
	struct user_regs_struct registers; // NT_PRSTATUS
	bool is_blocked;
	uint64_t first_call; // which restart_syscall() goes on with, if we saw it
};
