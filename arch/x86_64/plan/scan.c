// Reads each instruction once, for the survey.
#include "plan/scan.h"

#include <elf.h>
#include <string.h>

#include "plan/pointer_use.h"

#define DWARF_RBP 6
#define DWARF_RSP 7
#define REGISTER_RBP 5
#define WORD 8

// Where the scan stands in one routine.
struct place {
	struct routine *routine;
	uint32_t offset;
	struct instruction instruction;
	struct frame_row row;
	int32_t deepest;       // without unwind information: the largest cfa_offset so far
	struct flag_use flags; // while they are as some routine was entered or left with them
	bool reads_frame_pointer;
};

// Linkers lay entries out in many ways, but each reads its slot before it touches the stack.
void scan_plt(struct scan *scan)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got" };
	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		struct elf_range section = elf_file_section(scan->survey->file, sections[i]);
		uint32_t start = section.address - scan->survey->low, entry = 0;
		struct instruction instruction;
		for (uint32_t at = 0; at < section.size; at += instruction.size) {
			if (!instruction_decode(section.bytes + at, section.size - at, &instruction))
				break;
			bool is_landing = section.bytes[at] == 0xf3;
			if (!entry && (is_landing || !instruction_is_padding(&instruction)))
				entry = start + at;
			long import =
				instruction.base == BASE_RIP
					? scan_find_import(scan, instruction_target(&instruction, start + at))
					: -1;
			if (import >= 0)
				scan_note_plt_entry(scan, start + at, entry, import);
			if (instruction_ends_flow(&instruction))
				entry = 0;
		}
	}
}

static void scan_import_use(struct scan *scan, const struct place *place, long import)
{
	const struct instruction *instruction = &place->instruction;
	struct import_use use = { .offset = place->offset, .import = import, .kind = USE_BRANCH };
	if (scan_note_instrumentation(scan, place->routine, place->offset, import,
				      instruction->flow == FLOW_INDIRECT_CALL))
		return;
	if (instruction->flow == FLOW_INDIRECT_CALL || instruction->flow == FLOW_INDIRECT_JUMP) {
		g_array_append_val(scan->survey->import_uses, use);
	} else if (instruction->effect == EFFECT_LOAD &&
		   is_only_called(place->routine, place->offset, instruction)) {
		use.kind = USE_LOAD;
		g_array_append_val(scan->survey->import_uses, use);
	}
}

static void scan_rip_operand(struct scan *scan, const struct place *place)
{
	uint32_t target = instruction_target(&place->instruction, place->offset);
	if (place->instruction.effect == EFFECT_ADDRESS) {
		bitmap_set(&scan->survey->pinned, target);
		g_array_append_val(scan->tables, target);
		return;
	}
	long import = scan_find_import(scan, target);
	if (import >= 0)
		scan_import_use(scan, place, import);
}

static bool names_return_slot(const struct place *place)
{
	const struct instruction *instruction = &place->instruction;
	const struct frame_row *row = &place->row;
	// A function that realigns its stack keeps a copy above the saved %rbp.
	if (row->cfa_register < 0)
		return instruction->base == BASE_RBP && instruction->displacement == WORD &&
		       instruction->effect == EFFECT_LOAD;
	return row->return_offset == -WORD && instruction->displacement == row->cfa_offset - WORD &&
	       row->cfa_register == (instruction->base == BASE_RSP ? DWARF_RSP : DWARF_RBP);
}

static void scan_stack_operand(struct scan *scan, struct place *place)
{
	const struct instruction *instruction = &place->instruction;
	struct routine *routine = place->routine;
	if (instruction->base == BASE_RSP && instruction->displacement < 0 &&
	    !(routine->flags & ROUTINE_USES_RED_ZONE))
		routine->flags |= ROUTINE_USES_RED_ZONE |
				  (instruction->effect == EFFECT_LOAD ? ROUTINE_READS_RED_ZONE : 0);
	if (instruction->base == BASE_RBP && !instruction->displacement &&
	    instruction->effect == EFFECT_LOAD && instruction->reg != REGISTER_RBP &&
	    place->row.cfa_register == DWARF_RBP)
		place->reads_frame_pointer = true;
	if (!names_return_slot(place))
		return;

	if (instruction->effect == EFFECT_LOAD) {
		routine->flags |= ROUTINE_LOADS_RETURN;
		struct return_load load = { .offset = place->offset, .is_certain = true };
		g_array_append_val(scan->survey->return_loads, load);
	} else if (instruction->effect == EFFECT_STORE || instruction->effect == EFFECT_COPY_FRAME) {
		routine->flags |= ROUTINE_MOVES_RETURN;
	} else if (instruction->effect == EFFECT_OTHER || instruction->effect == EFFECT_PUSH) {
		routine->flags |= ROUTINE_USES_RETURN;
	}
}

// Stands in for unwind information, well enough to see a use of the return address.
static void follow_stack_pointer(struct place *place)
{
	const struct instruction *instruction = &place->instruction;
	const uint8_t *code = place->routine->code + (place->offset - place->routine->offset);
	struct frame_row *row = &place->row;
	if (row->cfa_register != DWARF_RSP)
		return;
	if (instruction->effect == EFFECT_PUSH || instruction->effect == EFFECT_POP)
		row->cfa_offset += instruction->effect == EFFECT_PUSH ? WORD : -WORD;
	else if (instruction->effect == EFFECT_GROW_STACK)
		row->cfa_offset += (int16_t)instruction_immediate(instruction, code);
	else if (instruction->effect == EFFECT_SHRINK_STACK)
		row->cfa_offset -= (int16_t)instruction_immediate(instruction, code);
	else if (instruction->size == 3 && !memcmp(code, "\x48\x89\xe5", 3)) // mov %rsp, %rbp
		row->cfa_register = DWARF_RBP;
	else if (instruction->effect == EFFECT_SET_STACK)
		row->return_offset = 0;
	row->cfa_offset = (int16_t)row->cfa_offset;
	place->deepest = MAX(place->deepest, row->cfa_offset);
	if (instruction_ends_flow(instruction))
		row->cfa_offset = place->deepest;
}

static void follow_flags(struct scan *scan, struct place *place)
{
	const struct instruction *instruction = &place->instruction;

	if (place->flags.routine && instruction->reads_flags) {
		place->flags.end = place->offset + 1;
		g_array_append_val(scan->flag_uses, place->flags);
	}
	if (instruction->flow == FLOW_CALL)
		place->flags = (struct flag_use){ instruction_target(instruction, place->offset),
						  place->offset + instruction->size, 0 };
	else if (!instruction->keeps_flags && instruction->effect != EFFECT_NOP)
		place->flags.routine = 0;
}

static void scan_instruction(struct scan *scan, struct place *place)
{
	const struct instruction *instruction = &place->instruction;
	struct routine *routine = place->routine;
	const struct frame_row *row = &place->row;
	if (instruction->relative_size)
		scan_note_branch(scan, routine, place->offset, instruction);
	else if (instruction->base == BASE_RSP || instruction->base == BASE_RBP)
		scan_stack_operand(scan, place);
	else if (instruction->base == BASE_RIP)
		scan_rip_operand(scan, place);
	else if (instruction->effect == EFFECT_LOAD && instruction->base == BASE_REGISTER &&
		 row->cfa_register == DWARF_RBP && !(instruction->displacement & ~WORD) &&
		 scan->walks->len <= MAX_WALK_LOADS)
		g_array_append_val(scan->walks, place->offset);

	if (instruction->effect == EFFECT_POP && row->cfa_register == DWARF_RSP && row->cfa_offset == WORD &&
	    row->return_offset)
		routine->flags |= ROUTINE_MOVES_RETURN;
	place->reads_frame_pointer |=
		instruction->effect == EFFECT_COPY_FRAME && row->cfa_register == DWARF_RBP;
	if (instruction->flow == FLOW_INDIRECT_JUMP)
		routine->flags |= ROUTINE_JUMPS_INDIRECTLY;
	if (instruction->flow == FLOW_RETURN || instruction->flow == FLOW_INDIRECT_JUMP)
		routine->flags |= ROUTINE_LEAVES;
	if (scan->has_absolute_addresses && instruction->immediate_size >= 4 && !instruction->relative_size) {
		uint32_t value =
			instruction_immediate(instruction, routine->code + (place->offset - routine->offset));
		bitmap_set(&scan->survey->pinned, value - scan->survey->low);
	}
}

// A position-independent jump table holds distances from its own start. Its length is not known, so
// this reads on for as long as the entries lead into code.
static void scan_jump_table(struct scan *scan, const struct routine *routine, uint32_t table)
{
	struct survey *survey = scan->survey;
	struct elf_range data = elf_file_bytes_at(survey->file, survey->low + table);
	unsigned misses = 0;
	for (size_t at = 0; at + sizeof(int32_t) <= data.size && misses < 256; at += sizeof(int32_t)) {
		uint32_t target;
		memcpy(&target, data.bytes + at, sizeof(target));
		target += table;
		if (target - survey->pinned.start >= survey->pinned.size)
			return;
		bool is_inside = target - routine->offset < routine->size;
		bitmap_set(is_inside ? &survey->pinned : &scan->table_targets, target);
		misses = is_inside ? 0 : misses + 1;
	}
}

static void measure_padding(struct routine *routine, uint32_t limit)
{
	struct instruction instruction;
	uint32_t end = routine->offset + routine->size, at = end;
	while (at < limit && routine_decode(routine, at, &instruction) &&
	       instruction_is_padding(&instruction) && routine->code[at - routine->offset] != 0xf3 &&
	       at + instruction.size <= limit)
		at += instruction.size;
	routine->padding = at - end;
}

void scan_routine(struct scan *scan, struct routine *routine)
{
	struct place place = {
		.routine = routine,
		.offset = routine->offset,
		.flags = { routine->offset, routine->offset + 1, 0 },
		.row = { .cfa_register = DWARF_RSP, .cfa_offset = WORD, .return_offset = -WORD }
	};
	guint next_row = scan_start_rows(scan, routine, &place.row);
	const struct frame_row *rows = (const void *)scan->rows->data;
	uint32_t end = routine->offset + routine->size, padding_limit = end + routine->padding;
	g_array_set_size(scan->tables, 0);
	g_array_set_size(scan->walks, 0);
	routine->padding = 0;

	for (; place.offset < end; place.offset += place.instruction.size) {
		if (!routine_decode(routine, place.offset, &place.instruction))
			break;
		while (next_row < scan->rows->len &&
		       rows[next_row].address <= scan->survey->low + place.offset)
			place.row = rows[next_row++];
		scan_instruction(scan, &place);
		follow_flags(scan, &place);
		if (!(routine->flags & ROUTINE_HAS_FRAME_ENTRY))
			follow_stack_pointer(&place);
	}
	if (place.offset != end)
		routine->flags |= ROUTINE_UNDECODABLE;
	else if (instruction_ends_flow(&place.instruction))
		measure_padding(routine, padding_limit);

	for (guint i = 0; (routine->flags & ROUTINE_JUMPS_INDIRECTLY) && i < scan->tables->len; i++)
		scan_jump_table(scan, routine, g_array_index(scan->tables, uint32_t, i));
	if (place.reads_frame_pointer)
		scan_note_frame_walk(scan, routine);
}
