// The entries (abi/python.h) of the Python functions that have run. The interpreter's lock guards them.
#pragma once

#include "libmcount/address_map.h"
#include "libmcount/python/api.h"

// By the address of the code object or, for a function written in C, of its definition.
extern INTERNAL struct address_map python_entries;

// The entry that stands for all library functions that are not shown.
static inline uintptr_t hidden_entry(void)
{
	return python.first_function | PYTHON_IS_LIBRARY;
}

// That of a function that has not been asked about, because only libraries have called it so far.
#define ENTRY_UNASKED ((uintptr_t)PYTHON_IS_LIBRARY | PYTHON_IS_UNNUMBERED)

// Empties the map, and makes it forget each code object that is freed.
void functions_start(void);
// `globals` is NULL for the code that is running.
uintptr_t code_entry(struct py_object *code, struct py_object *globals, bool shows_library);
// `callable` is a py_builtin or a py_method_descriptor.
uintptr_t builtin_entry(struct py_object *callable, const struct py_method_def *def);

// Gives the result. The answer replaces `text`.
uint64_t python_ask(enum python_question question, void *text, size_t size);
