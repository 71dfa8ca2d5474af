// Runs an entry's call frame program. libdw does too, but once for each row, and only on one thread.
#include "symbols/eh_frame_internal.h"

#define MAX_REMEMBERED_STATES 64
#define PRIMARY_OPCODE 0xc0

struct frame_state {
	uint64_t cfa_offset;
	uint64_t saved_registers; // one bit each; the last bit stands for all from there up
	int16_t cfa_register;
	int16_t return_offset;
	bool cfa_is_expression;
};

struct interpreter {
	const struct fde *fde;
	GArray *rows;
	struct cursor program;
	uint64_t address;
	struct frame_state state, initial;
	unsigned remembered_count;
	struct frame_state *remembered;
};

static uint64_t register_bit(uint64_t number)
{
	return UINT64_C(1) << MIN(number, 63);
}

// `offset` is from the CFA, or 0 for a rule of any other kind.
static void set_rule(struct interpreter *in, uint64_t number, uint64_t offset)
{
	if (number == in->fde->cie.return_register)
		in->state.return_offset = (int64_t)offset == (int16_t)offset ? (int16_t)offset : 0;
	else
		in->state.saved_registers |= register_bit(number);
}

static void clear_rule(struct interpreter *in, uint64_t number)
{
	set_rule(in, number, 0);
	in->state.saved_registers &= ~register_bit(number);
}

static void restore_rule(struct interpreter *in, uint64_t number)
{
	set_rule(in, number, in->initial.return_offset);
	in->state.saved_registers &= ~register_bit(number) | in->initial.saved_registers;
}

// Ends the current row at `address`.
static void advance_to(struct interpreter *in, uint64_t address)
{
	const struct frame_state *state = &in->state;
	in->program.failed |= address < in->address;
	if (address > in->address && in->address - in->fde->entry.address < in->fde->entry.size) {
		bool fits = (int64_t)state->cfa_offset == (int32_t)state->cfa_offset;
		bool is_plain = fits && !state->cfa_is_expression;
		struct frame_row row = { .address = in->address,
					 .cfa_offset = is_plain ? (int32_t)state->cfa_offset : 0,
					 .cfa_register = is_plain ? state->cfa_register : -1,
					 .return_offset = state->return_offset,
					 .saves_registers = state->saved_registers != 0,
					 .is_signal_frame = in->fde->cie.is_signal_frame };
		g_array_append_val(in->rows, row);
	}
	in->address = address;
}

static void advance_by(struct interpreter *in, uint64_t steps)
{
	advance_to(in, in->address + steps * in->fde->cie.code_alignment);
}

static void take_cfa_register(struct interpreter *in)
{
	in->state.cfa_register = (int16_t)(take_uleb(&in->program) & INT16_MAX);
	in->state.cfa_is_expression = false;
}

static bool run_cfa_instruction(struct interpreter *in, uint8_t opcode)
{
	struct cursor *program = &in->program;
	switch (opcode) {
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
		take_cfa_register(in);
		return run_cfa_instruction(in, opcode == DW_CFA_def_cfa ? DW_CFA_def_cfa_offset
									: DW_CFA_def_cfa_offset_sf);
	case DW_CFA_def_cfa_register:
		take_cfa_register(in);
		return true;
	case DW_CFA_def_cfa_offset:
		in->state.cfa_offset = take_uleb(program);
		return true;
	case DW_CFA_def_cfa_offset_sf:
		in->state.cfa_offset = take_sleb(program) * in->fde->cie.data_alignment;
		return true;
	case DW_CFA_def_cfa_expression:
		take(program, take_uleb(program));
		in->state.cfa_is_expression = true;
		return true;
	default:
		return false;
	}
}

// The instructions whose first operand is a register.
static bool run_register_instruction(struct interpreter *in, uint8_t opcode)
{
	struct cursor *program = &in->program;
	uint64_t number = take_uleb(program);
	switch (opcode) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_rule(in, number,
			 take_leb(program, opcode == DW_CFA_offset_extended_sf) *
				 in->fde->cie.data_alignment);
		return true;
	case DW_CFA_GNU_negative_offset_extended:
		set_rule(in, number, -take_uleb(program) * in->fde->cie.data_alignment);
		return true;
	case DW_CFA_restore_extended:
		restore_rule(in, number);
		return true;
	case DW_CFA_undefined:
	case DW_CFA_same_value:
		clear_rule(in, number);
		return true;
	case DW_CFA_register:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		take_uleb(program);
		set_rule(in, number, 0);
		return true;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		take(program, take_uleb(program));
		set_rule(in, number, 0);
		return true;
	default:
		return false;
	}
}

static bool run_extended_instruction(struct interpreter *in, uint8_t opcode)
{
	switch (opcode) {
	case DW_CFA_nop:
	case DW_CFA_GNU_window_save:
		return true;
	case DW_CFA_GNU_args_size:
		take_uleb(&in->program);
		return true;
	case DW_CFA_set_loc:
		advance_to(in, take_address(&in->program, in->fde->cie.address_encoding));
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance_by(in, take_integer(&in->program, 1U << (opcode - DW_CFA_advance_loc1)));
		return true;
	case DW_CFA_remember_state:
		if (in->remembered_count == MAX_REMEMBERED_STATES)
			return false;
		in->remembered[in->remembered_count++] = in->state;
		return true;
	case DW_CFA_restore_state:
		if (!in->remembered_count)
			return false;
		in->state = in->remembered[--in->remembered_count];
		return true;
	default:
		return run_cfa_instruction(in, opcode) || run_register_instruction(in, opcode);
	}
}

static bool run_program(struct interpreter *in, struct elf_range program)
{
	in->program = (struct cursor){ .rest = program };
	while (in->program.rest.size && !in->program.failed) {
		uint8_t opcode = take_integer(&in->program, 1), operand = opcode & ~PRIMARY_OPCODE;
		if ((opcode & PRIMARY_OPCODE) == DW_CFA_advance_loc)
			advance_by(in, operand);
		else if ((opcode & PRIMARY_OPCODE) == DW_CFA_offset)
			set_rule(in, operand, take_uleb(&in->program) * in->fde->cie.data_alignment);
		else if ((opcode & PRIMARY_OPCODE) == DW_CFA_restore)
			restore_rule(in, operand);
		else if (!run_extended_instruction(in, opcode))
			return false;
	}
	return !in->program.failed;
}

bool eh_frame_rows(const struct eh_frame *table, const struct frame_entry *entry, GArray *rows)
{
	struct fde fde;
	g_array_set_size(rows, 0);
	if (!eh_frame_read_fde(table, entry->offset, &fde))
		return false;

	struct frame_state remembered[MAX_REMEMBERED_STATES];
	struct interpreter in = { .fde = &fde,
				  .rows = rows,
				  .address = fde.entry.address,
				  .state.cfa_is_expression = true,
				  .remembered = remembered };
	if (!run_program(&in, fde.cie.program))
		return false;
	in.initial = in.state;
	if (!run_program(&in, fde.program))
		return false;
	advance_to(&in, UINT64_MAX);
	return true;
}
