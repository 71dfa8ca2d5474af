// Stubs are in pages that are not guarded, so they need no landing pads, and they go back to a function by
// a direct branch. They use x16 and x17 only at a call, where the ABI lets a veneer do so too.
#include "plan/operands.h"
#include "runtime/counter_stub.h"

// The shared code, by position.
enum {
	WAY_SIZE = 16,
	WAY_TO_GENERAL = (HOOK_COUNT * sizeof(uint64_t) + WAY_SIZE - 1) / WAY_SIZE * WAY_SIZE,
	WAY_TO_FAST = WAY_TO_GENERAL + WAY_SIZE,
	WAY_UNLESS_MUTED = WAY_TO_FAST + WAY_SIZE,
};

// Once x29 and x30 are saved, there are registers to work with.
static void emit_way_to_hook(struct emitter *emitter, enum hook hook)
{
	start_stub(emitter);
	note_place(emitter, 0, false);
	emit_save(emitter, X29);
	emit_hook_load(emitter, X30, hook);
	emit_number(emitter, BR(X30));
}

static void emit_way_unless_muted(struct emitter *emitter)
{
	_Static_assert(offsetof(struct stub_thread_data, muted_below) == 0 &&
			       offsetof(struct stub_thread_data, floor) == 8,
		       "one instruction loads both");
	note_place(emitter, 0, false);
	emit_save(emitter, 0);
	emit_with_fixup(emitter, emitter->patch->thread_fixups, MOVZ_W(0, 0));
	emit_with_fixup(emitter, emitter->patch->thread_fixups, MOVK_W_HIGH(0, 0));
	// With the stack pointer now 8 below the slot, muted means floor <= sp + 8 < muted_below.
	emit_number(emitter, 0xd53bd05e); // mrs x30, tpidr_el0
	emit_number(emitter, 0x8b0003c0); // add x0, x30, x0
	emit_number(emitter, 0xa9407800); // ldp x0, x30, [x0]
	emit_number(emitter, 0xd10023de); // sub x30, x30, 8
	emit_number(emitter, 0xeb3e63ff); // cmp sp, x30
	emit_number(emitter, ADD(X30, SP, 8));
	emit_number(emitter, 0xfa4023c2); // ccmp x30, x0, 2, hs
	emit_restore(emitter, 0);
	EMIT(emitter, B_HS | SKIP(1), BR(X17));
	emit_jump_to_stub(emitter, WAY_TO_FAST);
}

void emit_shared_code(struct emitter *emitter)
{
	emit_way_to_hook(emitter, HOOK_ENTER_GENERAL);
	emit_way_to_hook(emitter, HOOK_ENTER);
	emit_way_unless_muted(emitter);
}

// The body follows.
static void emit_enter(struct emitter *emitter, const struct stub_hooks *hooks)
{
	emit_number(emitter, MOVZ_W(X16, hooks->function & UINT16_MAX));
	if (hooks->function >> 16)
		emit_number(emitter, MOVK_W_HIGH(X16, hooks->function >> 16));
	emit_number(emitter, with_address_operand(ADR | X17, 2ULL * INSTRUCTION_SIZE));
	emit_jump_to_stub(emitter, hooks->is_general     ? WAY_TO_GENERAL
				   : hooks->may_be_muted ? WAY_UNLESS_MUTED
							 : WAY_TO_FAST);
}

// See runtime/counter_stub.h.
static void emit_counting(struct emitter *emitter, const struct stub_hooks *hooks)
{
	uint32_t stub = here(emitter), hook = stub + COUNTER_STUB_OFFSET_AT + INSTRUCTION_SIZE;
	g_array_append_val(emitter->patch->counter_stubs, ((struct counter_stub){ hooks->function, stub }));
	emit_jump_to_stub(emitter, hook);
	emit_thread_load(emitter, offsetof(struct stub_thread_data, ring));
	EMIT(emitter, LDR(X16, X16, 0), CBZ(X16) | SKIP(10), LDR_W_LITERAL(X17) | SKIP(8));
	emit_number(emitter, 0x8b110210); // add x16, x16, x17
	emit_save(emitter, 15);
	emit_increment(emitter);
	emit_restore(emitter, 15);
	emit_jump_to_stub(emitter, hook + (hooks->function >> 16 ? 4 : 3) * INSTRUCTION_SIZE);
	emit_number(emitter, 0);
}

static void emit_hook(struct emitter *emitter, const struct stub_hooks *hooks)
{
	note_place(emitter, 0, false);
	if (hooks->may_be_counted)
		emit_counting(emitter, hooks);
	if (hooks->function)
		emit_enter(emitter, hooks);
}

static void emit_wrapper(struct emitter *emitter, const struct stub_hooks *hooks)
{
	if (hooks->helper)
		emit_module_address(emitter, 4, hooks->helper);
	emit_hook_load(emitter, X16, hooks->wrapper);
	EMIT(emitter,
	     with_address_operand(ADR | (hooks->wrapper >= HOOK_CLONE ? 7 : 5), 2ULL * INSTRUCTION_SIZE),
	     BR(X16));
}

static void emit_jump_to_target(struct emitter *emitter, uint32_t offset,
				const struct instruction *instruction)
{
	int64_t target = instruction_target(instruction, offset);
	if (layout_rewrite_at(emitter->layout, offset) != REWRITE_TO_COPY) {
		emit_jump_to_module(emitter, target);
		return;
	}
	struct reference reference = { .position = here(emitter),
				       .label = label_of(target, REWRITE_TO_COPY) };
	g_array_append_val(emitter->references, reference);
	emit_jump_to_stub(emitter, 0);
}

static void emit_literal_load(struct emitter *emitter, uint32_t word, int64_t target)
{
	// By whether it is a vector load, and then by the top two bits. The fourth is a prefetch.
	static const uint32_t loads[2][4] = { { 0xb9400000, 0xf9400000, 0xb9800000, 0 },
					      { 0xbd400000, 0xfd400000, 0x3dc00000, 0 } };
	bool is_vector = word >> 26 & 1;
	uint32_t load = loads[is_vector][word >> 30];
	unsigned reg = register_d(word), base = is_vector ? X16 : reg;
	if (!load || base == SP)
		return;
	if (is_vector)
		emit_save(emitter, X16);
	emit_module_address(emitter, base, target);
	emit_number(emitter, load | base << 5 | reg);
	if (is_vector)
		emit_restore(emitter, X16);
}

static void emit_real_return(struct emitter *emitter, unsigned reg)
{
	emit_save(emitter, reg);
	emit_hook_load(emitter, X30, HOOK_REAL_RETURN);
	EMIT(emitter, BLR(X30), LDR(X30, SP, 8), LDR(reg, SP, 0), ADD(SP, SP, PAIR_SIZE));
	note_pushed(emitter, 0);
}

static void emit_moved(struct emitter *emitter, uint32_t offset, const struct instruction *instruction)
{
	uint32_t word = instruction->word;
	int64_t target = instruction_target(instruction, offset);
	// The callee gets the original return address, so that unwinders find their way.
	if (instruction_is_call(instruction))
		emit_module_address(emitter, X30, offset + INSTRUCTION_SIZE);
	if (instruction->flow == FLOW_BRANCH)
		EMIT(emitter, with_bits(word, 5, instruction->branch_bits, 2), B | 2);

	if (instruction->relative == RELATIVE_BRANCH)
		emit_jump_to_target(emitter, offset, instruction);
	else if (instruction->relative == RELATIVE_PAGE)
		emit_module_page(emitter, register_d(word), target);
	else if (instruction->relative == RELATIVE_ADDRESS)
		emit_module_address(emitter, register_d(word), target);
	else if (instruction->relative == RELATIVE_LITERAL)
		emit_literal_load(emitter, word, target);
	else
		emit_number(emitter, instruction->flow == FLOW_INDIRECT_CALL ? BR(register_n(word)) : word);

	if (layout_rewrite_at(emitter->layout, offset) == REWRITE_REAL_RETURN)
		emit_real_return(emitter, word == XPACLRI                   ? X30
					  : second_word_register(word) < SP ? second_word_register(word)
									    : register_d(word));
}

static void emit_detour_body(struct emitter *emitter, const struct detour *detour)
{
	bool falls_through = true;
	struct instruction instruction;
	for (uint32_t at = detour->start;
	     at < detour->end && survey_decode(emitter->survey, at, &instruction); at += INSTRUCTION_SIZE) {
		if (detour->is_branch_target)
			g_hash_table_insert(emitter->labels, GUINT_TO_POINTER(label_of(at, REWRITE_TO_COPY)),
					    GUINT_TO_POINTER(here(emitter)));
		note_place(emitter, at, false);
		if (does_nothing(emitter, at, &instruction))
			continue;
		const struct probe *probe = layout_probe_at(emitter->layout, at);
		if (probe)
			emit_probe(emitter, probe);
		else
			emit_moved(emitter, at, &instruction);
		falls_through = !instruction_ends_flow(&instruction) && !instruction_is_call(&instruction);
	}
	if (falls_through) {
		note_place(emitter, detour->end, false);
		emit_jump_to_module(emitter, detour->end);
	}
}

static void add_stub_edit(struct emitter *emitter, uint32_t offset, uint32_t opcode, uint32_t stub)
{
	uint32_t word = branch(opcode, offset, stub);
	add_edit(emitter, offset, &word, sizeof(word))->stub_reference = sizeof(word);
}

void emit_detour(struct emitter *emitter, const struct detour *detour, const struct stub_hooks *hooks)
{
	uint32_t stub = here(emitter), jump = detour->end - INSTRUCTION_SIZE;
	// A landing pad may have signed the return address. The body signs whichever it is then given.
	struct instruction pad;
	if (jump > detour->start && survey_decode(emitter->survey, detour->start, &pad) &&
	    !instruction_is_padding(&pad)) {
		note_place(emitter, jump, false);
		emit_number(emitter, pad.word == PACIASP ? AUTIASP : AUTIBSP);
	}
	emit_hook(emitter, hooks);
	if (hooks->wrapper != HOOK_ENTER)
		emit_wrapper(emitter, hooks);
	emit_detour_body(emitter, detour);
	add_stub_edit(emitter, jump, B, stub);
}

// The GOT stays as it is, so lazy binding and comparisons of function pointers do too.
void emit_import(struct emitter *emitter, const struct import_use *use, const struct stub_hooks *hooks,
		 uint32_t *shared_stub)
{
	struct instruction instruction;
	if (!survey_decode(emitter->survey, use->offset, &instruction))
		return;
	if (use->kind == USE_PLT) {
		emit_detour(emitter,
			    &(struct detour){ .start = use->offset, .end = use->offset + INSTRUCTION_SIZE },
			    hooks);
		return;
	}
	size_t count;
	uint32_t slot =
		elf_file_imports(emitter->survey->file, &count)[use->import].slot - emitter->survey->low;
	if (!*shared_stub) {
		*shared_stub = here(emitter);
		emit_hook(emitter, hooks);
		if (hooks->wrapper != HOOK_ENTER)
			emit_wrapper(emitter, hooks);
		emit_slot_load(emitter, X17, slot);
		emit_number(emitter, BR(X17));
	}
	unsigned target = register_n(instruction.word), scratch = target == X17 ? X16 : X17;
	if (target == X30)
		return;
	note_place(emitter, 0, false);
	add_stub_edit(emitter, use->offset, instruction_is_call(&instruction) ? BL : B, here(emitter));
	emit_slot_load(emitter, scratch, slot);
	EMIT(emitter, CMP(scratch, target), B_EQ | SKIP(1), BR(target));
	emit_jump_to_stub(emitter, *shared_stub);
}

// Only the calls of mcount stay where they are.
void edit_in_place(gpointer key, gpointer value, gpointer context)
{
	struct emitter *emitter = context;
	uint32_t offset = GPOINTER_TO_UINT(key);
	if (GPOINTER_TO_UINT(value) == REWRITE_DROP && !bitmap_get(&emitter->layout->claimed, offset))
		add_edit(emitter, offset, &(uint32_t){ NOP }, INSTRUCTION_SIZE);
}
