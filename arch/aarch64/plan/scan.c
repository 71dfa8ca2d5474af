// Reads each instruction once, for the survey.
#include "plan/scan.h"

#include <string.h>

#define XPACI 0xdac143e0
#define MOV_X0_X30 0xaa1e03e0
// How far before a call of mcount a compiler may prepare its argument.
#define MAX_PROLOGUE_SIZE 256

// What a register was last given, reading straight through the routine. That is a guess wherever branches
// meet, so a stub checks that a register holds the import before it records a call of it.
struct content {
	enum {
		HOLDS_OTHER,
		HOLDS_PAGE,
		HOLDS_IMPORT,
	} kind;
	uint32_t value;
};

// Where the scan stands in one routine.
struct place {
	struct routine *routine;
	uint32_t offset;
	struct instruction instruction;
	struct content registers[SP + 1];
	guint first_load;  // in survey.return_loads
	uint32_t previous; // the last instruction that was no branch
	bool has_called;
	bool reads_frame_pointer;
	uint32_t return_holders; // one bit for each register that it returns through, or restores x30 from
};

// Each entry is adrp x16, then ldr x17 from its slot, perhaps after a landing pad.
void scan_plt(struct scan *scan)
{
	static const char *const sections[] = { ".plt", ".plt.got" };
	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		struct elf_range section = elf_file_section(scan->survey->file, sections[i]);
		struct instruction pad = { 0 }, page = { 0 }, load;
		for (uint32_t at = 0; instruction_decode(section.bytes + at, section.size - at, &load);
		     at += INSTRUCTION_SIZE, pad = page, page = load) {
			if (page.relative != RELATIVE_PAGE || !is_word_load(load.word))
				continue;
			uint32_t offset = section.address - scan->survey->low + at - INSTRUCTION_SIZE;
			long import = scan_find_import(scan, instruction_target(&page, offset) +
								     word_load_offset(load.word));
			if (import >= 0)
				scan_note_plt_entry(scan, offset,
						    offset - (pad.word == BTI_C ? INSTRUCTION_SIZE : 0),
						    import);
		}
	}
}

static bool is_immediate_add(uint32_t word)
{
	return (word & 0xffc00000) == 0x91000000;
}

// An epilogue in the middle of a routine says nothing of the registers in the code after it.
static bool keeps_register_d(uint32_t word)
{
	bool is_vector = is_memory_access(word) ? word >> 26 & 1 : (word & 0x0e000000) == 0x0e000000;
	bool is_store = is_memory_access(word) && !bits_of(word, 22, 2 - ((word & 0x38000000) == 0x28000000));
	bool is_restore =
		is_memory_access(word) && register_n(word) == SP && register_d(word) >= FIRST_CALLEE_SAVED;
	return is_vector || is_store || is_restore || (word & 0x1c000000) == 0x14000000 ||
	       (word & 0x1fe00000) == 0x1a400000; // ccmp
}

static void follow_registers(struct scan *scan, struct place *place)
{
	const struct instruction *instruction = &place->instruction;
	uint32_t word = instruction->word;
	struct content base = place->registers[register_n(word)], result = { HOLDS_OTHER, 0 };
	if (instruction->relative == RELATIVE_PAGE) {
		result = (struct content){ HOLDS_PAGE, instruction_target(instruction, place->offset) };
	} else if (instruction->relative == RELATIVE_ADDRESS) {
		bitmap_set(&scan->survey->pinned, instruction_target(instruction, place->offset));
	} else if (is_register_move(word)) {
		result = place->registers[register_m(word)];
	} else if (base.kind == HOLDS_PAGE && is_immediate_add(word)) {
		bitmap_set(&scan->survey->pinned, base.value + bits_of(word, 10, 12));
	} else if (base.kind == HOLDS_PAGE && is_word_load(word)) {
		long import = scan_find_import(scan, base.value + word_load_offset(word));
		if (import >= 0)
			result = (struct content){ HOLDS_IMPORT, import };
	} else if (keeps_register_d(word)) {
		return;
	}
	place->registers[register_d(word)] = result;
}

static void scan_register_branch(struct scan *scan, struct place *place)
{
	const struct instruction *instruction = &place->instruction;
	struct routine *routine = place->routine;
	struct content target = place->registers[register_n(instruction->word)];
	bool is_call = instruction_is_call(instruction);
	if (instruction->flow == FLOW_INDIRECT_JUMP)
		routine->flags |= ROUTINE_JUMPS_INDIRECTLY;
	if (!is_call) {
		routine->flags |= ROUTINE_LEAVES;
		place->return_holders |= 1U << register_n(instruction->word);
	}
	if (target.kind != HOLDS_IMPORT || instruction->flow == FLOW_RETURN ||
	    !is_plain_register_branch(instruction->word))
		return;
	// A call of mcount is dropped with no check, so only a routine's first call can be taken for one.
	if (!scan_note_instrumentation(scan, routine, place->offset, target.value,
				       is_call && !place->has_called)) {
		struct import_use use = { .offset = place->offset,
					  .import = target.value,
					  .kind = USE_BRANCH };
		g_array_append_val(scan->survey->import_uses, use);
	}
}

// Compilers strip the signature from whatever __builtin_return_address() gives, at any depth. Older ones
// just copy x30.
static void scan_return_address_use(struct scan *scan, struct place *place)
{
	uint32_t word = place->instruction.word;
	bool is_move = is_register_move(word);
	if (word == XPACLRI || (word & ~31U) == XPACI ||
	    (is_move && register_m(word) == X30 && !place->has_called)) {
		struct return_load load = { .offset = place->offset, .is_certain = true };
		g_array_append_val(scan->survey->return_loads, load);
	} else if (is_move && register_d(word) == X30) {
		place->return_holders |= 1U << register_m(word);
	} else if ((word & ~(1U << 16)) == 0x8b2463ff) { // add sp, sp, x4 or x5: gcc's __builtin_eh_return()
		place->routine->flags |= ROUTINE_MOVES_RETURN;
	}
}

// For code that follows the frame records by itself.
static void scan_frame_walk(struct scan *scan, struct place *place)
{
	uint32_t word = place->instruction.word;
	bool is_record_load = second_word_register(word) < X30 && register_n(word) != SP;
	bool is_word_store = (word & 0xffc00000) == 0xf9000000 || (word & 0xffe00c00) == 0xf8000000;
	// Unoptimised code adds the 8 first.
	bool is_stepwise = is_word_load(word) && !word_load_offset(word) &&
			   is_immediate_add(place->previous) &&
			   bits_of(place->previous, 10, 12) == sizeof(uint64_t) &&
			   register_d(place->previous) == register_n(word);
	place->previous = word;
	if ((is_record_load || is_stepwise) && scan->walks->len <= MAX_WALK_LOADS)
		g_array_append_val(scan->walks, place->offset);
	place->reads_frame_pointer |= (is_register_move(word) && register_m(word) == X29) ||
				      (is_word_store && register_d(word) == X29) ||
				      (register_n(word) == X29 &&
				       (is_record_load || (is_word_load(word) && !word_load_offset(word))));
}

static uint32_t word_at(const struct routine *routine, uint32_t offset)
{
	struct instruction instruction;
	return routine_decode(routine, offset, &instruction) ? instruction.word : 0;
}

// Whether the return address, as of `start`, goes nowhere but into x0 for the call at `call`.
static bool only_feeds_call(const struct routine *routine, uint32_t start, uint32_t call)
{
	bool is_in_x0 = false;
	for (uint32_t at = start; at < call; at += INSTRUCTION_SIZE) {
		uint32_t word = word_at(routine, at);
		bool is_store = (word & 0xfe400000) == 0xf8000000 || (word & 0xfe400000) == 0xa8000000;
		unsigned copied = is_register_move(word) ? register_m(word)
				  : is_store             ? register_d(word)
							 : SP;
		if (word == MOV_X0_X30)
			is_in_x0 = true;
		else if (copied == X30 || (copied == 0 && is_in_x0))
			return false;
	}
	return call - start <= MAX_PROLOGUE_SIZE;
}

// Leaves out the copies that are made to return through, and mcount's argument.
static void sift_return_loads(struct scan *scan, const struct place *place)
{
	struct routine *routine = place->routine;
	GArray *loads = scan->survey->return_loads, *calls = scan->survey->profiler_calls;
	uint32_t call =
		routine->flags & ROUTINE_PROFILED ? g_array_index(calls, uint32_t, calls->len - 1) : 0;
	guint count = place->first_load;
	for (guint i = count; i < loads->len; i++) {
		struct return_load load = g_array_index(loads, struct return_load, i);
		uint32_t word = word_at(routine, load.offset);
		if (!(is_register_move(word) && (place->return_holders >> register_d(word) & 1)) &&
		    !(load.offset < call && only_feeds_call(routine, load.offset, call)))
			g_array_index(loads, struct return_load, count++) = load;
	}
	g_array_set_size(loads, count);
	routine->flags |= count > place->first_load ? ROUTINE_LOADS_RETURN : 0;
}

// A linker moves an instruction out of line to avoid an erratum, and names the place like a function.
static bool is_veneer(const struct survey *survey, const struct place *last)
{
	if ((last->routine->flags & ROUTINE_HAS_FRAME_ENTRY) || last->instruction.flow != FLOW_JUMP)
		return false;
	uint32_t target = instruction_target(&last->instruction, last->offset - INSTRUCTION_SIZE);
	struct instruction before;
	return survey_decode(survey, target - INSTRUCTION_SIZE, &before) && before.flow == FLOW_JUMP &&
	       instruction_target(&before, target - INSTRUCTION_SIZE) == last->routine->offset;
}

static void scan_instruction(struct scan *scan, struct place *place)
{
	const struct instruction *instruction = &place->instruction;
	if (instruction->relative == RELATIVE_BRANCH) {
		scan_note_branch(scan, place->routine, place->offset, instruction);
	} else if (instruction->flow != FLOW_NEXT && instruction->flow != FLOW_STOP) {
		scan_register_branch(scan, place);
	} else {
		scan_return_address_use(scan, place);
		scan_frame_walk(scan, place);
		follow_registers(scan, place);
	}
	if (instruction_is_call(instruction)) {
		memset(place->registers, 0, FIRST_CALLEE_SAVED * sizeof(*place->registers));
		place->has_called = true;
	}
}

void scan_routine(struct scan *scan, struct routine *routine)
{
	struct place place = { .routine = routine,
			       .offset = routine->offset,
			       .first_load = scan->survey->return_loads->len };
	scan_start_rows(scan, routine, &(struct frame_row){ .cfa_register = SP });
	g_array_set_size(scan->walks, 0);
	routine->padding = 0;
	if ((routine->offset | routine->size) % INSTRUCTION_SIZE) {
		routine->flags |= ROUTINE_UNDECODABLE;
		return;
	}
	for (; place.offset < routine->offset + routine->size &&
	       routine_decode(routine, place.offset, &place.instruction);
	     place.offset += INSTRUCTION_SIZE)
		scan_instruction(scan, &place);
	sift_return_loads(scan, &place);
	if (place.reads_frame_pointer)
		scan_note_frame_walk(scan, routine);
	if (is_veneer(scan->survey, &place))
		routine->flags |= ROUTINE_FRAGMENT;
}
