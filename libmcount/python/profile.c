// Python 3.11 tells each thread's profile function of its calls. The structs are that version's own, which
// no longer change.
#include "libmcount/python/calls.h"
#include "libmcount/python/python.h"

enum profile_event {
	PROFILE_CALL = 0,
	PROFILE_RETURN = 3,
	PROFILE_C_CALL,
	PROFILE_C_EXCEPTION,
	PROFILE_C_RETURN,
};

struct py_frame {
	struct py_object head;
	struct py_frame *back;
	struct {
		void *before_code[4];
		struct py_object *code;
		void *before_locals[4];
		struct py_object *locals[];
	} * data;
};

typedef int profile_function(struct py_object *context, struct py_frame *frame, int event,
			     struct py_object *argument);

struct py_thread {
	void *before_c_frame[7];
	uint8_t *uses_tracing; // the first member of the running C frame's state
	profile_function *profile;
	void *before_stack[28];
	void *stack; // NULL until its first call
};

static struct py_arena_allocator arenas;
static profile_function *programs_profile;
static const struct py_method_def *last_builtin;

// An argument that inner functions share has been put in a cell by now.
static struct py_object *read_argument(void *frame, struct py_object *code, uint32_t index)
{
	(void)code;
	struct py_object *value = ((struct py_frame *)frame)->data->locals[index];
	if (value && value->type == PY(PyCell_Type))
		value = ((struct py_holder *)value)->content;
	PY(Py_IncRef)(value);
	return value;
}

__attribute__((noinline)) static void on_builtin_event(int event, struct py_object *builtin)
{
	const struct py_method_def *def = ((struct py_builtin *)builtin)->def;
	if (event == PROFILE_C_CALL)
		builtin_enter(builtin, last_builtin = def);
	else
		builtin_leave(def, event == PROFILE_C_RETURN ? OP_LEAVE : OP_UNWOUND);
}

static int on_event(struct py_object *context, struct py_frame *frame, int event, struct py_object *argument)
{
	(void)context;
	if (event == PROFILE_CALL)
		code_enter(frame->data->code, read_argument, frame);
	else if (event == PROFILE_RETURN)
		code_leave(frame->data->code, argument);
	else
		on_builtin_event(event, argument);
	return 0;
}

static int on_shared_event(struct py_object *context, struct py_frame *frame, int event,
			   struct py_object *argument)
{
	int failure = programs_profile(context, frame, event, argument);
	// After a failure, a call does not begin.
	if (!failure || (event != PROFILE_CALL && event != PROFILE_C_CALL))
		on_event(context, frame, event, argument);
	return failure;
}

// Not by PyEval_SetProfile(), of which the program's audit hooks would hear.
static void set_profile(struct py_thread *thread, profile_function *function)
{
	thread->profile = function;
	*thread->uses_tracing = UINT8_MAX;
}

// Nothing announces a new thread, but its first call takes memory for its stack from this allocator.
static void *allocate_arena(void *context, size_t size)
{
	struct py_thread *thread = PY(_PyThreadState_UncheckedGet)();
	if (thread && !thread->stack && !thread->profile)
		set_profile(thread, on_event);
	return arenas.allocate(context, size);
}

void profile_start(void)
{
	PY(PyObject_GetArenaAllocator)(&arenas);
	PY(PyObject_SetArenaAllocator)
	(&(struct py_arena_allocator){ arenas.context, allocate_arena, arenas.free });
	struct py_thread *thread = PY(_PyThreadState_UncheckedGet)();
	programs_profile = thread->profile;
	set_profile(thread, programs_profile ? on_shared_event : on_event);
}

// `setter` is the C function that changed the profile function, and whose return went unseen.
static int share_profile(void *setter)
{
	struct py_thread *thread = PY(_PyThreadState_UncheckedGet)();
	if (thread->profile == on_event || thread->profile == on_shared_event)
		return 0;
	builtin_leave(setter, OP_LEAVE);
	programs_profile = thread->profile;
	set_profile(thread, programs_profile ? on_shared_event : on_event);
	return 0;
}

// A pending call runs right after the change, but only on the main thread.
void profile_yield(void)
{
	const struct py_thread *thread = PY(_PyThreadState_UncheckedGet)();
	if (system_call(SYS_gettid) == system_call(SYS_getpid) &&
	    !PY(Py_AddPendingCall)(share_profile, (void *)last_builtin))
		return;
	if (thread->profile == on_event)
		recorder_count_loss(LOSS_PYTHON_PROFILE);
}
