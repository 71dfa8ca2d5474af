#include "plan/thread_state.h"

#include <cpuid.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>

// The kernel's own results for a call that is to be restarted (include/linux/errno.h).
#define ERESTARTSYS 512
#define ERESTARTNOINTR 513
#define ERESTARTNOHAND 514
#define ERESTART_RESTARTBLOCK 516

#define SYSCALL_SIZE 2

#define DIRECTION_FLAG (1 << 10)
#define XSAVE_ALIGNMENT 64
#define XSAVE_SOFTWARE_BYTES 464
#define XSAVE_HEADER 512
#define XSAVE_EXTENSIONS 576
#define XSAVE_LEAF 0xd
#define UC_FP_XSTATE 1

struct signal_frame {
	uint64_t return_address;
	ucontext_t context;
	siginfo_t info;
};

static bool has_result(const struct thread_state *state, int error)
{
	return (int64_t)state->registers.orig_rax >= 0 && (int64_t)state->registers.rax == -error;
}

bool thread_is_blocked(const struct thread_state *state)
{
	return has_result(state, ERESTARTSYS) || has_result(state, ERESTARTNOINTR) ||
	       has_result(state, ERESTARTNOHAND) || has_result(state, ERESTART_RESTARTBLOCK);
}

uint64_t thread_next_address(const struct thread_state *state)
{
	return state->registers.rip - (thread_is_blocked(state) ? SYSCALL_SIZE : 0);
}

void thread_move(struct thread_state *state, uint64_t next_address)
{
	state->registers.rip += next_address - thread_next_address(state);
}

// A signal that has a handler still turns it into EINTR. close() has done its work either way.
void thread_hide_interruption(struct thread_state *state, uint32_t tid, int memory)
{
	(void)tid, (void)memory;
	if (has_result(state, EINTR) && state->registers.orig_rax != SYS_close)
		state->registers.rax = -ERESTARTNOHAND;
}

bool thread_system_call(const struct thread_state *state, uint32_t tid, int memory, struct system_call *ret)
{
	(void)tid, (void)memory;
	const struct user_regs_struct *from = &state->registers;
	*ret = (struct system_call){ .number = from->orig_rax,
				     .arguments = { from->rdi, from->rsi, from->rdx, from->r10, from->r8,
						    from->r9 },
				     .result = thread_is_blocked(state) ? 0 : (int64_t)from->rax };
	return (int64_t)from->orig_rax >= 0;
}

void thread_set_result(struct thread_state *state, int64_t result)
{
	state->registers.rax = result;
}

uint64_t thread_pointer(const struct thread_state *state, uint32_t tid)
{
	(void)tid;
	return state->registers.fs_base;
}

struct thread_state thread_self_contained(const struct thread_state *state)
{
	struct thread_state plain = *state;
	plain.registers.rip = thread_next_address(state);
	plain.registers.orig_rax = -1;
	if (thread_is_blocked(state))
		plain.registers.rax = state->registers.orig_rax;
	return plain;
}

// The registers say it all, so these four have nothing to do.
bool thread_call_fails_at_detach(const struct thread_state *state)
{
	(void)state;
	return false;
}

void thread_observe(uint32_t tid)
{
	(void)tid;
}

bool thread_may_lose_timeout(const struct thread_state *state)
{
	(void)state;
	return false;
}

void thread_skip_system_call(uint32_t tid)
{
	(void)tid;
}

static void fill_context(mcontext_t *context, const struct user_regs_struct *from)
{
	const greg_t registers[NGREG] = {
		[REG_R8] = from->r8,
		[REG_R9] = from->r9,
		[REG_R10] = from->r10,
		[REG_R11] = from->r11,
		[REG_R12] = from->r12,
		[REG_R13] = from->r13,
		[REG_R14] = from->r14,
		[REG_R15] = from->r15,
		[REG_RDI] = from->rdi,
		[REG_RSI] = from->rsi,
		[REG_RBP] = from->rbp,
		[REG_RBX] = from->rbx,
		[REG_RDX] = from->rdx,
		[REG_RAX] = from->rax,
		[REG_RCX] = from->rcx,
		[REG_RSP] = from->rsp,
		[REG_RIP] = from->rip,
		[REG_EFL] = from->eflags,
		[REG_CSGSFS] = from->cs | from->ss << 48,
	};
	memcpy(context->gregs, registers, sizeof(registers));
}

// ptrace gives room for every feature, but sigreturn takes no more than the thread may use.
static uint32_t xsave_size(uint64_t features)
{
	uint32_t end = XSAVE_EXTENSIONS;
	for (unsigned feature = 2, size, offset, unused; feature < 64; feature++)
		if ((features >> feature & 1) &&
		    __get_cpuid_count(XSAVE_LEAF, feature, &size, &offset, &unused, &unused))
			end = MAX(end, offset + size);
	return end;
}

struct call_frame call_frame_build(const struct thread_state *interrupted, const struct call_request *request)
{
	struct _fpx_sw_bytes layout = { .magic1 = FP_XSTATE_MAGIC1 };
	memcpy(&layout.xstate_bv, request->vectors->data + XSAVE_HEADER, sizeof(layout.xstate_bv));
	layout.xstate_size = MIN(xsave_size(layout.xstate_bv), request->vectors->len);
	layout.extended_size = layout.xstate_size + FP_XSTATE_MAGIC2_SIZE;

	struct call_frame frame = { .state = *interrupted };
	uint64_t vectors = (request->stack_top - layout.extended_size) & -XSAVE_ALIGNMENT;
	frame.address = ((vectors - sizeof(struct signal_frame)) & -16UL) - sizeof(uint64_t);
	frame.result_address =
		frame.address + offsetof(struct signal_frame, context.uc_mcontext.gregs[REG_RAX]);

	struct signal_frame signal = { .return_address = request->signal_return,
				       .context.uc_flags = UC_FP_XSTATE };
	struct thread_state resumed = thread_self_contained(interrupted);
	fill_context(&signal.context.uc_mcontext, &resumed.registers);
	signal.context.uc_mcontext.fpregs = (fpregset_t)vectors;
	memcpy(&signal.context.uc_sigmask, &request->signal_mask, sizeof(request->signal_mask));

	size_t size = request->stack_top - frame.address;
	uint8_t *bytes = g_malloc0(size), *area = bytes + (vectors - frame.address);
	memcpy(bytes, &signal, sizeof(signal));
	memcpy(area, request->vectors->data, layout.xstate_size);
	memcpy(area + XSAVE_SOFTWARE_BYTES, &layout, sizeof(layout));
	memcpy(area + layout.xstate_size, &(uint32_t){ FP_XSTATE_MAGIC2 }, FP_XSTATE_MAGIC2_SIZE);
	frame.bytes = g_byte_array_new_take(bytes, size);

	struct user_regs_struct *registers = &frame.state.registers;
	registers->rip = request->function;
	registers->rsp = frame.address;
	registers->rdi = request->arguments[0];
	registers->rsi = request->arguments[1];
	registers->orig_rax = -1;
	registers->eflags &= ~DIRECTION_FLAG;
	return frame;
}

bool call_frame_is_returning(const struct call_frame *frame, const struct thread_state *state)
{
	return state->registers.orig_rax == SYS_rt_sigreturn &&
	       state->registers.rsp == frame->address + sizeof(uint64_t);
}
