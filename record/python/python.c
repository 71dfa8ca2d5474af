#include "record/python/python.h"

#include <string.h>

#include "record/python/functions.h"
#include "record/python/launch.h"
#include "record/python/sources.h"
#include "utils/log.h"

struct python {
	struct planner *planner;
	struct segment *segment;
	const struct job *job;
	struct sources *sources;
	struct python_functions *functions; // the planner's, once an interpreter has started
	bool has_noted_failure;
};

static const struct {
	const char *name;
	uint32_t oldest, newest;
} symbols[] = {
#define X(name, oldest, newest) { #name, oldest, newest },
	PYTHON_SYMBOLS(X)
#undef X
};

struct python *python_create(struct planner *planner, struct segment *segment)
{
	struct python *python = g_new(struct python, 1);
	*python = (struct python){ planner, segment, planner_job(planner), sources_create(), NULL, false };
	return python;
}

void python_destroy(struct python *python)
{
	if (!python)
		return;
	sources_destroy(python->sources);
	g_free(python);
}

static const struct module *module_in(const struct python *python, const struct process_files *files,
				      guint index)
{
	return planner_module(python->planner, g_array_index(files->scope, uint32_t, index));
}

// As the loader does, because the executable may hold its own copy of a library's variable.
static uint64_t look_up(const struct python *python, const struct process_files *files, const char *name)
{
	for (guint i = 0; i < files->scope->len; i++) {
		const struct module *module = module_in(python, files, i);
		uint64_t address = elf_file_export_address(module->file, name);
		if (address)
			return GPOINTER_TO_SIZE(
				       g_hash_table_lookup(files->bases, GUINT_TO_POINTER(module->id))) +
			       address - module->facts->low;
	}
	return 0;
}

static uint32_t traced_evaluator(const struct module *module)
{
	uint64_t address = elf_file_export_address(module->file, "_PyEval_EvalFrameDefault");
	const struct module_function *function = module_function_at(module, address - module->facts->low);
	return function && function->patch_status == PATCH_DONE
		       ? module->first_function + (function - module->functions)
		       : 0;
}

// The interpreter's own main() hands over to one of these.
static bool runs_python_main(const struct module *program)
{
	static const char *const mains[] = { "Py_BytesMain", "Py_Main", "Py_RunMain", NULL };
	size_t count;
	const struct elf_import *imports = elf_file_imports(program->file, &count);
	for (size_t i = 0; i < count; i++)
		if (g_strv_contains(mains, imports[i].name))
			return true;
	return is_interpreter_name(program->facts->path);
}

// Leaves the version at 0 for a process that is no interpreter.
static struct error *describe_interpreter(struct python *python, const struct process_files *files,
					  struct python_interpreter *interpreter)
{
	const struct module *module = NULL;
	for (guint i = 0; i < files->scope->len && !interpreter->minor_version; i++) {
		module = module_in(python, files, i);
		struct error *err = python_check_version(module->file, &interpreter->minor_version);
		if (err)
			return err;
	}
	uint32_t minor = interpreter->minor_version;
	if (!minor)
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
		if (minor >= symbols[i].oldest && minor <= symbols[i].newest &&
		    !(interpreter->symbols[i] = look_up(python, files, symbols[i].name)))
			return error_create("%s does not export %s", module->facts->path, symbols[i].name);
	}
	if (!(python->functions = planner_python_functions(python->planner, module)))
		return error_create("the recording has no room for more functions");
	interpreter->first_function = python_first_function(python->functions);
	interpreter->evaluator = traced_evaluator(module);
	interpreter->is_attached = python->job->pid;
	interpreter->is_embedded = !runs_python_main(module_in(python, files, 0));
	interpreter->shows_nested_libraries = python->job->options->nest_libcall;
	interpreter->hides_libraries = python->job->filter.no_libcall;
	return NULL;
}

static uint64_t answer_interpreter(struct python *python, struct request *request,
				   const struct process_files *files)
{
	struct python_interpreter interpreter = { 0 };
	scoped(error) err = describe_interpreter(python, files, &interpreter);
	if (err) {
		segment_count_loss(python->segment, LOSS_PYTHON);
		if (!python->has_noted_failure)
			log_note("cannot trace Python functions: %s", error_message(err));
		python->has_noted_failure = true;
		return 0;
	}
	memcpy(request->text, &interpreter, sizeof(interpreter));
	return interpreter.minor_version ? python_sites_offset(python->functions) : 0;
}

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

static void add_program(struct python *python, const struct request *request)
{
	struct python_program program;
	memcpy(&program, request->text, sizeof(program));
	TERMINATE(program.first_path);
	TERMINATE(program.module);
	TERMINATE(program.script);
	sources_add_program(python->sources, &program, request->pid);
}

static uint64_t answer_function(struct python *python, const struct request *request)
{
	struct python_function function;
	memcpy(&function, request->text, sizeof(function));
	TERMINATE(function.module);
	TERMINATE(function.name);
	TERMINATE(function.file);
	const char *path;
	bool is_library = !sources_hold(python->sources, &function, &path);
	if (is_library && !function.is_shown_if_library)
		return PYTHON_IS_LIBRARY;
	return python_functions_add(python->functions, &function, path, is_library);
}

uint64_t python_answer(struct python *python, struct request *request, const struct process_files *files)
{
	if (request->argument == PYTHON_INTERPRETER)
		return answer_interpreter(python, request, files);
	if (request->argument == PYTHON_PROGRAM)
		add_program(python, request);
	return request->argument == PYTHON_FUNCTION && python->functions ? answer_function(python, request)
									 : 0;
}
