// Python.h has to come first.
#include <Python.h>

#include <dlfcn.h>

#include "cmds/script/language.h"
#include "utils/library.h"

#define VERSION G_STRINGIFY(PY_MAJOR_VERSION) "." G_STRINGIFY(PY_MINOR_VERSION)
#define EXECUTABLE "bin/python" VERSION
#define MODULE_NAME "uftrace_script"

// clang-format off
#define SYMBOLS(X) \
	X(PyBool_FromLong) X(PyConfig_Clear) X(PyConfig_InitPythonConfig) X(PyConfig_SetBytesArgv) \
	X(PyConfig_SetBytesString) X(PyDict_GetItemString) X(PyDict_New) X(PyDict_SetItem) X(PyDict_SetItemString) \
	X(PyErr_Clear) X(PyErr_ExceptionMatches) X(PyErr_Fetch) X(PyErr_NormalizeException) X(PyErr_Print) \
	X(PyExc_SystemExit) X(PyFloat_FromDouble) X(PyImport_ExecCodeModuleEx) X(PyList_Append) X(PyLong_AsLong) \
	X(PyLong_FromLongLong) X(PyLong_FromUnsignedLongLong) X(PyModule_GetDict) X(PyObject_CallMethod) \
	X(PyObject_GetAttrString) X(PyObject_Vectorcall) X(PySequence_Tuple) X(PyStatus_Exception) \
	X(PySys_FormatStderr) X(PySys_GetObject) X(PyTuple_New) X(PyUnicode_AsUTF8) X(PyUnicode_DecodeUTF8) \
	X(PyUnicode_InternFromString) X(Py_CompileStringExFlags) X(Py_DecRef) X(Py_FinalizeEx) \
	X(Py_InitializeFromConfig) X(_Py_NoneStruct)
// clang-format on

static struct {
#define X(name) __typeof__(name) *(name);
	SYMBOLS(X)
#undef X
} py;

enum key {
	KEY_TID,
	KEY_DEPTH,
	KEY_TIMESTAMP,
	KEY_ADDRESS,
	KEY_NAME,
	KEY_DURATION,
	KEY_COUNT
};

// A number that often repeats.
struct memo {
	uint64_t number;
	PyObject *object;
};

struct named {
	PyObject *name;
	struct memo address;
};

struct python {
	struct interpreter base;
	PyObject *callbacks[CALLBACK_COUNT];
	PyObject *contexts[CALLBACK_COUNT]; // to be used again
	PyObject *keys[KEY_COUNT];
	struct memo tid;
	GArray *names; // struct named, by name_id
};

static void release(PyObject **object)
{
	py.Py_DecRef(*object);
}

#define scoped_object __attribute__((cleanup(release))) PyObject *

// PyErr_Print() would end the process for sys.exit().
static int status_of_exit(void)
{
	scoped_object type = NULL;
	scoped_object value = NULL;
	scoped_object traceback = NULL;
	py.PyErr_Fetch(&type, &value, &traceback);
	py.PyErr_NormalizeException(&type, &value, &traceback);
	scoped_object code = py.PyObject_GetAttrString(value, "code");
	if (!code || code == py._Py_NoneStruct)
		return 0;
	if (PyLong_Check(code))
		return (int)py.PyLong_AsLong(code) & 0xff;
	py.PySys_FormatStderr("%S\n", code);
	return 1;
}

// Stops the script if `result` stands for an exception.
static PyObject *checked(struct python *python, PyObject *result)
{
	if (result)
		return result;
	python->base.has_stopped = true;
	python->base.exit_status = 1;
	if (py.PyErr_ExceptionMatches(*py.PyExc_SystemExit))
		python->base.exit_status = status_of_exit();
	else
		py.PyErr_Print();
	py.PyErr_Clear();
	return NULL;
}

static PyObject *allocated(PyObject *object)
{
	if (!object)
		g_error("Python has run out of memory");
	return object;
}

static PyObject *text_object(const char *text, size_t size)
{
	return allocated(py.PyUnicode_DecodeUTF8(text, size, "backslashreplace"));
}

static PyObject *convert(const struct datum **next);

static PyObject *fill_dict(PyObject *dict, size_t count, const struct datum **next)
{
	while (count--) {
		const char *key = (*next)->key;
		scoped_object value = convert(next);
		py.PyDict_SetItemString(dict, key, value);
	}
	return dict;
}

static PyObject *convert_list(size_t count, const struct datum **next)
{
	PyObject *tuple = allocated(py.PyTuple_New(count));
	for (size_t i = 0; i < count; i++)
		((PyTupleObject *)tuple)->ob_item[i] = convert(next);
	return tuple;
}

// Moves `*next` past the datum and its items.
static PyObject *convert(const struct datum **next)
{
	const struct datum *datum = (*next)++;
	switch (datum->kind) {
	case DATUM_BOOLEAN:
		return py.PyBool_FromLong(datum->bits);
	case DATUM_SIGNED:
		return allocated(py.PyLong_FromLongLong(datum->bits));
	case DATUM_UNSIGNED:
	case DATUM_WORD:
		return allocated(py.PyLong_FromUnsignedLongLong(datum->bits));
	case DATUM_FLOAT:
		return allocated(py.PyFloat_FromDouble(datum->real));
	case DATUM_TEXT:
		return text_object(datum->text, datum->size);
	case DATUM_LIST:
		return convert_list(datum->size, next);
	case DATUM_MAP:
		return fill_dict(allocated(py.PyDict_New()), datum->size, next);
	default:
		Py_INCREF(py._Py_NoneStruct);
		return py._Py_NoneStruct;
	}
}

static void invoke(struct python *python, enum callback callback, PyObject *argument)
{
	py.Py_DecRef(checked(
		python, py.PyObject_Vectorcall(python->callbacks[callback], &argument, !!argument, NULL)));
}

static void call(struct interpreter *interpreter, enum callback callback, const struct datum *argument)
{
	scoped_object object = argument ? convert(&argument) : NULL;
	invoke((struct python *)interpreter, callback, object);
}

static PyObject *recall(struct memo *memo, uint64_t number)
{
	if (G_UNLIKELY(memo->number != number || !memo->object)) {
		py.Py_DecRef(memo->object);
		*memo = (struct memo){ number, allocated(py.PyLong_FromUnsignedLongLong(number)) };
	}
	return memo->object;
}

static void set_number(struct python *python, PyObject *dict, enum key key, int64_t number)
{
	scoped_object value = allocated(py.PyLong_FromLongLong(number));
	py.PyDict_SetItem(dict, python->keys[key], value);
}

static struct named *named_of(struct python *python, const struct context *context)
{
	if (G_UNLIKELY(context->name_id >= python->names->len))
		g_array_set_size(python->names, context->name_id + 1);
	struct named *named = &g_array_index(python->names, struct named, context->name_id);
	if (G_UNLIKELY(!named->name || !context->name_id)) {
		py.Py_DecRef(named->name);
		named->name = text_object(context->name, strlen(context->name));
	}
	return named;
}

static void fill_context(struct python *python, PyObject *dict, enum callback callback,
			 const struct context *context)
{
	struct named *named = named_of(python, context);
	py.PyDict_SetItem(dict, python->keys[KEY_TID], recall(&python->tid, context->tid));
	set_number(python, dict, KEY_DEPTH, context->depth);
	set_number(python, dict, KEY_TIMESTAMP, context->timestamp);
	py.PyDict_SetItem(dict, python->keys[KEY_ADDRESS], recall(&named->address, context->address));
	py.PyDict_SetItem(dict, python->keys[KEY_NAME], named->name);
	if (callback == CALLBACK_EXIT)
		set_number(python, dict, KEY_DURATION, context->duration);
}

// Making a dict costs more than the call, so one that the script neither kept nor added to is filled again.
static void notify(struct interpreter *interpreter, enum callback callback, const struct context *context)
{
	struct python *python = (struct python *)interpreter;
	PyObject **dict = &python->contexts[callback];
	if (G_LIKELY(*dict))
		fill_context(python, *dict, callback, context);
	if (G_UNLIKELY(!*dict ||
		       ((PyDictObject *)*dict)->ma_used != KEY_DURATION + (callback == CALLBACK_EXIT))) {
		py.Py_DecRef(*dict);
		fill_context(python, *dict = allocated(py.PyDict_New()), callback, context);
	}
	if (context->further)
		fill_dict(*dict, context->further->size, &(const struct datum *){ context->further + 1 });
	invoke(python, callback, *dict);
	if (G_UNLIKELY(Py_REFCNT(*dict) > 1 || context->further))
		py.Py_DecRef(g_steal_pointer(dict));
}

static void flush(struct interpreter *interpreter)
{
	PyObject *stream = py.PySys_GetObject("stdout");
	if (stream && stream != py._Py_NoneStruct)
		py.Py_DecRef(
			checked((struct python *)interpreter, py.PyObject_CallMethod(stream, "flush", NULL)));
}

static void release_named(void *pointer)
{
	struct named *named = pointer;
	py.Py_DecRef(named->name);
	py.Py_DecRef(named->address.object);
}

static int destroy(struct interpreter *interpreter)
{
	g_autofree struct python *python = (struct python *)interpreter;
	g_ptr_array_unref(interpreter->patterns);
	g_array_unref(python->names);
	py.Py_DecRef(python->tid.object);
	for (int i = 0; i < CALLBACK_COUNT; i++) {
		py.Py_DecRef(python->callbacks[i]);
		py.Py_DecRef(python->contexts[i]);
	}
	// It fails if the last output cannot be written.
	return py.Py_FinalizeEx() ? MAX(interpreter->exit_status, 1) : interpreter->exit_status;
}

// Python finds its modules from its executable. Whichever is first on PATH may be of another build.
static char *find_executable(void)
{
	const char *environment = g_getenv("VIRTUAL_ENV");
	g_autofree char *path = environment ? g_build_filename(environment, EXECUTABLE, NULL) : NULL;
	Dl_info library;
	if ((path && !access(path, X_OK)) || !dladdr(py._Py_NoneStruct, &library))
		return g_steal_pointer(&path);
	g_autofree char *folder = realpath(library.dli_fname, NULL);
	for (char *slash; folder && (slash = strrchr(folder, '/'));) {
		*slash = '\0';
		g_autofree char *candidate = g_strconcat(folder, "/" EXECUTABLE, NULL);
		if (!access(candidate, X_OK))
			return g_steal_pointer(&candidate);
	}
	return NULL;
}

static struct error *initialize(const char *path, char **words)
{
	g_autoptr(GPtrArray) arguments = g_ptr_array_new();
	g_ptr_array_add(arguments, (char *)path);
	for (; *words; words++)
		g_ptr_array_add(arguments, *words);
	g_autofree char *executable = find_executable();

	PyConfig config;
	py.PyConfig_InitPythonConfig(&config);
	config.parse_argv = config.install_signal_handlers = false;
	PyStatus status = py.PyConfig_SetBytesArgv(&config, arguments->len, (char **)arguments->pdata);
	if (!py.PyStatus_Exception(status))
		status = py.PyConfig_SetBytesString(&config, &config.program_name,
						    executable ? executable : "python" VERSION);
	if (!py.PyStatus_Exception(status))
		status = py.Py_InitializeFromConfig(&config);
	py.PyConfig_Clear(&config);
	return py.PyStatus_Exception(status)
		       ? error_create("Python " VERSION " cannot start: %s; check PYTHONHOME", status.err_msg)
		       : NULL;
}

static bool read_patterns(struct python *python, PyObject *variable)
{
	scoped_object items = PyUnicode_Check(variable) ? NULL : py.PySequence_Tuple(variable);
	for (Py_ssize_t i = 0; items && i < ((PyVarObject *)items)->ob_size; i++) {
		const char *text = py.PyUnicode_AsUTF8(((PyTupleObject *)items)->ob_item[i]);
		if (!text)
			return false;
		g_ptr_array_add(python->base.patterns, g_strdup(text));
	}
	return items;
}

static struct error *run_top_level(struct python *python, const char *path, const char *source)
{
	// Last, so that a script named like a standard module does not hide it.
	g_autofree char *full_path = g_canonicalize_filename(path, NULL);
	scoped_object folder = text_object(full_path, MAX(strrchr(full_path, '/') - full_path, 1));
	py.PyList_Append(py.PySys_GetObject("path"), folder);

	scoped_object code =
		checked(python, py.Py_CompileStringExFlags(source, path, Py_file_input, NULL, -1));
	scoped_object module =
		code ? checked(python, py.PyImport_ExecCodeModuleEx(MODULE_NAME, code, path)) : NULL;
	if (!module)
		return NULL;
	PyObject *globals = py.PyModule_GetDict(module);
	for (int i = 0; i < CALLBACK_COUNT; i++) {
		python->callbacks[i] = py.PyDict_GetItemString(globals, callback_names[i]);
		python->base.defines[i] = python->callbacks[i];
		Py_XINCREF(python->callbacks[i]);
	}
	PyObject *patterns = py.PyDict_GetItemString(globals, PATTERNS_VARIABLE);
	if (!patterns || read_patterns(python, patterns))
		return NULL;
	py.PyErr_Clear();
	return error_create(PATTERNS_VARIABLE " must be a list of strings");
}

static struct error *load(const char *path, const char *source, char **words, struct interpreter **ret)
{
#define X(name) #name,
	static const char *const symbols[] = { SYMBOLS(X) NULL };
#undef X
	static const char *const keys[KEY_COUNT] = { "tid",     "depth", "timestamp",
						     "address", "name",  "duration" };
	struct error *err = library_bind("libpython" VERSION ".so.1.0", "libpython" VERSION, symbols, &py);
	if (err || (err = initialize(path, words)))
		return err;

	struct python *python = g_new0(struct python, 1);
	*ret = &python->base;
	python->base.patterns = g_ptr_array_new_with_free_func(g_free);
	python->names = g_array_new(false, true, sizeof(struct named));
	g_array_set_clear_func(python->names, release_named);
	for (int i = 0; i < KEY_COUNT; i++)
		python->keys[i] = allocated(py.PyUnicode_InternFromString(keys[i]));
	return run_top_level(python, path, source);
}

const struct language python_language = { load, call, notify, flush, destroy };
