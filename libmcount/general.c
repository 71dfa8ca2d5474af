// The general hooks: rules, values, and whatever the fast hooks pass on. The invariants in hooks.c
// hold here too, except that the rare paths block signals, take the lock and make system calls.
#include "libmcount/hooks.h"

#include "abi/capture.h"
#include "libmcount/capture.h"
#include "libmcount/clock.h"
#include "libmcount/control.h"
#include "libmcount/fiber.h"
#include "libmcount/memory.h"
#include "libmcount/modules.h"
#include "libmcount/plain.h"
#include "libmcount/recover.h"
#include "libmcount/ring.h"
#include "libmcount/samples.h"
#include "libmcount/stack.h"

struct call {
	const struct site *site;
	struct hook_registers *registers;           // NULL for -finstrument-functions
	const struct interpreted_call *interpreted; // or NULL
	uint32_t function;
	uintptr_t slot;
	uintptr_t caller;
	uintptr_t thunk;
	bool is_tail_call;
	bool is_adopted; // it began unseen
	bool recovers;
};

enum outcome {
	OUTCOME_RETRY,
	OUTCOME_NO_FRAME,
	OUTCOME_PUSHED,
};

static const struct capture_step *steps_of(const struct site *site)
{
	return (const void *)((const char *)site + site->steps);
}

// Fills in a payload op at `words`, but for its first word. Gives its length.
static uint32_t put_values(uint64_t *words, const struct capture_step *steps, uint32_t count,
			   const struct hook_registers *registers)
{
	words[1] = capture_values(steps, count, registers, (uint8_t *)&words[2]);
	return 2 + payload_words(words[1]);
}

// Adds the entry or exit to the `count` words of its values, and dates both. `frame` is NULL for an exit.
static bool commit_after_values(const struct cursor *cursor, uint64_t *words, uint32_t count, enum op op,
				uint32_t code, const struct frame *frame)
{
	uint64_t stamp = clock_stamp();
	words[0] = stamp | op;
	words[count++] = stamp | code;
	return cursor_commit(cursor, words, count, frame ? 1 : -1, frame);
}

// Not inlined, so that only calls with values need this much of the program's stack.
__attribute__((noinline)) static bool push_with_details(const struct cursor *cursor, const struct call *call,
							const struct frame *frame)
{
	const struct site *site = call->site;
	uint64_t words[RING_RECORD_WORDS];
	uint32_t values = 0;
	if (site->argument_steps && call->registers)
		values = put_values(words, steps_of(site), site->argument_steps, call->registers);
	if (site->argument_steps && call->interpreted) {
		words[1] = call->interpreted->values_size;
		memcpy(&words[2], call->interpreted->values, words[1]);
		values = 2 + payload_words(words[1]);
	}
	uint32_t count = values;
	if (site->rule.flags & RULE_CALLSITE) {
		words[count++] = values ? clock_stamp() | OP_CALLSITE : 0;
		words[count++] = sizeof(uint64_t);
		words[count++] = call->caller;
	}
	return commit_after_values(cursor, words, count, values ? OP_ARGUMENTS : OP_CALLSITE, call->function,
				   frame);
}

__attribute__((flatten, noinline)) static bool pop_with_retval(const struct cursor *cursor, uint32_t function,
							       const struct hook_registers *registers)
{
	if (samples_precede_exit(cursor))
		return false;
	const struct site *site = site_of(function);
	uint64_t words[RING_RECORD_WORDS];
	uint32_t count =
		put_values(words, steps_of(site) + site->argument_steps, site->retval_steps, registers);
	return commit_after_values(cursor, words, count, OP_RETVAL, OP_LEAVE, NULL);
}

static bool push(const struct cursor *cursor, const struct call *call, const struct frame *frame)
{
	if (frame->flags & (FRAME_HIDDEN | FRAME_UNSEEN))
		return cursor_commit(cursor, NULL, 0, 1, frame);
	if (call->site->argument_steps || (call->site->rule.flags & RULE_CALLSITE))
		return push_with_details(cursor, call, frame);
	uint64_t word = clock_stamp() | call->function;
	return cursor_commit(cursor, &word, 1, 1, frame);
}

static bool condition_holds(const struct call *call)
{
	const struct filter_condition *condition = &call->site->rule.condition;
	if (likely(!condition->argument))
		return true;
	if (call->interpreted)
		return call->interpreted->condition_holds;
	return call->registers &&
	       filter_condition_holds(condition, integer_argument(call->registers, condition->argument));
}

// True if that changed anything.
static bool switch_tracing(const struct filter_rule *rule)
{
	if (likely(!(rule->flags & (RULE_TRACE_ON | RULE_TRACE_OFF))))
		return false;
	bool on = !(rule->flags & RULE_TRACE_OFF);
	if (on == control_is_on())
		return false;
	control_switch(on);
	return true;
}

static bool grow_stack(void)
{
	BLOCK_SIGNALS_IN_SCOPE();
	struct cursor cursor;
	return cursor_acquire(&cursor) && fiber_reserve(cursor.top - local.thread->fiber->frames + 2);
}

struct judgement {
	unsigned verdict;
	unsigned flags;
	uint64_t filter_word;
};

static unsigned flags_when_shown(const struct site *site, bool has_values)
{
	return (site->retval_steps && has_values ? FRAME_RETVAL : 0) |
	       (site->rule.flags & RULES_THAT_SAMPLE ? FRAME_SAMPLED : 0);
}

static struct judgement judge(const struct frame *top, const struct call *call)
{
	struct filter_state state = top->filter;
	bool holds = condition_holds(call);
	unsigned verdict = filter_enter(&recorder.session->filter, &call->site->rule, holds, &state);
	unsigned flags = verdict & VERDICT_SHOW
				 ? flags_when_shown(call->site, call->registers || call->interpreted)
				 : FRAME_HIDDEN;
	if ((verdict & VERDICT_SHOW) && (local.thread->is_paused || call->is_adopted))
		flags = (flags & ~FRAME_SAMPLED) | FRAME_UNSEEN;
	if (!holds)
		flags |= FRAME_UNMATCHED;
	if ((verdict & VERDICT_FIRE) && (call->site->rule.flags & RULE_RECOVER) && call->registers)
		flags |= FRAME_RECOVERS;
	return (struct judgement){ call->is_adopted ? 0 : verdict, flags, filter_word_of(state) };
}

// Chooses the call's thunk too.
static struct frame make_frame(const struct frame *top, struct call *call, struct judgement judgement)
{
	unsigned tail_calls = call->is_tail_call && top->slot == call->slot ? top->tail_calls + 1 : 0;
	if (call->registers && !call->is_tail_call)
		call->thunk = call->site->flags & SITE_KEEPS_RETURN ? 0 : thunk_find_or_create(call->caller);
	bool lacks_thunk = (call->registers || (call->is_adopted && !call->interpreted)) &&
			   !call->is_tail_call && !call->thunk;
	return (struct frame){ .slot = call->slot,
			       .identity = frame_identity(
				       call->function, judgement.flags | (lacks_thunk ? FRAME_NO_THUNK : 0),
				       tail_calls),
			       .filter_word = judgement.filter_word,
			       .return_address = call->interpreted ? call->interpreted->key : call->caller };
}

static enum outcome try_enter(const struct cursor *cursor, struct call *call)
{
	const struct frame *top = cursor->top;
	struct judgement judgement = judge(top, call);
	bool fires = judgement.verdict & VERDICT_FIRE;
	if (fires && switch_tracing(&call->site->rule))
		return OUTCOME_RETRY;

	if (unlikely(top >= local.last_frame)) {
		const struct fiber *fiber = local.thread->fiber;
		if (top - fiber->frames + 1 >= fiber->capacity) {
			if (grow_stack())
				return OUTCOME_RETRY;
			recorder_count_loss(LOSS_NO_MEMORY);
			return OUTCOME_NO_FRAME;
		}
		if (judgement.verdict & VERDICT_SHOW)
			recorder_count_loss(LOSS_DEPTH);
		judgement.flags = FRAME_HIDDEN;
		// It then needs no frame, since its callees are lost whatever depth is left.
		if (site_is_plain(call->site))
			judgement.filter_word = top->filter_word;
	}

	enum outcome outcome = OUTCOME_NO_FRAME;
	if ((judgement.flags & FRAME_HIDDEN) && call->registers &&
	    judgement.filter_word == top->filter_word) {
		plain_mute(top);
	} else {
		const struct frame frame = make_frame(top, call, judgement);
		if (unlikely(frame.tail_calls > MAX_TAIL_CALLS)) {
			stack_pop(cursor, OP_LEAVE);
			return OUTCOME_RETRY;
		}
		if (!push(cursor, call, &frame))
			return OUTCOME_RETRY;
		outcome = OUTCOME_PUSHED;
		call->recovers = judgement.flags & FRAME_RECOVERS;
		if (unlikely(judgement.flags & FRAME_SAMPLED))
			samples_enter();
	}
	if (unlikely(call->site->rule.flags & RULE_FINISH) && fires)
		control_finish();
	return outcome;
}

static bool enter(struct call *call, uintptr_t bound)
{
	GUARD_COMMITS_IN_SCOPE();
	const struct visit visit = { .bound = bound, .caller = call->is_tail_call ? 0 : call->caller };
	enum outcome outcome = OUTCOME_RETRY;
	for (struct cursor cursor; outcome == OUTCOME_RETRY; outcome = try_enter(&cursor, call)) {
		if (!stack_visit(&cursor, &visit)) {
			recorder_count_loss(LOSS_NO_MEMORY);
			return false;
		}
	}
	return outcome == OUTCOME_PUSHED;
}

__attribute__((flatten, noinline)) static uintptr_t enter_by_rules(uint32_t function,
								   struct hook_registers *registers)
{
	uintptr_t slot = (uintptr_t)&registers->return_address;
	// Member by member: an initialiser would clear it all with a slow string instruction.
	struct call call;
	call.site = site_of(function);
	call.registers = registers;
	call.interpreted = NULL;
	call.function = function;
	call.slot = slot;
	call.caller = real_return_address(registers->return_address);
	call.thunk = 0;
	call.is_tail_call = is_thunk_address(registers->return_address);
	call.is_adopted = false;
	if (call.is_tail_call && (call.site->flags & SITE_KEEPS_RETURN)) {
		// The thunk is bypassed, so the calls that led here end now.
		hook_leave_general(registers);
		registers->return_address = call.caller;
		call.is_tail_call = false;
	}
	if (!recorder_is_active() || (call.site->flags & SITE_UNTRACED) ||
	    !enter(&call, slot + !call.is_tail_call))
		return 0;
	if (unlikely(call.recovers))
		recover_return_addresses(slot);
	return call.thunk;
}

// A plain call that has values or samples needs none of the judging. Like a fast hook, this gives
// `function` back to pass the call on, so that its stack is free again by then.
__attribute__((flatten, noinline)) static uintptr_t
enter_with_details(const struct cursor *cursor, uint32_t function, struct hook_registers *registers)
{
	const struct site *site = site_of(function);
	unsigned flags = flags_when_shown(site, true);
	uintptr_t thunk = 0;
	struct frame frame = { .slot = (uintptr_t)&registers->return_address,
			       .identity = frame_identity(function, flags, 0),
			       .filter_word = plain_filter_word(cursor->top) };
	if (!plain_can_push(cursor->top) ||
	    !plain_find_return(cursor->top, &registers->return_address, &thunk, &frame.identity))
		return function;
	uint64_t words[RING_RECORD_WORDS];
	uint32_t count =
		site->argument_steps ? put_values(words, steps_of(site), site->argument_steps, registers) : 0;
	if (!commit_after_values(cursor, words, count, OP_ARGUMENTS, function, &frame))
		return function;
	if (unlikely(flags & FRAME_SAMPLED))
		samples_enter();
	return thunk;
}

uintptr_t hook_enter_general(uint32_t function, struct hook_registers *registers)
{
	struct cursor cursor;
	bool only_has_details = cursor_load_fast(&cursor) && !local.mode.identity &&
				site_is_plain(site_of(function)) && (site_of(function)->flags & SITE_GENERAL);
	uintptr_t thunk = only_has_details ? enter_with_details(&cursor, function, registers) : function;
	return thunk != function ? thunk : enter_by_rules(function, registers);
}

void hook_adopt(uint32_t function, uintptr_t slot, bool keeps_return_address)
{
	uintptr_t *return_address = saved_return_address(slot);
	struct call call = { .site = site_of(function),
			     .function = function,
			     .slot = slot,
			     .caller = real_return_address(plain_address(*return_address)),
			     .is_adopted = true };
	keeps_return_address |=
		(call.site->flags & SITE_KEEPS_RETURN) && !is_thunk_address(plain_address(*return_address));
	uintptr_t thunk = keeps_return_address ? 0 : thunk_find_or_create(call.caller);
	call.thunk =
		thunk ? function_saved_address(function, slot, *return_address, thunk + THUNK_CALL_SIZE) : 0;
	if ((call.site->flags & SITE_HOOKED) && enter(&call, slot + 1) && call.thunk)
		*return_address = call.thunk;
}

__attribute__((noinline)) static void leave_by_rules(struct hook_registers *registers)
{
	if (!recorder_is_active())
		return;
	GUARD_COMMITS_IN_SCOPE();
	const struct visit visit = { .bound = (uintptr_t)&registers->return_address };
	// No frame matches when setjmp returns again, or when the call began before this recording.
	for (struct cursor cursor; stack_visit(&cursor, &visit) && cursor.top->slot == visit.bound;) {
		struct frame top = *cursor.top;
		bool has_retval = (top.flags & FRAME_RETVAL) && !local.thread->is_paused;
		if (!(has_retval ? pop_with_retval(&cursor, top.function, registers)
				 : stack_pop(&cursor, OP_LEAVE)))
			continue;
		if (unlikely(top.flags & FRAME_RECOVERS))
			recover_thunks();
		if (!top.tail_calls)
			return;
	}
}

void hook_leave_general(struct hook_registers *registers)
{
	struct cursor cursor;
	bool only_has_result = cursor_load_fast(&cursor) && !local.mode.identity &&
			       cursor.top->slot == (uintptr_t)&registers->return_address &&
			       cursor.top->flags == FRAME_RETVAL && !cursor.top->tail_calls;
	if (!only_has_result || !pop_with_retval(&cursor, cursor.top->function, registers))
		leave_by_rules(registers);
}

void hook_explicit_enter_general(uintptr_t address, uintptr_t slot, uintptr_t caller)
{
	if (recorder.session && recorder.session->ignores_explicit_hooks)
		return;
	uint32_t function = recorder_is_active() ? function_resolve(address) : 0;
	if (!function) {
		recorder_count_loss(LOSS_UNKNOWN_FUNCTION);
		return;
	}
	struct call call = { .site = site_of(function),
			     .function = function,
			     .slot = slot + 1,
			     .caller = real_return_address(caller) };
	if (!(call.site->flags & SITE_UNTRACED))
		enter(&call, slot + 1);
}

// The function's frame, if it is the top one or only skipped inlined calls lie above it.
static const struct frame *find_explicit_frame(const struct frame *top, uint32_t function, uintptr_t slot)
{
	const struct frame *frame = top;
	while (frame_is_explicit(frame) && frame->function != function &&
	       frame[-1].slot - slot <= INLINE_SLACK)
		frame--;
	return frame_is_explicit(frame) && frame->function == function ? frame : NULL;
}

void hook_explicit_leave_general(uintptr_t address, uintptr_t slot, bool is_tail_call)
{
	uint32_t function = recorder_is_active() && !recorder.session->ignores_explicit_hooks
				    ? function_resolve(address)
				    : 0;
	if (!function || (site_of(function)->flags & SITE_UNTRACED))
		return;
	GUARD_COMMITS_IN_SCOPE();
	struct cursor cursor;
	if (is_tail_call) {
		while (cursor_acquire(&cursor) && frame_is_explicit(cursor.top) &&
		       cursor.top->function == function && cursor.top->slot <= slot &&
		       slot < cursor.top[-1].slot)
			if (stack_pop(&cursor, OP_LEAVE))
				return;
		stack_visit(&cursor, &(struct visit){ .bound = slot, .is_return = true });
		return;
	}
	while (stack_visit(&cursor, &(struct visit){ .bound = slot + 1 })) {
		const struct frame *frame = find_explicit_frame(cursor.top, function, slot);
		if (!frame ||
		    (stack_pop(&cursor, frame == cursor.top ? OP_LEAVE : OP_UNWOUND) && frame == cursor.top))
			return;
	}
}

void hook_interpreted_enter(const struct interpreted_call *interpreted, uintptr_t bound)
{
	struct call call = { .site = site_of(interpreted->function),
			     .interpreted = interpreted,
			     .function = interpreted->function,
			     .slot = interpreted->slot,
			     .is_adopted = interpreted->is_adopted };
	enter(&call, bound);
}
