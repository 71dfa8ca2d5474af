// Sees frames being skipped, so that they are closed at that moment, and hides thunks from unwinders.
#include <dlfcn.h>

#include "libmcount/modules.h"
#include "libmcount/recover.h"
#include "libmcount/stack.h"
#include "libmcount/thunks.h"
#include "libmcount/wrappers.h"
#include "stub_frame.h"

#define UNWINDER_FRAME_SIZE (16UL << 10)

long wrap_longjmp(long buffer, long value, long c, long d, long e, original_function original)
{
	stack_land(jump_buffer_return_slot((const uintptr_t *)buffer));
	return original(buffer, value, c, d, e);
}

// When the wrapped function is traced, its own frame is at the slot and must stay.
static void land_at(uintptr_t slot, const void *return_address)
{
	stack_land(slot - is_thunk_address((uintptr_t)return_address));
}

static void put_thunks_back(void)
{
	if (local.thread && local.thread->throws_without_thunks) {
		local.thread->throws_without_thunks = false;
		recover_thunks();
	}
}

// No unwind entry for a thunk suits both libgcc and libunwind, so the latter gets a stack without thunks
// until the exception is caught.
long wrap_libunwind_throw(long a, long b, long c, long d, long e, original_function original)
{
	if (recorder.session && local.thread) {
		local.thread->throws_without_thunks = true;
		recover_return_addresses(CALLER_RETURN_SLOT() - 1);
	}
	long failure = original(a, b, c, d, e);
	put_thunks_back();
	return failure;
}

long wrap_landing(long a, long b, long c, long d, long e, original_function original)
{
	land_at(CALLER_RETURN_SLOT(), __builtin_return_address(0));
	put_thunks_back();
	return original(a, b, c, d, e);
}

// pthread_exit and cancellation end with a jump that goes through no exported function.
long wrap_thread_end(long a, long b, long c, long d, long e, original_function original)
{
	land_at(CALLER_RETURN_SLOT(), __builtin_return_address(0));
	thread_report_name();
	return original(a, b, c, d, e);
}

// libgcc's context starts with nothing, or with where it has saved a register on the same stack. LLVM's is a
// C++ object, and starts with its table of methods.
static bool may_be_llvm(const struct _Unwind_Context *context)
{
	uintptr_t first = *(const uintptr_t *)context;
	return first && first - (uintptr_t)context + UNWINDER_FRAME_SIZE > 2 * UNWINDER_FRAME_SIZE;
}

static _Unwind_Reason_Code pass_thunk(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
				      struct _Unwind_Exception *exception, struct _Unwind_Context *context)
{
	(void)version, (void)kind, (void)exception;
	// LLVM's libunwind tells frames apart by their stack pointers. In its second pass it would take a
	// thunk for the function that catches, and abort, unless the thunk has no personality routine by
	// then.
	if ((actions & _UA_SEARCH_PHASE) && may_be_llvm(context))
		__atomic_store_n(&thunk_personality, NULL, __ATOMIC_RELAXED);
	if (actions & _UA_CLEANUP_PHASE)
		stack_unwind_thunk(CALLER_RETURN_SLOT());
	return _URC_CONTINUE_UNWIND;
}

_Unwind_Personality_Fn thunk_personality = pass_thunk;

struct backtrace {
	_Unwind_Trace_Fn callback;
	void *argument;
	_Unwind_Ptr (*get_address)(struct _Unwind_Context *);
	bool is_past_wrapper;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument)
{
	struct backtrace *backtrace = argument;
	bool is_ours = !backtrace->is_past_wrapper || is_thunk_address(backtrace->get_address(context));
	backtrace->is_past_wrapper = true;
	return is_ours ? _URC_NO_REASON : backtrace->callback(context, backtrace->argument);
}

// Its stub also passes the same unwinder's _Unwind_GetIP.
long wrap_backtrace(long callback, long argument, long c, long d, long get_address,
		    original_function original)
{
	struct backtrace backtrace = { .callback = (_Unwind_Trace_Fn)callback,
				       .argument = (void *)argument,
				       .get_address = (void *)get_address };
	return original((long)visit_frame, (long)&backtrace, c, d, 0);
}

// A thunk's CFA is a word too high, so that libgcc can tell the thunk from its caller. Everyone else takes it
// for that caller's stack pointer: LuaJIT finds its interpreter's state there.
long wrap_frame_address(long context, long b, long c, long d, long get_address, original_function original)
{
	_Unwind_Ptr (*address_of)(struct _Unwind_Context *, int *) = (void *)get_address;
	const uintptr_t *cfa = (const uintptr_t *)original(context, b, c, d, 0);
	if ((uintptr_t)cfa % 16 != sizeof(*cfa) ||
	    modules_are_same_at(real_return_address((uintptr_t)__builtin_return_address(0)), get_address))
		return (long)cfa;
	int was_interrupted = 0;
	uintptr_t address = address_of((struct _Unwind_Context *)context, &was_interrupted);
	bool called_thunk = !FRAMES_MAY_BE_UNALIGNED || (!was_interrupted && is_thunk_address(cfa[-2]) &&
							 real_return_address(cfa[-2]) == address);
	return (long)(cfa - called_thunk);
}

// An exception from a signal handler, a cancellation or a profiler may start to unwind inside a stub.
long wrap_find_object(long address, long result, long c, long d, long e, original_function original)
{
	static __thread struct stub_frame frame;
	int status = (int)original(address, result, c, d, e);
	uintptr_t base;
	const struct stub_place *place = status ? stub_place_at(address, &base) : NULL;
	if (!place)
		return status;
	stub_frame_describe(&frame, address, place->offset ? base + place->offset : 0, place->pushed);
	struct dl_find_object *object = (struct dl_find_object *)result;
	object->dlfo_flags = 0;
	object->dlfo_map_start = (void *)address;
	object->dlfo_map_end = (char *)address + 1;
	object->dlfo_link_map = NULL;
	object->dlfo_eh_frame = &frame;
	return 0;
}
