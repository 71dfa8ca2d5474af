#include <string.h>

#include "plan/operands.h"

static void emit_branch_distance(struct emitter *emitter, uint32_t offset,
				 const struct instruction *instruction)
{
	uint32_t target = instruction_target(instruction, offset);
	enum rewrite_kind kind = layout_rewrite_at(emitter->layout, offset);
	if (kind == REWRITE_NONE) {
		emit_distance_to_module(emitter, target, 0);
		return;
	}
	struct reference reference = { .position = here(emitter), .label = label_of(target, kind) };
	g_array_append_val(emitter->references, reference);
	emit_distance_to_stub(emitter, 0);
}

static void emit_copy(struct emitter *emitter, const uint8_t *code, uint32_t offset,
		      const struct instruction *instruction)
{
	if (instruction->base != BASE_RIP) {
		emit_bytes(emitter, code, instruction->size);
		return;
	}
	unsigned after = instruction->displacement_at + 4;
	emit_bytes(emitter, code, instruction->displacement_at);
	emit_distance_to_module(emitter, instruction_target(instruction, offset), instruction->size - after);
	emit_bytes(emitter, code + after, instruction->size - after);
}

// The callee gets the original return address, so that unwinders find their way. The real call keeps the
// processor's return predictions in step.
static void emit_push_of_return_address(struct emitter *emitter, uint32_t offset)
{
	EMIT(emitter, "\xe8\x01\x00\x00\x00\xcc"); // call 1f; int3; 1:
	note_pushed(emitter, WORD);
	EMIT(emitter, "\x50"); // push %rax
	note_pushed(emitter, 2 * WORD);
	EMIT(emitter, "\x48\x8d\x05"); // lea offset(%rip), %rax
	emit_distance_to_module(emitter, offset, 0);
	EMIT(emitter, "\x48\x89\x44\x24\x08\x58"); // mov %rax, 8(%rsp); pop %rax
	note_pushed(emitter, WORD);
}

static void emit_indirect_as_jump(struct emitter *emitter, const uint8_t *code, uint32_t offset,
				  const struct instruction *instruction)
{
	uint8_t jump[MAX_INSTRUCTION_SIZE];
	memcpy(jump, code, instruction->size);
	uint8_t *opcode = memchr(jump, 0xff, instruction->size);
	opcode[1] = (opcode[1] & 0xc7) | 0x20;
	emit_copy(emitter, jump, offset, instruction);
}

static void emit_real_return(struct emitter *emitter, unsigned reg)
{
	uint8_t rex = 0x40 | reg >> 3;
	emit_pass_red_zone(emitter);
	emit_bytes(emitter, (uint8_t[]){ rex, 0x50 | (reg & 7) }, 2); // push
	note_pushed(emitter, RED_ZONE + WORD);
	EMIT(emitter, "\xff\x15"); // call *hook(%rip)
	emit_distance_to_hook(emitter, HOOK_REAL_RETURN);
	emit_bytes(emitter, (uint8_t[]){ rex, 0x58 | (reg & 7) }, 2); // pop
	emit_back_over_red_zone(emitter);
}

static uint8_t lea_prefix(unsigned reg)
{
	return 0x48 | (reg >> 3) << 2;
}

static uint8_t rip_modrm(unsigned reg)
{
	return 0x05 | (reg & 7) << 3;
}

static void emit_moved(struct emitter *emitter, const uint8_t *code, uint32_t offset,
		       const struct instruction *instruction)
{
	uint32_t import_stub = instruction->base == BASE_RIP ? import_stub_at(emitter, offset) : 0;
	if (instruction_is_call(instruction))
		emit_push_of_return_address(emitter, offset + instruction->size);

	if (import_stub) {
		if (instruction->effect == EFFECT_LOAD)
			emit_bytes(emitter,
				   (uint8_t[]){ lea_prefix(instruction->reg), 0x8d,
						rip_modrm(instruction->reg) },
				   3);
		else
			EMIT(emitter, "\xe9");
		emit_distance_to_stub(emitter, import_stub);
	} else if (instruction->flow == FLOW_BRANCH) {
		uint8_t condition = code[instruction->displacement_at - 1] & 0x0f;
		emit_bytes(emitter, (uint8_t[]){ 0x0f, 0x80 | condition }, 2);
		emit_branch_distance(emitter, offset, instruction);
	} else if (instruction->relative_size) {
		EMIT(emitter, "\xe9");
		emit_branch_distance(emitter, offset, instruction);
	} else if (instruction->flow == FLOW_INDIRECT_CALL) {
		emit_indirect_as_jump(emitter, code, offset, instruction);
	} else {
		emit_copy(emitter, code, offset, instruction);
	}
	if (layout_rewrite_at(emitter->layout, offset) == REWRITE_REAL_RETURN)
		emit_real_return(emitter, instruction->reg);
}

static void emit_detour_body(struct emitter *emitter, const struct detour *detour)
{
	bool falls_through = true;
	struct instruction instruction;
	const uint8_t *code;
	for (uint32_t at = detour->start;
	     at < detour->end && (code = survey_decode(emitter->survey, at, &instruction));
	     at += instruction.size) {
		if (detour->is_branch_target)
			g_hash_table_insert(emitter->labels, GUINT_TO_POINTER(label_of(at, REWRITE_TO_COPY)),
					    GUINT_TO_POINTER(here(emitter)));
		note_place(emitter, at, at > detour->start);
		if (does_nothing(emitter, at, &instruction)) {
			falls_through |= bitmap_get(&emitter->survey->targets, at);
			continue;
		}
		const struct probe *probe = layout_probe_at(emitter->layout, at);
		if (probe)
			emit_probe(emitter, probe);
		else
			emit_moved(emitter, code, at, &instruction);
		falls_through = !instruction_ends_flow(&instruction) && !instruction_is_call(&instruction);
	}
	if (falls_through) {
		note_place(emitter, detour->end, false);
		emit_jump_to_module(emitter, detour->end);
	}
}

// The body is at `body` in the module, or if that is 0, `skip` bytes after the distance.
static void emit_distance_to_body(struct emitter *emitter, uint32_t body, unsigned skip)
{
	if (body)
		emit_distance_to_module(emitter, body, 0);
	else
		emit_number(emitter, skip);
}

static void emit_enter(struct emitter *emitter, const struct stub_hooks *hooks, uint32_t body, unsigned gap)
{
	enum {
		ENTER_SIZE = 20,
		LAST_JUMP_SIZE = 6
	};
	note_place(emitter, 0, false);
	if (hooks->may_be_muted) {
		EMIT(emitter, "\x64\x48\x3b\x24\x25"); // cmp %fs:muted_below, %rsp
		emit_thread_word(emitter, offsetof(struct stub_thread_data, muted_below));
		EMIT(emitter, "\x73\x0f\x64\x48\x3b\x24\x25"); // jae 1f; cmp %fs:floor, %rsp
		emit_thread_word(emitter, offsetof(struct stub_thread_data, floor));
		EMIT(emitter, "\x0f\x83"); // jae body; 1:
		emit_distance_to_body(emitter, body, ENTER_SIZE + gap);
	}
	emit_push_arguments(emitter, 0);
	EMIT(emitter, "\xbf"); // mov $function, %edi
	emit_number(emitter, hooks->function);
	EMIT(emitter, "\x48\x8d\x35"); // lea body(%rip), %rsi
	emit_distance_to_body(emitter, body, LAST_JUMP_SIZE + gap);
	EMIT(emitter, "\xff\x25"); // jmp *hook(%rip)
	emit_distance_to_hook(emitter, hooks->is_general ? HOOK_ENTER_GENERAL : HOOK_ENTER);
}

// Each stub jumps through the table itself.
void emit_shared_code(struct emitter *emitter)
{
	(void)emitter;
}

// The hook comes first, out of the way of the counted calls. See runtime/counter_stub.h.
static uint32_t start_counter_stub(struct emitter *emitter, const struct stub_hooks *hooks)
{
	enum {
		COUNTING_SIZE = 28,
		AFTER_HOOK = 1
	};
	uint32_t uncounted = start_stub(emitter);
	emitter->offset = 0;
	note_pushed(emitter, WORD);
	EMIT(emitter, "\x58"); // pop %rax
	uint32_t hook = here(emitter);
	emit_enter(emitter, hooks, 0, AFTER_HOOK + COUNTING_SIZE);
	EMIT(emitter, "\xcc");

	uint32_t stub = here(emitter);
	g_array_append_val(emitter->patch->counter_stubs, ((struct counter_stub){ hooks->function, stub }));
	note_pushed(emitter, 0);
	emit_bytes(emitter, (uint8_t[]){ 0xeb, hook - (stub + SHORT_JUMP_SIZE) }, SHORT_JUMP_SIZE);
	EMIT(emitter, "\x50"); // push %rax
	note_pushed(emitter, WORD);
	EMIT(emitter, "\x64\x48\x8b\x04\x25"); // mov %fs:ring, %rax
	emit_thread_word(emitter, offsetof(struct stub_thread_data, ring));
	EMIT(emitter, "\x48\x8b\x00\x48\x85\xc0"); // mov (%rax), %rax; test %rax, %rax
	emit_bytes(emitter, (uint8_t[]){ 0x74, uncounted - (here(emitter) + SHORT_JUMP_SIZE) },
		   SHORT_JUMP_SIZE);
	EMIT(emitter, "\x48\xff\x80\x00\x00\x00\x00\x58"); // incq counter(%rax); pop %rax
	return stub;
}

// Gives where the stub is entered. Its body is at `body` in the module, or if that is 0, comes next.
static uint32_t start_hook_stub(struct emitter *emitter, const struct stub_hooks *hooks, uint32_t body)
{
	if (hooks->may_be_counted)
		return start_counter_stub(emitter, hooks);
	uint32_t stub = start_stub(emitter);
	if (hooks->function)
		emit_enter(emitter, hooks, body, 0);
	return stub;
}

static void emit_wrapper(struct emitter *emitter, const struct stub_hooks *hooks)
{
	note_place(emitter, 0, false);
	if (hooks->helper) {
		EMIT(emitter, "\x4c\x8d\x05"); // lea helper(%rip), %r8
		emit_distance_to_module(emitter, hooks->helper, 0);
	}
	// lea 1f(%rip), %r9, or %r11 where that holds an argument; jmp *wrapper(%rip); 1:
	emit_bytes(emitter, (uint8_t[]){ 0x4c, 0x8d, hooks->wrapper >= HOOK_CLONE ? 0x1d : 0x0d }, 3);
	EMIT(emitter, "\x06\x00\x00\x00\xff\x25");
	emit_distance_to_hook(emitter, hooks->wrapper);
}

// `opcode`, then the distance to a stub.
static void add_stub_edit(struct emitter *emitter, uint32_t offset, const void *opcode, unsigned size,
			  uint32_t stub)
{
	uint8_t code[EDIT_MAX_SIZE] = { 0 };
	memcpy(code, opcode, size);
	distance_add(code + size, stub - (offset + size + 4));
	add_edit(emitter, offset, code, size + 4)->stub_reference = size + 4;
}

static bool is_empty(const struct emitter *emitter, const struct detour *detour)
{
	struct instruction instruction;
	for (uint32_t at = detour->start; at < detour->end; at += instruction.size)
		if (!survey_decode(emitter->survey, at, &instruction) ||
		    !does_nothing(emitter, at, &instruction))
			return false;
	return true;
}

void emit_detour(struct emitter *emitter, const struct detour *detour, const struct stub_hooks *hooks)
{
	bool has_wrapper = hooks->wrapper != HOOK_ENTER;
	uint32_t stub =
		start_hook_stub(emitter, hooks, !has_wrapper && is_empty(emitter, detour) ? detour->end : 0);
	if (has_wrapper)
		emit_wrapper(emitter, hooks);
	emit_detour_body(emitter, detour);

	if (detour->start == detour->end) {
		g_hash_table_insert(emitter->labels,
				    GUINT_TO_POINTER(label_of(detour->start, REWRITE_TO_ENTRY)),
				    GUINT_TO_POINTER(stub));
		return;
	}
	add_stub_edit(emitter, detour->island ? detour->island : detour->start, "\xe9", 1, stub);
	if (detour->island)
		add_edit(emitter, detour->start,
			 (uint8_t[]){ 0xeb, detour->island - (detour->start + SHORT_JUMP_SIZE) },
			 SHORT_JUMP_SIZE);
}

// The GOT stays as it is, so lazy binding and comparisons of function pointers do too.
void emit_import(struct emitter *emitter, const struct import_use *use, const struct stub_hooks *hooks,
		 uint32_t *shared_stub)
{
	struct instruction instruction;
	if (!survey_decode(emitter->survey, use->offset, &instruction) || instruction.size > EDIT_MAX_SIZE)
		return;
	if (use->kind == USE_PLT) {
		emit_detour(emitter,
			    &(struct detour){ .start = use->offset, .end = use->offset + instruction.size },
			    hooks);
		return;
	}
	if (!*shared_stub) {
		*shared_stub = start_hook_stub(emitter, hooks, 0);
		if (hooks->wrapper != HOOK_ENTER)
			emit_wrapper(emitter, hooks);
		note_place(emitter, 0, false);
		EMIT(emitter, "\xff\x25");
		emit_distance_to_module(emitter, instruction_target(&instruction, use->offset), 0);
	}
	g_hash_table_insert(emitter->import_stubs, GUINT_TO_POINTER(use->offset),
			    GUINT_TO_POINTER(*shared_stub));
	if (bitmap_get(&emitter->layout->claimed, use->offset))
		return;
	// A call keeps its size with the prefixes that a linker would use, so that it returns to the same
	// place.
	if (use->kind == USE_LOAD)
		add_stub_edit(emitter, use->offset,
			      (uint8_t[]){ lea_prefix(instruction.reg), 0x8d, rip_modrm(instruction.reg) }, 3,
			      *shared_stub);
	else if (instruction.flow == FLOW_INDIRECT_CALL)
		add_stub_edit(emitter, use->offset, &"\x67\x67\xe8"[EDIT_MAX_SIZE - instruction.size],
			      instruction.size - 4, *shared_stub);
	else
		add_stub_edit(emitter, use->offset, "\xe9", 1, *shared_stub);
}

// For the instructions that stay where they are.
void edit_in_place(gpointer key, gpointer value, gpointer context)
{
	static const char *const nops[] = { [5] = "\x0f\x1f\x44\x00\x00",
					    [6] = "\x66\x0f\x1f\x44\x00\x00",
					    [7] = "\x0f\x1f\x80\x00\x00\x00\x00" };
	struct emitter *emitter = context;
	uint32_t offset = GPOINTER_TO_UINT(key);
	enum rewrite_kind kind = GPOINTER_TO_UINT(value);
	struct instruction instruction;
	const uint8_t *code = survey_decode(emitter->survey, offset, &instruction);
	if (!code || bitmap_get(&emitter->layout->claimed, offset) || instruction.size > EDIT_MAX_SIZE)
		return;
	if (kind == REWRITE_DROP) {
		add_edit(emitter, offset, nops[instruction.size], instruction.size);
		return;
	}
	struct reference reference = { .position = emitter->patch->edits->len,
				       .label = label_of(instruction_target(&instruction, offset), kind),
				       .is_edit = true };
	g_array_append_val(emitter->references, reference);
	add_stub_edit(emitter, offset, code, instruction.displacement_at, 0);
}
