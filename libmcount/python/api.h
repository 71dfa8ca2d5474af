// The interpreter, without its headers: one build serves every supported version. The structs are the
// leading members of public ones, and are the same in all those versions.
#pragma once

#include "abi/python.h"
#include "libmcount/system.h"

struct py_type;

struct py_object {
	intptr_t references;
	struct py_type *type;
};

struct py_method_def {
	const char *name;
	void *function;
	int flags;
	const char *doc;
};

struct py_type {
	struct py_object head;
	intptr_t size;
	const char *name;
	intptr_t sizes[2];
	void (*deallocate)(struct py_object *);
	void *slots_before_repr[4];
	struct py_object *(*repr)(struct py_object *);
	void *slots_before_flags[9];
	unsigned long flags;
	void *slots_before_methods[7];
	const struct py_method_def *methods;
	void *slots_before_base[2];
	struct py_type *base;
};

#define PY_TYPE_IS_METACLASS (1UL << 31)

typedef struct py_object *py_vectorcall(struct py_object *, struct py_object *const *, size_t,
					struct py_object *);

struct py_builtin {
	struct py_object head;
	const struct py_method_def *def;
	struct py_object *self, *module, *weak_references;
	py_vectorcall *vectorcall;
};

struct py_method_descriptor {
	struct py_object head;
	struct py_type *owner;
	struct py_object *name, *qualified_name;
	const struct py_method_def *def;
};

// A cell, or a bound method and its function.
struct py_holder {
	struct py_object head;
	struct py_object *content;
};

struct py_bytes {
	struct py_object head;
	intptr_t size;
	intptr_t hash;
	char bytes[];
};

struct py_arena_allocator {
	void *context;
	void *(*allocate)(void *context, size_t size);
	void (*free)(void *context, void *block, size_t size);
};

struct py_builtin_module {
	const char *name;
	struct py_object *(*initialize)(void);
};

extern struct py_builtin_module *PyImport_Inittab;
extern struct py_type PyBool_Type, PyBytes_Type, PyCFunction_Type, PyCMethod_Type, PyCell_Type, PyCode_Type,
	PyDict_Type, PyFloat_Type, PyList_Type, PyLong_Type, PyMethodDescr_Type, PyMethod_Type, PyModule_Type,
	PySet_Type, PyTuple_Type, PyUnicode_Type;
// NOLINTBEGIN(bugprone-reserved-identifier)
extern struct py_object _Py_NoneStruct;
size_t _PyLong_NumBits(struct py_object *number);
void *_PyThreadState_UncheckedGet(void);
// NOLINTEND(bugprone-reserved-identifier)
struct py_object *PyCFunction_NewEx(const struct py_method_def *def, struct py_object *self,
				    struct py_object *module);
struct py_object *PyCode_GetVarnames(struct py_object *code);
struct py_object *PyDict_GetItemString(struct py_object *dict, const char *key);
void PyErr_Clear(void);
struct py_object *PyEval_GetFrame(void);
struct py_object *PyEval_GetGlobals(void);
struct py_object *PyFrame_GetBack(struct py_object *frame);
struct py_object *PyFrame_GetCode(struct py_object *frame);
struct py_object *PyFrame_GetGlobals(struct py_object *frame);
struct py_object *PyFrame_GetVar(struct py_object *frame, struct py_object *name);
int PyGILState_Ensure(void);
void PyGILState_Release(int state);
void *PyInterpreterState_Main(void);
void *PyInterpreterState_ThreadHead(void *interpreter);
struct py_object *PyList_GetItem(struct py_object *list, intptr_t index);
long PyLong_AsLongAndOverflow(struct py_object *number, int *overflow);
unsigned long PyLong_AsUnsignedLongMask(struct py_object *number);
struct py_object *PyModule_GetDict(struct py_object *module);
struct py_object *PyObject_CallMethod(struct py_object *object, const char *name, const char *format, ...);
void PyObject_GetArenaAllocator(struct py_arena_allocator *allocator);
struct py_object *PyObject_GetAttrString(struct py_object *object, const char *name);
void PyObject_SetArenaAllocator(struct py_arena_allocator *allocator);
intptr_t PyObject_Size(struct py_object *object);
int PySys_AddAuditHook(int (*hook)(const char *event, struct py_object *arguments, void *), void *context);
struct py_object *PySys_GetObject(const char *name);
void *PyThreadState_Next(void *thread);
struct py_object *PyTuple_GetItem(struct py_object *tuple, intptr_t index);
intptr_t PyUnicode_GetLength(struct py_object *text);
uint32_t PyUnicode_ReadChar(struct py_object *text, intptr_t index);
int Py_AddPendingCall(int (*function)(void *), void *context);
void Py_DecRef(struct py_object *object);
void Py_IncRef(struct py_object *object);
int Py_IsInitialized(void);

extern INTERNAL struct python_interpreter python;

// The address of one of the above, as the recorder found it. libmcount imports none of them.
#define PY(name) ((__typeof__(&(name)))python.symbols[PYTHON_##name])

// A new reference that is dropped at the end of the scope. If it is NULL, so is the error behind that.
#define scoped_object __attribute__((cleanup(py_release))) struct py_object *

static inline void py_release(struct py_object *const *object)
{
	if (*object)
		PY(Py_DecRef)(*object);
	else
		PY(PyErr_Clear)();
}

// 0 if there is no such attribute.
static inline unsigned long py_number_attribute(struct py_object *object, const char *name)
{
	scoped_object number = PY(PyObject_GetAttrString)(object, name);
	return number ? PY(PyLong_AsUnsignedLongMask)(number) : 0;
}
