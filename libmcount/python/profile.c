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
	struct py_thread *previous, *next;
	void *before_c_frame[5];
	uint8_t *uses_tracing; // the first member of the running C frame's state
	profile_function *profile;
	void *before_stack[28];
	void *stack; // NULL until its first call
};

static struct py_arena_allocator arenas;
static profile_function *programs_profile; // of the threads that have on_shared_event()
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
	if (thread && !thread->stack && !thread->profile && python_is_traced())
		set_profile(thread, on_event);
	return arenas.allocate(context, size);
}

static bool is_followed(const struct py_thread *thread)
{
	return thread->profile == on_event || thread->profile == on_shared_event;
}

static struct py_thread *first_thread(struct py_thread *thread)
{
	while (thread->previous)
		thread = thread->previous;
	return thread;
}

static bool is_any_shared(struct py_thread *thread)
{
	for (thread = first_thread(thread); thread; thread = thread->next)
		if (thread->profile == on_shared_event)
			return true;
	return false;
}

// There is room to share with only one profile function of the program's.
static void follow_thread(struct py_thread *thread)
{
	if (!thread->profile) {
		set_profile(thread, on_event);
	} else if (!is_followed(thread) && (programs_profile == thread->profile || !is_any_shared(thread))) {
		programs_profile = thread->profile;
		set_profile(thread, on_shared_event);
	} else if (!is_followed(thread)) {
		recorder_count_loss(LOSS_PYTHON_PROFILE);
	}
}

void profile_start(void)
{
	if (!arenas.allocate) {
		PY(PyObject_GetArenaAllocator)(&arenas);
		PY(PyObject_SetArenaAllocator)
		(&(struct py_arena_allocator){ arenas.context, allocate_arena, arenas.free });
	}
	for (struct py_thread *thread = first_thread(PY(_PyThreadState_UncheckedGet)()); thread;
	     thread = thread->next)
		follow_thread(thread);
}

// The interpreter brings `uses_tracing` up to date when the profile function returns.
void profile_stop_thread(void)
{
	struct py_thread *thread = PY(_PyThreadState_UncheckedGet)();
	if (is_followed(thread))
		thread->profile = thread->profile == on_shared_event ? programs_profile : NULL;
}

// `setter` is the C function that changed the profile function, and whose return went unseen.
static int share_profile(void *setter)
{
	struct py_thread *thread = PY(_PyThreadState_UncheckedGet)();
	if (is_followed(thread) || !python_is_traced())
		return 0;
	builtin_leave(setter, OP_LEAVE);
	follow_thread(thread);
	return 0;
}

// A pending call runs right after the change, but only on the main thread.
void profile_yield(void)
{
	const struct py_thread *thread = PY(_PyThreadState_UncheckedGet)();
	if (system_call(SYS_gettid) == system_call(SYS_getpid) &&
	    !PY(Py_AddPendingCall)(share_profile, (void *)last_builtin))
		return;
	if (is_followed(thread))
		recorder_count_loss(LOSS_PYTHON_PROFILE);
}
