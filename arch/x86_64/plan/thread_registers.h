// What ptrace shows of a thread on this processor.
#pragma once

#include <elf.h>
#include <sys/user.h>

#define VECTOR_REGISTER_SET NT_X86_XSTATE
// mov $SYS_rt_sigreturn, %rax; syscall. glibc has these very bytes, for unwinders to recognise.
#define SIGNAL_RETURN_CODE "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"
// The registers say all about a system call that is to be made again.
#define KERNEL_HIDES_RESTARTS 0

struct thread_state {
	struct user_regs_struct registers; // NT_PRSTATUS
};
