// See do_signal() and parse_user_sigframe() in the kernel's arch/arm64/kernel/signal.c.
#include "plan/thread_state.h"

#include <sys/ptrace.h> // before the kernel's header, whose macros would spoil it

#include <asm/ptrace.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include "plan/waiting_call.h"

#define SVC 0xd4000001
#define SVC_SIZE 4
// Signal frames are smaller than this, unless SVE vectors are longer than any yet made.
#define SIGNAL_FRAME_ROOM (2 * sizeof(struct signal_frame))
#define LINK_REGISTER 30

struct signal_frame {
	siginfo_t info;
	ucontext_t context;
};

static bool may_wait(uint64_t call)
{
	static const uint16_t calls[] = {
		SYS_read,          SYS_readv,          SYS_write,           SYS_writev,
		SYS_futex,         SYS_nanosleep,      SYS_clock_nanosleep, SYS_restart_syscall,
		SYS_ppoll,         SYS_pselect6,       SYS_epoll_pwait,     SYS_epoll_pwait2,
		SYS_accept,        SYS_accept4,        SYS_connect,         SYS_recvfrom,
		SYS_recvmsg,       SYS_recvmmsg,       SYS_sendto,          SYS_sendmsg,
		SYS_wait4,         SYS_waitid,         SYS_rt_sigsuspend,   SYS_rt_sigtimedwait,
		SYS_msgrcv,        SYS_semop,          SYS_semtimedop,      SYS_io_getevents,
		SYS_sendmmsg,      SYS_msgsnd,         SYS_mq_timedreceive, SYS_mq_timedsend,
		SYS_flock,         SYS_fcntl,          SYS_ioctl,           SYS_openat,
		SYS_io_pgetevents, SYS_io_uring_enter, SYS_splice,          SYS_sendfile,
	};
	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
		if (calls[i] == call)
			return true;
	return false;
}

// Then EINTR may be the handler's doing. If it was an earlier one's, the program has coped with it before.
static bool has_had_signal_here(const struct user_regs_struct *registers, int memory)
{
	uint8_t stack[SIGNAL_FRAME_ROOM];
	const uint64_t place[] = { registers->sp, registers->pc };
	return pread(memory, stack, sizeof(stack), (off_t)(registers->sp - sizeof(stack))) == sizeof(stack) &&
	       memmem(stack, sizeof(stack), place, sizeof(place));
}

static bool is_svc(int memory, uint64_t address)
{
	uint32_t word;
	return pread(memory, &word, sizeof(word), (off_t)address) == sizeof(word) && word == SVC;
}

void thread_hide_interruption(struct thread_state *state, uint32_t tid, int memory)
{
	struct user_regs_struct *registers = &state->registers;
	uint64_t call = registers->regs[CALL_NUMBER], first_argument;
	if (may_wait(call) && (int64_t)registers->regs[0] == -EINTR &&
	    is_svc(memory, registers->pc - SVC_SIZE) && !has_had_signal_here(registers, memory) &&
	    waiting_call_first_argument(tid, registers, &first_argument)) {
		registers->regs[0] = first_argument;
		registers->pc -= SVC_SIZE;
	}
	state->is_blocked = may_wait(call) && is_svc(memory, registers->pc);
	if (call != SYS_restart_syscall || !state->first_call)
		state->first_call = call;
}

bool thread_is_blocked(const struct thread_state *state)
{
	return state->is_blocked;
}

// Where the first argument cannot be known, it is all ones.
bool thread_system_call(const struct thread_state *state, uint32_t tid, int memory, struct system_call *ret)
{
	const struct user_regs_struct *registers = &state->registers;
	*ret = (struct system_call){ .number = registers->regs[CALL_NUMBER] };
	memcpy(ret->arguments, registers->regs, sizeof(ret->arguments));
	if (state->is_blocked || !may_wait(ret->number) || !is_svc(memory, registers->pc - SVC_SIZE))
		return state->is_blocked;
	ret->result = (int64_t)registers->regs[0];
	if (!waiting_call_first_argument(tid, registers, &ret->arguments[0]))
		ret->arguments[0] = UINT64_MAX;
	return true;
}

void thread_set_result(struct thread_state *state, int64_t result)
{
	state->registers.regs[0] = result;
}

uint64_t thread_pointer(const struct thread_state *state, uint32_t tid)
{
	(void)state;
	uint64_t pointer = 0;
	ptrace(PTRACE_GETREGSET, tid, NT_ARM_TLS, &(struct iovec){ &pointer, sizeof(pointer) });
	return pointer;
}

bool thread_may_lose_timeout(const struct thread_state *state)
{
	uint64_t call = state->registers.regs[CALL_NUMBER];
	return state->is_blocked && (call == SYS_nanosleep || call == SYS_clock_nanosleep ||
				     (call == SYS_futex && state->registers.regs[3]));
}

bool thread_call_fails_at_detach(const struct thread_state *state)
{
	uint64_t call = state->registers.regs[CALL_NUMBER];
	bool is_always_restarted = call == SYS_futex || call == SYS_nanosleep ||
				   call == SYS_clock_nanosleep || call == SYS_restart_syscall ||
				   call == SYS_ppoll || call == SYS_pselect6 || call == SYS_rt_sigsuspend ||
				   call == SYS_wait4 || call == SYS_waitid;
	return !is_always_restarted;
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
	if (state->is_blocked && state->registers.regs[CALL_NUMBER] == SYS_restart_syscall)
		plain.registers.regs[CALL_NUMBER] = state->first_call;
	return plain;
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
	frame.address = (request->stack_top & -16UL) - sizeof(struct signal_frame);
	frame.result_address = frame.address + offsetof(struct signal_frame, context.uc_mcontext.regs);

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
	registers->regs[0] = request->arguments[0];
	registers->regs[1] = request->arguments[1];
	registers->regs[LINK_REGISTER] = request->signal_return;
	registers->pstate &= ~PSR_BTYPE_MASK;
	return frame;
}

bool call_frame_is_returning(const struct call_frame *frame, const struct thread_state *state)
{
	return state->registers.regs[CALL_NUMBER] == SYS_rt_sigreturn &&
	       state->registers.sp == frame->address;
}
