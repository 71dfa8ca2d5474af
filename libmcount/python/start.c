// Gets into the interpreter without a variable, a module or a path that the program could see: one built-in
// module's initialiser adds an audit hook, which tells when the program is about to run.
#include "libmcount/memory.h"
#include "libmcount/modules.h"
#include "libmcount/python/functions.h"
#include "libmcount/python/greenlets.h"
#include "libmcount/python/python.h"
#include "libmcount/python/text.h"
#include "libmcount/recorder.h"

// Every interpreter imports it early, but after it has settled on its allocators.
#define FIRST_MODULE "_io"

struct python_interpreter python;

static bool is_connected, has_begun, is_traced;
static struct py_object *(*initialize_first_module)(void);

static bool text_equals(const char *text, const char *other)
{
	const char *rest = text_after(text, other);
	return rest && !*rest;
}

static void begin(struct python_program *program)
{
	python_ask(PYTHON_PROGRAM, program, sizeof(*program));
	has_begun = is_traced = true;
	functions_start();
	if (python.minor_version == 11)
		profile_start();
	else
		monitoring_start();
}

__attribute__((noinline)) static void begin_unknown_program(void)
{
	begin(&(struct python_program){ .is_unknown = true });
}

__attribute__((noinline)) static void begin_program(const char *kind, struct py_object *arguments)
{
	struct python_program program = { 0 };
	struct py_object *path = PY(PySys_GetObject)("path");
	if (path && path->type == PY(PyList_Type) && PY(PyObject_Size)(path))
		text_add_string(TEXT_IN(program.first_path), PY(PyList_GetItem)(path, 0));
	if (text_equals(kind, "module"))
		text_add_string(TEXT_IN(program.module), PY(PyTuple_GetItem)(arguments, 0));
	if (text_equals(kind, "file"))
		text_add_string(TEXT_IN(program.script), PY(PyTuple_GetItem)(arguments, 0));
	begin(&program);
}

static int on_audit_event(const char *event, struct py_object *arguments, void *context)
{
	(void)context;
	if (has_begun) {
		if (python.minor_version == 11 && python_is_traced() && text_equals(event, "sys.setprofile"))
			profile_yield();
		return 0;
	}
	const char *kind = text_after(event, "cpython.run_");
	if (kind)
		begin_program(kind, arguments);
	else if (python.is_embedded && (text_equals(event, "exec") || text_equals(event, "import")) &&
		 PY(Py_IsInitialized)())
		begin_unknown_program();
	return 0;
}

// It cannot be removed again.
static void add_audit_hook(void)
{
	static bool is_added;
	if (!is_added && PY(PySys_AddAuditHook)(on_audit_event, NULL)) {
		PY(PyErr_Clear)();
		recorder_count_loss(LOSS_PYTHON);
	}
	is_added = true;
}

static struct py_object *on_first_module(void)
{
	add_audit_hook();
	return initialize_first_module();
}

bool python_connect(void)
{
	if (is_connected)
		return true;
	struct python_interpreter answer = { 0 };
	uint64_t offset = python_ask(PYTHON_INTERPRETER, &answer, sizeof(answer));
	if (!offset)
		return false;
	BLOCK_SIGNALS_IN_SCOPE();
	LOCK_IN_SCOPE();
	const struct site *sites = recorder_map(offset, PYTHON_MAX_FUNCTIONS * sizeof(*sites));
	if (!sites) {
		recorder_count_loss(LOSS_PYTHON);
		return false;
	}
	python = answer;
	for (uint32_t i = 0; i < PYTHON_MAX_FUNCTIONS; i += SITES_PER_PAGE)
		site_pages[(python.first_function + i) / SITES_PER_PAGE] = sites + i;
	return is_connected = true;
}

void python_start(void)
{
	if (!recorder.session->settings.traces_python || !python_connect())
		return;
	struct py_builtin_module *module = *PY(PyImport_Inittab);
	while (module->name && !text_equals(module->name, FIRST_MODULE))
		module++;
	if (!module->name) {
		recorder_count_loss(LOSS_PYTHON);
		return;
	}
	initialize_first_module = module->initialize;
	module->initialize = on_first_module;
}

void python_begin_midway(void)
{
	if (!is_connected || is_traced || !recorder_is_active())
		return;
	has_begun = true;
	if (python.minor_version == 11)
		add_audit_hook();
	begin_unknown_program();
}

void python_leave(void)
{
	is_connected = is_traced = false;
	greenlets_forget();
}

bool python_is_traced(void)
{
	return is_traced && recorder_is_active();
}
