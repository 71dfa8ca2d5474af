#include "libmcount/python/greenlets.h"

#include "libmcount/address_map.h"
#include "libmcount/fiber.h"
#include "libmcount/memory.h"

bool has_greenlets;

// Fibers, by the Python frame that will run when their greenlet goes on.
static struct address_map waiting = ADDRESS_MAP_EMPTY;

void greenlets_look_for(void)
{
	struct py_object *modules = has_greenlets ? NULL : PY(PySys_GetObject)("modules");
	if (modules && modules->type == PY(PyDict_Type))
		has_greenlets = PY(PyDict_GetItemString)(modules, "greenlet");
}

// The thread stands in for the caller of an outermost frame.
static uintptr_t identity_of(const struct py_object *frame)
{
	return frame ? (uintptr_t)frame : (uintptr_t)local.thread;
}

static uintptr_t identity_of_caller(struct py_object *frame)
{
	struct py_object *caller = frame ? PY(PyFrame_GetBack)(frame) : NULL;
	// It is running, so it lives on.
	PY(Py_DecRef)(caller);
	return identity_of(caller);
}

static void switch_to(uintptr_t frame)
{
	BLOCK_SIGNALS_IN_SCOPE();
	LOCK_IN_SCOPE();
	struct fiber *next = (struct fiber *)address_map_get(&waiting, frame);
	if (next)
		address_map_put(&waiting, frame, 0);
	uintptr_t left_frame = local.thread->fiber->python_frame;
	struct fiber *left = fiber_exchange(next);
	// A greenlet may be freed without running again, and its frame's memory be used anew.
	struct fiber *stale = left ? (struct fiber *)address_map_get(&waiting, left_frame) : NULL;
	if (left && !address_map_put(&waiting, left_frame, (uintptr_t)left))
		stale = left;
	if (stale)
		fiber_destroy(stale);
}

void greenlets_follow(enum python_step step)
{
	struct py_object *frame = PY(PyEval_GetFrame)();
	uintptr_t before = step == STEP_INTO_CODE ? identity_of_caller(frame) : identity_of(frame),
		  after = step == STEP_OUT_OF_CODE ? identity_of_caller(frame) : identity_of(frame),
		  expected = local.thread->fiber->python_frame;
	if (expected && expected != before)
		switch_to(before);
	local.thread->fiber->python_frame = after;
}

void greenlets_forget(void)
{
	for (uint32_t i = 0; i <= waiting.table->mask; i++)
		if (waiting.table->entries[i].value)
			fiber_destroy((struct fiber *)waiting.table->entries[i].value);
	address_map_forget(&waiting, 0, UINTPTR_MAX);
}
