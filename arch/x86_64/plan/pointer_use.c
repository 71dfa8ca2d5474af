// With -fno-plt, a compiler may load an import's address once and call it in a loop. Such a load can be
// pointed at a stub, but only if the program can never compare or store the value.
#include "plan/pointer_use.h"

#include "plan/disassembler.h"

#define MAX_STEPS 4096

// By register number.
#define ARGUMENT_REGISTERS 0x03c6 // rcx rdx rsi rdi r8 r9
#define RESULT_REGISTERS 0x0005   // rax rdx
#define PRESERVED_REGISTERS 0xf028

enum step {
	STEP_ESCAPES,
	STEP_ENDS,
	STEP_GOES_ON,
};

struct trail {
	const struct routine *routine;
	unsigned reg;
	bool is_called;
	GArray *pending;
};

static enum step follow_flow(struct trail *trail, uint32_t offset, const struct instruction *instruction)
{
	unsigned bit = 1U << trail->reg;
	uint32_t target = instruction_target(instruction, offset);
	if (instruction_is_call(instruction))
		return bit & ARGUMENT_REGISTERS    ? STEP_ESCAPES
		       : bit & PRESERVED_REGISTERS ? STEP_GOES_ON
						   : STEP_ENDS;
	if (instruction->flow == FLOW_RETURN)
		return bit & RESULT_REGISTERS ? STEP_ESCAPES : STEP_ENDS;
	if (instruction->flow == FLOW_INDIRECT_JUMP)
		return STEP_ESCAPES;
	if (instruction->relative_size) {
		if (target - trail->routine->offset >= trail->routine->size)
			return STEP_ESCAPES;
		g_array_append_val(trail->pending, target);
	}
	return instruction_ends_flow(instruction) ? STEP_ENDS : STEP_GOES_ON;
}

static enum step follow(struct trail *trail, uint32_t offset, const struct instruction *instruction)
{
	LOCK_DISASSEMBLER_IN_SCOPE();
	const cs_insn *details =
		disassemble(trail->routine->code + (offset - trail->routine->offset), instruction->size);
	if (!details)
		return STEP_ESCAPES;
	const cs_x86_op *operands = details->detail->x86.operands;
	if ((instruction->flow == FLOW_INDIRECT_CALL || instruction->flow == FLOW_INDIRECT_JUMP) &&
	    is_register_operand(&operands[0], trail->reg)) {
		trail->is_called = true;
		bool survives =
			instruction->flow == FLOW_INDIRECT_CALL && (1U << trail->reg & PRESERVED_REGISTERS);
		return survives ? STEP_GOES_ON : STEP_ENDS;
	}

	unsigned use = register_use(details, trail->reg);
	bool clears = details->id == X86_INS_XOR && operands[0].type == X86_OP_REG &&
		      operands[1].type == X86_OP_REG && operands[0].reg == operands[1].reg;
	if ((use & REGISTER_READ) && !clears)
		return STEP_ESCAPES;
	if ((use & REGISTER_WRITTEN) && operands[0].size >= 4)
		return STEP_ENDS;
	return follow_flow(trail, offset, instruction);
}

bool is_only_called(const struct routine *routine, uint32_t offset, const struct instruction *load)
{
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	struct trail trail = { .routine = routine, .reg = load->reg, .pending = pending };
	offset += load->size;
	g_array_append_val(pending, offset);

	while (pending->len) {
		offset = g_array_index(pending, uint32_t, pending->len - 1);
		g_array_set_size(pending, pending->len - 1);
		// The last instruction may be a call that does not return.
		if (offset == routine->offset + routine->size ||
		    !g_hash_table_add(seen, GUINT_TO_POINTER(offset)))
			continue;
		struct instruction instruction;
		if (g_hash_table_size(seen) > MAX_STEPS || !routine_decode(routine, offset, &instruction))
			return false;
		enum step step = follow(&trail, offset, &instruction);
		if (step == STEP_ESCAPES)
			return false;
		offset += instruction.size;
		if (step == STEP_GOES_ON)
			g_array_append_val(pending, offset);
	}
	return trail.is_called;
}
