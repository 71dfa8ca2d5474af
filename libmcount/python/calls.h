// Python calls on the return stack, among the native ones. The invariants in hooks.c hold for the
// inline functions here.
//
// A Python call has no return address. Its frame takes a slot just below the native frame that it runs
// under, so whatever it calls is deeper, and holds the code object or C definition in `return_address`.
// Every call of Python code gets a frame, shown or not.
#pragma once

#include "libmcount/modules.h"
#include "libmcount/plain.h"
#include "libmcount/python/functions.h"
#include "libmcount/python/greenlets.h"

// The low bits of a slot. Being odd, it counts as an explicit frame's.
#define SLOT_PYTHON 5
#define SLOT_LIBRARY 2

// Gives a new reference to an argument of the running code, or NULL.
typedef struct py_object *argument_reader(void *frame, struct py_object *code, uint32_t index);

void code_enter_general(struct py_object *code, argument_reader *read_argument, void *frame);
void builtin_enter_general(struct py_object *callable, const struct py_method_def *def);
// `result` is NULL after an exception.
void python_leave_general(const void *key, struct py_object *result, bool is_builtin);

static inline bool frame_is_python(const struct frame *frame)
{
	return (frame->slot & SLOT_PYTHON) == SLOT_PYTHON;
}

static inline uintptr_t python_slot(const struct frame *caller, uintptr_t entry)
{
	uintptr_t word = (caller->slot & ~7UL) - (frame_is_python(caller) ? 0 : sizeof(uintptr_t));
	return word | SLOT_PYTHON | (entry & PYTHON_IS_LIBRARY ? SLOT_LIBRARY : 0);
}

static inline bool hides_libraries(const struct frame *caller)
{
	return (caller->slot & SLOT_LIBRARY) && !python.shows_nested_libraries;
}

// True if the top frame is a Python call and the fast hooks are on.
static inline bool cursor_load_python(struct cursor *cursor)
{
	return cursor_load_fast(cursor) && likely(frame_is_python(cursor->top)) && likely(!has_greenlets);
}

static inline bool push_hidden(const struct cursor *cursor, uintptr_t entry, const void *key)
{
	const struct frame frame = { .slot = python_slot(cursor->top, entry),
				     .function = entry & EVENT_CODE_MASK,
				     .flags = FRAME_HIDDEN,
				     .filter_word = cursor->top->filter_word,
				     .return_address = (uintptr_t)key };
	return cursor_commit(cursor, NULL, 0, 1, &frame);
}

static inline __attribute__((always_inline)) bool python_push(const struct cursor *cursor, const void *key)
{
	struct frame *top = cursor->top;
	uintptr_t entry = address_map_get(&python_entries, (uintptr_t)key);
	if ((entry & PYTHON_IS_LIBRARY) && hides_libraries(top))
		entry = hidden_entry();
	if (unlikely(!entry || (entry & PYTHON_IS_UNNUMBERED) || top >= local.last_frame))
		return false;
	uint32_t function = entry & EVENT_CODE_MASK;
	if (unlikely(site_of(function)->flags))
		return false;
	if (unlikely(!top->filter.depth_left || function == python.first_function))
		return push_hidden(cursor, entry, key);

	// A signal handler that overwrites this makes the commit fail.
	top[1].return_address = (uintptr_t)key;
	return plain_push(cursor, python_slot(top, entry), function);
}

static inline __attribute__((always_inline)) bool python_pop(const struct cursor *cursor, enum op op)
{
	if (plain_can_pop(cursor->top))
		return plain_pop(cursor, plain_stamp() | op);
	return cursor->top->flags == FRAME_HIDDEN && cursor_commit(cursor, NULL, 0, -1, NULL);
}

static inline __attribute__((always_inline)) void code_enter(struct py_object *code,
							     argument_reader *read_argument, void *frame)
{
	struct cursor cursor;
	if (unlikely(!cursor_load_python(&cursor) || !python_push(&cursor, code)))
		code_enter_general(code, read_argument, frame);
}

static inline __attribute__((always_inline)) void code_leave(struct py_object *code, struct py_object *result)
{
	struct cursor cursor;
	if (unlikely(!cursor_load_python(&cursor) || cursor.top->return_address != (uintptr_t)code ||
		     !python_pop(&cursor, result ? OP_LEAVE : OP_UNWOUND)))
		python_leave_general(code, result, false);
}

// A C function that a library calls gets no frame: its callees look the same without it.
static inline void builtin_enter(struct py_object *callable, const struct py_method_def *def)
{
	struct cursor cursor;
	if (!cursor_load_python(&cursor) || (!hides_libraries(cursor.top) && !python_push(&cursor, def)))
		builtin_enter_general(callable, def);
}

static inline void builtin_leave(const struct py_method_def *def, enum op op)
{
	struct cursor cursor;
	if (!cursor_load_python(&cursor) ||
	    (cursor.top->return_address == (uintptr_t)def && !python_pop(&cursor, op)))
		python_leave_general(def, op == OP_LEAVE ? PY(_Py_NoneStruct) : NULL, true);
}
