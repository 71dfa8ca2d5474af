// From Python 3.12, sys.monitoring tells a tool of the calls of all threads.
#include "libmcount/python/calls.h"
#include "libmcount/python/python.h"

// The ids below 3 and above 4 are meant for debuggers, coverage, profilers and optimisers.
#define TOOL_ID 4
#define METHOD_FASTCALL 0x80

// A callback's arguments: the code, an offset in it, and a result or what is called.
enum {
	CODE,
	SUBJECT = 2,
};

// Like None, it is immortal, so the callbacks count no references.
static struct py_object *disable;
static bool is_tool;

static struct py_object *read_argument(void *unused, struct py_object *code, uint32_t index)
{
	(void)unused;
	scoped_object names = PY(PyCode_GetVarnames)(code);
	struct py_object *frame = names ? PY(PyEval_GetFrame)() : NULL;
	return frame ? PY(PyFrame_GetVar)(frame, PY(PyTuple_GetItem)(names, index)) : NULL;
}

// NULL unless it is written in C. Looks through a bound method, as the interpreter does.
static const struct py_method_def *definition_of(struct py_object **callable)
{
	if ((*callable)->type == PY(PyMethod_Type))
		*callable = ((struct py_holder *)*callable)->content;
	const struct py_type *type = (*callable)->type;
	if (type == PY(PyCFunction_Type) || type == PY(PyCMethod_Type))
		return ((struct py_builtin *)*callable)->def;
	return type == PY(PyMethodDescr_Type) ? ((struct py_method_descriptor *)*callable)->def : NULL;
}

#define CALLBACK(name)                                                                              \
	static struct py_object *name(                                                              \
		__attribute__((unused)) struct py_object *self, struct py_object *const *arguments, \
		__attribute__((unused)) size_t count, __attribute__((unused)) struct py_object *keywords)

CALLBACK(on_start)
{
	code_enter(arguments[CODE], read_argument, NULL);
	return PY(_Py_NoneStruct);
}

CALLBACK(on_return)
{
	code_leave(arguments[CODE], arguments[SUBJECT]);
	return PY(_Py_NoneStruct);
}

CALLBACK(on_unwind)
{
	code_leave(arguments[CODE], NULL);
	return PY(_Py_NoneStruct);
}

CALLBACK(on_call)
{
	// A library's calls of C functions are never shown, so those instructions may run at full speed.
	// That would outlast this recording, and the next attach may have other options.
	if (!python.shows_nested_libraries && !python.is_attached &&
	    (address_map_get(&python_entries, (uintptr_t)arguments[CODE]) & PYTHON_IS_LIBRARY))
		return disable;
	struct py_object *callable = arguments[SUBJECT];
	const struct py_method_def *def = definition_of(&callable);
	if (def)
		builtin_enter(callable, def);
	return PY(_Py_NoneStruct);
}

static struct py_object *end_c_call(struct py_object *callable, enum op op)
{
	const struct py_method_def *def = definition_of(&callable);
	if (def)
		builtin_leave(def, op);
	return PY(_Py_NoneStruct);
}

CALLBACK(on_c_return)
{
	return end_c_call(arguments[SUBJECT], OP_LEAVE);
}

CALLBACK(on_c_raise)
{
	return end_c_call(arguments[SUBJECT], OP_UNWOUND);
}

static const struct {
	const char *event;
	py_vectorcall *callback;
	bool is_about_c;
} callbacks[] = {
	{ "PY_START", on_start, false },  { "PY_RESUME", on_start, false },
	{ "PY_THROW", on_start, false },  { "PY_RETURN", on_return, false },
	{ "PY_YIELD", on_return, false }, { "PY_UNWIND", on_unwind, false },
	{ "CALL", on_call, true },        { "C_RETURN", on_c_return, true },
	{ "C_RAISE", on_c_raise, true },
};

// Calls go straight to the object's vectorcall member, and never to the definition's function.
static bool register_callback(struct py_object *monitoring, unsigned long event, py_vectorcall *callback)
{
	static const struct py_method_def def = { .name = "uftrace", .flags = METHOD_FASTCALL };
	scoped_object function = PY(PyCFunction_NewEx)(&def, NULL, NULL);
	if (!function)
		return false;
	((struct py_builtin *)function)->vectorcall = callback;
	scoped_object previous =
		PY(PyObject_CallMethod)(monitoring, "register_callback", "ikO", TOOL_ID, event, function);
	return previous;
}

static bool become_tool(struct py_object *monitoring)
{
	scoped_object claim = PY(PyObject_CallMethod)(monitoring, "use_tool_id", "is", TOOL_ID, "uftrace");
	is_tool = claim;
	scoped_object events = claim ? PY(PyObject_GetAttrString)(monitoring, "events") : NULL;
	if (!events || !(disable = PY(PyObject_GetAttrString)(monitoring, "DISABLE")))
		return false;
	unsigned long wanted = 0;
	for (size_t i = 0; i < sizeof(callbacks) / sizeof(*callbacks); i++) {
		if (callbacks[i].is_about_c && python.hides_libraries)
			continue;
		unsigned long event = py_number_attribute(events, callbacks[i].event);
		if (!register_callback(monitoring, event, callbacks[i].callback))
			return false;
		wanted |= event;
	}
	scoped_object result = PY(PyObject_CallMethod)(monitoring, "set_events", "ik", TOOL_ID, wanted);
	return result;
}

void monitoring_stop(void)
{
	struct py_object *monitoring = is_tool ? PY(PySys_GetObject)("monitoring") : NULL;
	is_tool = false;
	if (!monitoring)
		return;
	scoped_object quiet = PY(PyObject_CallMethod)(monitoring, "set_events", "ii", TOOL_ID, 0);
	scoped_object freed __attribute__((unused)) =
		quiet ? PY(PyObject_CallMethod)(monitoring, "free_tool_id", "i", TOOL_ID) : NULL;
}

void monitoring_start(void)
{
	monitoring_stop();
	struct py_object *monitoring = PY(PySys_GetObject)("monitoring");
	if (monitoring && become_tool(monitoring))
		return;
	PY(PyErr_Clear)();
	recorder_count_loss(LOSS_PYTHON);
}
