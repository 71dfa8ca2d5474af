// How libmcount and the recorder agree on Python functions, which no file lists ahead of time. Each
// REQUEST_PYTHON has one of these questions as its argument, and the matching struct as its text.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum python_question {
	PYTHON_INTERPRETER, // Result: the offset of the sites, or 0 if there is no Python to trace
	PYTHON_PROGRAM,
	PYTHON_FUNCTION, // Result: an entry
};

// What libmcount uses of the interpreter. X(name, the oldest and the newest minor version that need it)
#define PYTHON_SYMBOLS(X)                        \
	X(PyImport_Inittab, 11, 14)              \
	X(PyBool_Type, 11, 14)                   \
	X(PyBytes_Type, 11, 14)                  \
	X(PyCFunction_Type, 11, 14)              \
	X(PyCMethod_Type, 11, 14)                \
	X(PyCell_Type, 11, 11)                   \
	X(PyCode_Type, 11, 14)                   \
	X(PyDict_Type, 11, 14)                   \
	X(PyFloat_Type, 11, 14)                  \
	X(PyList_Type, 11, 14)                   \
	X(PyLong_Type, 11, 14)                   \
	X(PyMethodDescr_Type, 11, 14)            \
	X(PyMethod_Type, 11, 14)                 \
	X(PyModule_Type, 11, 14)                 \
	X(PySet_Type, 11, 14)                    \
	X(PyTuple_Type, 11, 14)                  \
	X(PyUnicode_Type, 11, 14)                \
	X(_Py_NoneStruct, 11, 14)                \
	X(PyCFunction_NewEx, 12, 14)             \
	X(PyCode_GetVarnames, 12, 14)            \
	X(PyDict_GetItemString, 11, 14)          \
	X(PyErr_Clear, 11, 14)                   \
	X(PyEval_GetFrame, 11, 14)               \
	X(PyFrame_GetBack, 11, 14)               \
	X(PyFrame_GetCode, 11, 14)               \
	X(PyFrame_GetGlobals, 11, 14)            \
	X(PyEval_GetGlobals, 11, 14)             \
	X(PyFrame_GetVar, 12, 14)                \
	X(PyGILState_Ensure, 11, 14)             \
	X(PyGILState_Release, 11, 14)            \
	X(PyInterpreterState_Main, 11, 14)       \
	X(PyInterpreterState_ThreadHead, 11, 14) \
	X(PyList_GetItem, 11, 14)                \
	X(PyLong_AsLongAndOverflow, 11, 14)      \
	X(PyLong_AsUnsignedLongMask, 11, 14)     \
	X(PyModule_GetDict, 11, 14)              \
	X(PyObject_CallMethod, 12, 14)           \
	X(PyObject_GetArenaAllocator, 11, 11)    \
	X(PyObject_GetAttrString, 11, 14)        \
	X(PyObject_SetArenaAllocator, 11, 11)    \
	X(PyObject_Size, 11, 14)                 \
	X(PySys_AddAuditHook, 11, 14)            \
	X(PySys_GetObject, 11, 14)               \
	X(PyThreadState_Next, 11, 14)            \
	X(PyTuple_GetItem, 11, 14)               \
	X(PyUnicode_GetLength, 11, 14)           \
	X(PyUnicode_ReadChar, 11, 14)            \
	X(Py_AddPendingCall, 11, 14)             \
	X(Py_DecRef, 11, 14)                     \
	X(Py_IncRef, 11, 14)                     \
	X(Py_IsInitialized, 11, 14)              \
	X(_PyLong_NumBits, 11, 14)               \
	X(_PyThreadState_UncheckedGet, 11, 11)

#define PYTHON_OLDEST_MINOR 11
#define PYTHON_NEWEST_MINOR 14

enum python_symbol {
#define X(name, oldest, newest) PYTHON_##name,
	PYTHON_SYMBOLS(X)
#undef X
	PYTHON_SYMBOL_COUNT
};

// One range of ids serves all Python functions of a recording. The first is that of every hidden call.
#define PYTHON_MAX_FUNCTIONS (1U << 17)
#define PYTHON_MAX_ARGUMENTS 32
// In a condition on an argument that the function does not have. It never holds.
#define PYTHON_NO_ARGUMENT UINT8_MAX

// The recorder fills this one in.
struct python_interpreter {
	uint64_t symbols[PYTHON_SYMBOL_COUNT];
	uint32_t first_function;
	uint32_t evaluator; // the id of the interpreter's main loop if that is traced, or 0
	uint32_t minor_version;
	bool is_attached;
	bool is_embedded;            // in a program that runs no script of Python's choosing
	bool shows_nested_libraries; // -l
	bool hides_libraries;        // --no-libcall
};

#define PYTHON_NAME_SIZE 256
#define PYTHON_PATH_SIZE 1024

// What the interpreter is about to run.
struct python_program {
	bool is_unknown;                   // as after attaching; the rest is empty then
	char first_path[PYTHON_PATH_SIZE]; // sys.path[0]
	char module[PYTHON_NAME_SIZE];     // of -m
	char script[PYTHON_PATH_SIZE];
};

// void uftrace_python_attach(struct python_attach *), for a thread that may call into libc.
#define PYTHON_ATTACH_FUNCTION "uftrace_python_attach"

struct python_attach {
	uint64_t pthread_create, pthread_detach;
	// The answer:
	uint64_t result;          // enum takeover_result; busy while the interpreter starts up
	uint64_t waiting_threads; // the address of a 32-bit count, which is 0 once no call can be missed
};

struct python_function {
	uint32_t line;
	uint32_t argument_count;
	bool is_shown_if_library; // if not, a library function gets no id
	char module[PYTHON_NAME_SIZE];
	char name[PYTHON_NAME_SIZE];
	char file[PYTHON_PATH_SIZE]; // empty for a function that is written in C
};

// An entry is a function id, these flags, and from PYTHON_ARGUMENTS_SHIFT a bit for each argument to record.
enum python_flag {
	PYTHON_IS_LIBRARY = 1 << 24,
	PYTHON_IS_UNNUMBERED = 1 << 25, // no id was left for it
};

#define PYTHON_ARGUMENTS_SHIFT 32
