// See do_signal() and parse_user_sigframe() in the kernel's arch/arm64/kernel/signal.c.
#include "plan/thread_state.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

// After sys/ptrace.h, whose names it would otherwise take.
#include <asm/ptrace.h>

#define SVC 0xd4000001
#define SVC_SIZE 4
#define CALL_NUMBER 8 // the register
#define LINK_REGISTER 30

struct signal_frame {
	siginfo_t info;
	ucontext_t context;
};

void thread_observe(struct thread_state *state, uint32_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/syscall", tid), *text = NULL;
	uint64_t words[sizeof(state->call) / sizeof(uint64_t)];
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return;
	char *next = text;
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		words[i] = g_ascii_strtoull(next, &next, 0);
	memcpy(&state->call, words, sizeof(words));
}

static bool may_wait(uint64_t call)
{
	static const uint16_t calls[] = {
		SYS_read,        SYS_readv,           SYS_write,           SYS_writev,          SYS_futex,
		SYS_nanosleep,   SYS_clock_nanosleep, SYS_restart_syscall, SYS_ppoll,           SYS_pselect6,
		SYS_epoll_pwait, SYS_epoll_pwait2,    SYS_accept,          SYS_accept4,         SYS_connect,
		SYS_recvfrom,    SYS_recvmsg,         SYS_recvmmsg,        SYS_sendto,          SYS_sendmsg,
		SYS_wait4,       SYS_waitid,          SYS_rt_sigsuspend,   SYS_rt_sigtimedwait, SYS_msgrcv,
		SYS_msgsnd,      SYS_mq_timedreceive, SYS_mq_timedsend,    SYS_flock,           SYS_fcntl,
		SYS_ioctl,       SYS_openat,          SYS_io_pgetevents,   SYS_io_uring_enter,  SYS_splice,
		SYS_sendfile,
	};
	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
		if (calls[i] == call)
			return true;
	return false;
}

// The result has taken the place of the first argument, so that has to come from what was observed before.
// The thread may have made another such call since, so this is for those that no loop makes on one thing
// after another.
static bool can_repeat_failed_call(const struct thread_state *state)
{
	const struct user_regs_struct *now = &state->registers;
	uint64_t call = now->regs[CALL_NUMBER];
	return (call == SYS_epoll_pwait || call == SYS_epoll_pwait2 || call == SYS_rt_sigtimedwait) &&
	       (int64_t)now->regs[0] == -EINTR && call == state->call.number &&
	       now->pc == state->call.address && now->sp == state->call.stack_pointer &&
	       !memcmp(now->regs + 1, state->call.arguments + 1,
		       sizeof(state->call.arguments) - sizeof(uint64_t));
}

void thread_hide_interruption(struct thread_state *state, int memory)
{
	if (can_repeat_failed_call(state)) {
		state->registers.regs[0] = state->call.arguments[0];
		state->registers.pc -= SVC_SIZE;
	}
	uint32_t word;
	state->is_blocked = may_wait(state->registers.regs[CALL_NUMBER]) &&
			    pread(memory, &word, sizeof(word), (off_t)state->registers.pc) == sizeof(word) &&
			    word == SVC;
}

bool thread_is_blocked(const struct thread_state *state)
{
	return state->is_blocked;
}

bool thread_may_lose_timeout(const struct thread_state *state)
{
	uint64_t call = state->registers.regs[CALL_NUMBER];
	return state->is_blocked && (call == SYS_nanosleep || call == SYS_clock_nanosleep ||
				     (call == SYS_futex && state->registers.regs[3]));
}

uint64_t thread_next_address(const struct thread_state *state)
{
	return state->registers.pc;
}

void thread_move(struct thread_state *state, uint64_t next_address)
{
	state->registers.pc = next_address;
}

// sigreturn makes the kernel forget what restart_syscall() would go on with.
struct thread_state thread_self_contained(const struct thread_state *state)
{
	struct thread_state plain = *state;
	if (state->is_blocked && state->registers.regs[CALL_NUMBER] == SYS_restart_syscall &&
	    state->call.address == state->registers.pc + SVC_SIZE)
		plain.registers.regs[CALL_NUMBER] = state->call.number;
	return plain;
}

void thread_skip_system_call(uint32_t tid)
{
	int none = -1;
	ptrace(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &(struct iovec){ &none, sizeof(none) });
}

// The records that follow the general registers. SVE vectors too long for the space lose their upper parts.
static void fill_vectors(mcontext_t *context, const GByteArray *vectors)
{
	struct user_sve_header header = { 0 };
	const uint8_t *data = vectors->data;
	if (VECTOR_REGISTER_SET == NT_ARM_SVE) {
		memcpy(&header, data, sizeof(header));
		data += SVE_PT_REGS_OFFSET;
	}
	struct fpsimd_context *plain = (void *)context->__reserved;
	plain->head = (struct _aarch64_ctx){ FPSIMD_MAGIC, sizeof(*plain) };
	if ((header.flags & SVE_PT_REGS_MASK) != SVE_PT_REGS_SVE) {
		memcpy(plain->vregs, data, sizeof(plain->vregs));
		memcpy(&plain->fpsr, data + sizeof(plain->vregs), 2 * sizeof(uint32_t));
		return;
	}

	size_t quadwords = sve_vq_from_vl(header.vl), size = (SVE_SIG_CONTEXT_SIZE(quadwords) + 15) & ~15UL;
	for (size_t i = 0; i < G_N_ELEMENTS(plain->vregs); i++)
		memcpy(&plain->vregs[i], data + i * header.vl, sizeof(plain->vregs[i]));
	memcpy(&plain->fpsr, vectors->data + SVE_PT_SVE_FPSR_OFFSET(quadwords), 2 * sizeof(uint32_t));
	if (sizeof(*plain) + size >= sizeof(context->__reserved))
		return;
	struct sve_context *scalable = (void *)(plain + 1);
	*scalable = (struct sve_context){ .head = { SVE_MAGIC, size }, .vl = header.vl };
	memcpy((uint8_t *)scalable + SVE_SIG_REGS_OFFSET, data, SVE_SIG_REGS_SIZE(quadwords));
}

struct call_frame call_frame_build(const struct thread_state *interrupted, const struct call_request *request)
{
	struct call_frame frame = { .state = *interrupted };
	frame.data_address = (interrupted->registers.sp - request->data_size) & -16UL;
	frame.address = frame.data_address - sizeof(struct signal_frame);

	struct signal_frame *signal = g_new0(struct signal_frame, 1);
	struct user_regs_struct resumed = thread_self_contained(interrupted).registers;
	mcontext_t *context = &signal->context.uc_mcontext;
	memcpy(context->regs, resumed.regs, sizeof(context->regs));
	context->sp = resumed.sp;
	context->pc = resumed.pc;
	context->pstate = resumed.pstate;
	fill_vectors(context, request->vectors);
	memcpy(&signal->context.uc_sigmask, &request->signal_mask, sizeof(request->signal_mask));
	frame.bytes = g_byte_array_new_take((uint8_t *)signal, sizeof(*signal));

	struct user_regs_struct *registers = &frame.state.registers;
	registers->pc = request->function;
	registers->sp = frame.address;
	registers->regs[0] = frame.data_address;
	registers->regs[1] = request->second_argument;
	registers->regs[LINK_REGISTER] = request->signal_return;
	registers->pstate &= ~PSR_BTYPE_MASK;
	return frame;
}

bool call_frame_is_returning(const struct call_frame *frame, const struct thread_state *state)
{
	return state->registers.regs[CALL_NUMBER] == SYS_rt_sigreturn &&
	       state->registers.sp == frame->address;
}
