// Gets into the interpreter without a variable, a module or a path that the program could see: one built-in
// module's initialiser adds an audit hook, which tells when the program is about to run.
#include "libmcount/memory.h"
#include "libmcount/modules.h"
#include "libmcount/python/functions.h"
#include "libmcount/python/python.h"
#include "libmcount/python/text.h"
#include "libmcount/recorder.h"

// Every interpreter imports it early, but after it has settled on its allocators.
#define FIRST_MODULE "_io"

struct python_interpreter python;

static struct py_object *(*initialize_first_module)(void);

static bool text_equals(const char *text, const char *other)
{
	const char *rest = text_after(text, other);
	return rest && !*rest;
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
	python_ask(PYTHON_PROGRAM, &program, sizeof(program));

	functions_start();
	if (python.minor_version == 11)
		profile_start();
	else
		monitoring_start();
}

static int on_audit_event(const char *event, struct py_object *arguments, void *context)
{
	(void)context;
	static bool has_begun;
	const char *kind = has_begun ? NULL : text_after(event, "cpython.run_");
	if (kind) {
		has_begun = true;
		begin_program(kind, arguments);
	} else if (has_begun && python.minor_version == 11 && text_equals(event, "sys.setprofile")) {
		profile_yield();
	}
	return 0;
}

static struct py_object *on_first_module(void)
{
	static bool is_hooked;
	if (!is_hooked && PY(PySys_AddAuditHook)(on_audit_event, NULL)) {
		PY(PyErr_Clear)();
		recorder_count_loss(LOSS_PYTHON);
	}
	is_hooked = true;
	return initialize_first_module();
}

void python_start(void)
{
	if (!recorder.session->settings.traces_python)
		return;
	uint64_t offset = python_ask(PYTHON_INTERPRETER, &python, sizeof(python));
	if (!offset)
		return;
	const struct site *sites = recorder_map(offset, PYTHON_MAX_FUNCTIONS * sizeof(*sites));
	struct py_builtin_module *module = *PY(PyImport_Inittab);
	while (module->name && !text_equals(module->name, FIRST_MODULE))
		module++;
	if (!sites || !module->name) {
		recorder_count_loss(LOSS_PYTHON);
		return;
	}
	for (uint32_t i = 0; i < PYTHON_MAX_FUNCTIONS; i += SITES_PER_PAGE)
		site_pages[(python.first_function + i) / SITES_PER_PAGE] = sites + i;
	initialize_first_module = module->initialize;
	module->initialize = on_first_module;
}
