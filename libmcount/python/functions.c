#include "libmcount/python/functions.h"

#include "libmcount/memory.h"
#include "libmcount/python/greenlets.h"
#include "libmcount/python/text.h"
#include "libmcount/recorder.h"

#define CODE_TAKES_VARARGS 0x4
#define CODE_TAKES_KEYWORDS 0x8

struct address_map python_entries = ADDRESS_MAP_EMPTY;

// By a hash of the file's and the module's names. It saves asking about every function inside a library.
static struct address_map library_files = ADDRESS_MAP_EMPTY;
static void (*deallocate_code)(struct py_object *);

uint64_t python_ask(enum python_question question, void *text, size_t size)
{
	BLOCK_SIGNALS_IN_SCOPE();
	scoped_request request = request_begin(REQUEST_PYTHON, question);
	if (!request)
		return 0;
	memcpy(request->text, text, size);
	if (!request_send(request))
		return 0;
	memcpy(text, request->text, size);
	return request->result;
}

static void forget_code(struct py_object *code)
{
	struct address_entry *entry;
	if (address_table_probe(python_entries.table, (uintptr_t)code, &entry))
		entry->value = 0;
	deallocate_code(code);
}

void functions_start(void)
{
	address_map_forget(&python_entries, 0, UINTPTR_MAX);
	address_map_forget(&library_files, 0, UINTPTR_MAX);
	if (deallocate_code)
		return;
	deallocate_code = PY(PyCode_Type)->deallocate;
	PY(PyCode_Type)->deallocate = forget_code;
}

static uintptr_t ask_about(struct python_function *function)
{
	uintptr_t entry = python_ask(PYTHON_FUNCTION, function, sizeof(*function));
	return entry ? entry : hidden_entry();
}

// FNV-1a.
static uintptr_t hash_text(uintptr_t hash, const char *text)
{
	do
		hash = (hash ^ (uint8_t)*text) * 0x100000001b3;
	while (*text++);
	return hash;
}

static void add_attribute(struct text *text, struct py_object *object, const char *name)
{
	scoped_object value = PY(PyObject_GetAttrString)(object, name);
	text_add_string(text, value);
}

static void add_module_name(struct text *text, struct py_object *globals)
{
	if (globals)
		text_add_string(text, PY(PyDict_GetItemString)(globals, "__name__"));
}

static uint32_t count_arguments(struct py_object *code)
{
	unsigned long flags = py_number_attribute(code, "co_flags");
	return py_number_attribute(code, "co_argcount") + py_number_attribute(code, "co_kwonlyargcount") +
	       !!(flags & CODE_TAKES_VARARGS) + !!(flags & CODE_TAKES_KEYWORDS);
}

__attribute__((noinline)) static uintptr_t learn_code(struct py_object *code, struct py_object *globals,
						      bool shows_library)
{
	greenlets_look_for();
	struct python_function function = { 0 };
	add_module_name(TEXT_IN(function.module), globals ? globals : PY(PyEval_GetGlobals)());
	add_attribute(TEXT_IN(function.file), code, "co_filename");
	if (!function.file[0])
		function.file[0] = '?';
	uintptr_t file = hash_text(hash_text(0xcbf29ce484222325, function.file), function.module) | 1;
	if (!shows_library && address_map_get(&library_files, file))
		return ENTRY_UNASKED;

	add_attribute(TEXT_IN(function.name), code, "co_qualname");
	function.line = py_number_attribute(code, "co_firstlineno");
	function.argument_count = count_arguments(code);
	function.is_shown_if_library = shows_library;
	uintptr_t entry = ask_about(&function);
	if (!(entry & PYTHON_IS_LIBRARY))
		return entry;
	address_map_put(&library_files, file, true);
	return shows_library ? entry : ENTRY_UNASKED;
}

uintptr_t code_entry(struct py_object *code, struct py_object *globals, bool shows_library)
{
	uintptr_t entry = address_map_get(&python_entries, (uintptr_t)code);
	if (!entry || (entry == ENTRY_UNASKED && shows_library)) {
		entry = learn_code(code, globals, shows_library);
		address_map_put(&python_entries, (uintptr_t)code, entry);
	}
	return (entry & PYTHON_IS_LIBRARY) && !shows_library ? hidden_entry() : entry;
}

static const struct py_type *find_owner(const struct py_type *type, const struct py_method_def *def)
{
	for (; type; type = type->base)
		for (const struct py_method_def *method = type->methods; method && method->name; method++)
			if (method == def)
				return type;
	return NULL;
}

// The class that defines a method, or else the function's module.
static void add_scope(struct text *text, struct py_object *callable, const struct py_method_def *def)
{
	if (callable->type == PY(PyMethodDescr_Type)) {
		text_add_type_name(text, ((struct py_method_descriptor *)callable)->owner);
		return;
	}
	const struct py_builtin *builtin = (const struct py_builtin *)callable;
	struct py_object *self = builtin->self;
	const struct py_type *class =
		self && (self->type->flags & PY_TYPE_IS_METACLASS) ? (const struct py_type *)self : NULL;
	const struct py_type *owner = find_owner(class, def);
	if (!owner && self)
		owner = find_owner(self->type, def);
	if (owner || class)
		text_add_type_name(text, owner ? owner : class);
	else if (!builtin->module && self && self->type == PY(PyModule_Type))
		add_module_name(text, PY(PyModule_GetDict)(self));
	else
		text_add_string(text, builtin->module);
}

__attribute__((noinline)) static uintptr_t learn_builtin(struct py_object *callable,
							 const struct py_method_def *def)
{
	struct python_function function = { .is_shown_if_library = true };
	add_scope(TEXT_IN(function.module), callable, def);
	text_add(TEXT_IN(function.name), def->name);
	return ask_about(&function);
}

uintptr_t builtin_entry(struct py_object *callable, const struct py_method_def *def)
{
	uintptr_t entry = address_map_get(&python_entries, (uintptr_t)def);
	if (!entry) {
		entry = learn_builtin(callable, def);
		address_map_put(&python_entries, (uintptr_t)def, entry);
	}
	return entry;
}
