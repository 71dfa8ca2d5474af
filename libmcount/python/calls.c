#include "libmcount/python/calls.h"

#include "abi/capture.h"
#include "libmcount/fiber.h"
#include "libmcount/hooks.h"
#include "libmcount/modules.h"
#include "libmcount/python/python.h"
#include "libmcount/python/text.h"
#include "libmcount/samples.h"
#include "libmcount/stack.h"

// Returns go unseen while another profiler or tracer runs, so the one that returns may lie this far below the
// top.
#define MAX_SKIPPED_FRAMES 256
#define MAX_ADOPTED_FRAMES 256
#define MAX_VALUE_SIZE 128

// Below every native frame that is live.
#define STACK_BOUND() ((uintptr_t)__builtin_frame_address(0))

// NULL if there is none.
static const struct frame *innermost_python_frame(const struct frame *top)
{
	const struct frame *root = local.thread->fiber->frames;
	while (top > root && !frame_is_python(top))
		top--;
	return top > root ? top : NULL;
}

// Library functions are shown where the program's own code calls them.
static bool shows_library(const struct frame *top)
{
	const struct frame *caller = innermost_python_frame(top);
	return caller ? !hides_libraries(caller) : python.shows_nested_libraries;
}

// The main loop tells of each event through a few functions, which return while the Python call goes on.
static bool is_messenger(const struct frame *top)
{
	return python.evaluator && top > local.thread->fiber->frames && !frame_is_python(top) &&
	       top->function != python.evaluator;
}

static bool visit(struct cursor *cursor, uintptr_t bound)
{
	GUARD_COMMITS_IN_SCOPE();
	while (python_is_traced() && stack_visit(cursor, &(struct visit){ .bound = bound })) {
		if (likely(!is_messenger(cursor->top)))
			return true;
		stack_pop(cursor, OP_LEAVE);
	}
	return false;
}

static void enter(struct interpreted_call *call, uintptr_t entry, const void *key, uintptr_t bound)
{
	struct cursor cursor;
	if (entry & PYTHON_IS_UNNUMBERED)
		recorder_count_loss(LOSS_PYTHON_FUNCTIONS);
	if (!visit(&cursor, bound))
		return;
	call->function = entry & EVENT_CODE_MASK;
	call->slot = python_slot(cursor.top, entry);
	call->key = (uintptr_t)key;
	hook_interpreted_enter(call, bound);
}

static void adopt(struct py_object *frame, uintptr_t bound)
{
	struct cursor cursor;
	scoped_object code = PY(PyFrame_GetCode)(frame);
	scoped_object globals = PY(PyFrame_GetGlobals)(frame);
	if (visit(&cursor, bound))
		enter(&(struct interpreted_call){ .is_adopted = true },
		      code_entry(code, globals, shows_library(cursor.top)), code, bound);
}

// Every call gets a frame, so a thread that has none and yet has callers was there before tracing began.
__attribute__((noinline)) static void adopt_callers(bool is_running_code_new, uintptr_t bound)
{
	struct py_object *frames[MAX_ADOPTED_FRAMES], *frame = PY(PyEval_GetFrame)();
	unsigned count = 0;
	for (PY(Py_IncRef)(frame); frame;
	     frame = count < MAX_ADOPTED_FRAMES ? PY(PyFrame_GetBack)(frame) : NULL)
		frames[count++] = frame;
	for (unsigned i = count; i-- > is_running_code_new;)
		adopt(frames[i], bound);
	for (unsigned i = 0; i < count; i++)
		PY(Py_DecRef)(frames[i]);
	if (count <= is_running_code_new)
		return;

	BLOCK_SIGNALS_IN_SCOPE();
	struct cursor cursor;
	if (cursor_acquire(&cursor) && !local.thread->is_paused)
		fiber_announce_frames(false);
}

static void stop_following(void)
{
	if (python.minor_version == 11)
		profile_stop_thread();
	else
		monitoring_stop();
}

static void follow_greenlets(enum python_step step)
{
	struct cursor cursor;
	if (has_greenlets && python_is_traced() && cursor_acquire(&cursor))
		greenlets_follow(step);
}

static bool visit_for_entry(struct cursor *cursor, bool is_code, uintptr_t bound)
{
	if (!python_is_traced()) {
		stop_following();
		return false;
	}
	follow_greenlets(is_code ? STEP_INTO_CODE : STEP_AROUND_BUILTIN);
	bool can_record = visit(cursor, bound);
	if (can_record && !innermost_python_frame(cursor->top)) {
		adopt_callers(is_code, bound);
		can_record = visit(cursor, bound);
	}
	if (!can_record)
		recorder_count_loss(LOSS_NO_MEMORY);
	return can_record;
}

static uint32_t count_bits(uint32_t bits)
{
	uint32_t count = 0;
	for (; bits; bits &= bits - 1)
		count++;
	return count;
}

static size_t put_arguments(uint32_t wanted, struct py_object *code, argument_reader *read_argument,
			    void *frame, uint8_t *payload)
{
	size_t size = 0;
	for (; wanted; wanted &= wanted - 1) {
		scoped_object value = read_argument(frame, code, __builtin_ctz(wanted));
		size += value_put(value, payload + size, (CAPTURE_MAX_PAYLOAD - size) / count_bits(wanted));
	}
	return size;
}

static bool condition_holds(const struct filter_condition *condition, struct py_object *code,
			    argument_reader *read_argument, void *frame)
{
	if (condition->argument == PYTHON_NO_ARGUMENT)
		return false;
	scoped_object value = read_argument(frame, code, condition->argument - 1);
	return value && (value->type == PY(PyLong_Type) || value->type == PY(PyBool_Type)) &&
	       filter_condition_holds(condition, PY(PyLong_AsUnsignedLongMask)(value));
}

void code_enter_general(struct py_object *code, argument_reader *read_argument, void *frame)
{
	struct cursor cursor;
	if (!visit_for_entry(&cursor, true, STACK_BOUND()))
		return;
	uintptr_t entry = code_entry(code, NULL, shows_library(cursor.top));
	const struct filter_condition *condition = &site_of(entry & EVENT_CODE_MASK)->rule.condition;
	uint8_t payload[CAPTURE_MAX_PAYLOAD];
	struct interpreted_call call = { .values = payload,
					 .values_size = put_arguments(entry >> PYTHON_ARGUMENTS_SHIFT, code,
								      read_argument, frame, payload),
					 .condition_holds =
						 condition->argument &&
						 condition_holds(condition, code, read_argument, frame) };
	enter(&call, entry, code, STACK_BOUND());
}

void builtin_enter_general(struct py_object *callable, const struct py_method_def *def)
{
	struct cursor cursor;
	if (visit_for_entry(&cursor, false, STACK_BOUND()) && shows_library(cursor.top))
		enter(&(struct interpreted_call){ 0 }, builtin_entry(callable, def), def, STACK_BOUND());
}

static const struct frame *find_frame(const struct frame *top, const void *key, unsigned reach)
{
	for (; reach && frame_is_python(top); top--, reach--)
		if (top->return_address == (uintptr_t)key)
			return top;
	return NULL;
}

static bool wants_result(const struct frame *frame)
{
	return (frame->flags & (FRAME_RETVAL | FRAME_UNSEEN)) == FRAME_RETVAL && !local.thread->is_paused;
}

struct result_record {
	uint64_t words[3 + MAX_VALUE_SIZE / sizeof(uint64_t)];
	uint32_t count; // 0 until the value is there
};

// The interpreter's own functions may be traced, so describing the value can spoil the cursor, once.
static bool pop_with_result(const struct cursor *cursor, struct py_object *result,
			    struct result_record *record)
{
	uint64_t *words = record->words;
	if (samples_precede_exit(cursor))
		return false;
	if (!record->count) {
		words[1] = value_put(result, (uint8_t *)&words[2], MAX_VALUE_SIZE);
		record->count = 3 + payload_words(words[1]);
	}
	uint64_t stamp = clock_stamp();
	words[0] = stamp | OP_RETVAL;
	words[record->count - 1] = stamp | OP_LEAVE;
	return cursor_commit(cursor, words, record->count, -1, NULL);
}

void python_leave_general(const void *key, struct py_object *result, bool is_builtin)
{
	follow_greenlets(is_builtin ? STEP_AROUND_BUILTIN : STEP_OUT_OF_CODE);
	GUARD_COMMITS_IN_SCOPE();
	struct result_record record;
	record.count = 0;
	for (struct cursor cursor; visit(&cursor, STACK_BOUND());) {
		const struct frame *frame = find_frame(cursor.top, key, is_builtin ? 1 : MAX_SKIPPED_FRAMES);
		if (!frame)
			return;
		if (frame != cursor.top)
			stack_pop(&cursor, OP_UNWOUND);
		else if (result && wants_result(frame) ? pop_with_result(&cursor, result, &record)
						       : stack_pop(&cursor, result ? OP_LEAVE : OP_UNWOUND))
			return;
	}
}
