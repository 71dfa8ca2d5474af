// libdw has a reader too, but it finds one row at a time, by running the entry's program again, and
// only on one thread.
#include "symbols/eh_frame.h"

#include <dwarf.h>

#include "symbols/address_sort.h"
#include "symbols/elf_internal.h"

#define MAX_REMEMBERED_STATES 64
#define MAX_AUGMENTATION 16
#define ENCODING_FORMAT 0x0f
#define ENCODING_BASE 0x70
#define PRIMARY_OPCODE 0xc0

struct eh_frame {
	struct elf_range section;
	struct elf_range index; // .eh_frame_hdr's sorted pairs of struct index_entry
	uint64_t index_base;
	GArray *entries;
};

struct index_entry {
	int32_t address, fde;
};

// Reading past the end gives zeros and sets `failed`.
struct cursor {
	struct elf_range rest;
	bool failed;
};

struct cie {
	uint64_t code_alignment;
	uint64_t data_alignment; // negative, in two's complement
	uint64_t return_register;
	uint8_t address_encoding;
	bool has_augmentation_data;
	bool is_signal_frame;
	struct elf_range program;
};

struct fde {
	struct frame_entry entry;
	struct cie cie;
	struct elf_range program;
};

static inline struct elf_range take(struct cursor *cursor, uint64_t size)
{
	if (size > cursor->rest.size || !size) {
		cursor->failed |= size != 0;
		cursor->rest.size = size ? 0 : cursor->rest.size;
		return (struct elf_range){ 0 };
	}
	struct elf_range taken = { cursor->rest.address, size, cursor->rest.bytes };
	cursor->rest =
		(struct elf_range){ taken.address + size, cursor->rest.size - size, taken.bytes + size };
	return taken;
}

static inline uint64_t take_integer(struct cursor *cursor, size_t size)
{
	uint64_t value = 0;
	struct elf_range taken = take(cursor, size);
	if (taken.size)
		memcpy(&value, taken.bytes, size);
	return value;
}

static uint64_t take_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = take_integer(cursor, 1);
		value |= (byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		return is_signed && (byte & 0x40) && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
	}
	cursor->failed = true;
	return 0;
}

static uint64_t take_uleb(struct cursor *cursor)
{
	return take_leb(cursor, false);
}

static uint64_t take_sleb(struct cursor *cursor)
{
	return take_leb(cursor, true);
}

static uint64_t take_encoded_number(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & ENCODING_FORMAT) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return take_integer(cursor, 8);
	case DW_EH_PE_udata4:
		return take_integer(cursor, 4);
	case DW_EH_PE_sdata4:
		return (int32_t)take_integer(cursor, 4);
	case DW_EH_PE_udata2:
		return take_integer(cursor, 2);
	case DW_EH_PE_sdata2:
		return (int16_t)take_integer(cursor, 2);
	case DW_EH_PE_uleb128:
		return take_uleb(cursor);
	case DW_EH_PE_sleb128:
		return take_sleb(cursor);
	default:
		cursor->failed = true;
		return 0;
	}
}

static uint64_t take_address(struct cursor *cursor, uint8_t encoding)
{
	uint64_t here = cursor->rest.address;
	uint64_t number = take_encoded_number(cursor, encoding);
	if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
		return number ? here + number : 0; // zero marks an entry that the linker discarded
	cursor->failed |= (encoding & ENCODING_BASE) != DW_EH_PE_absptr;
	return number;
}

// The CIE or FDE at `offset`, after its length. Empty at the end of the section.
static struct cursor open_record(const struct eh_frame *table, uint64_t offset)
{
	struct cursor cursor = { .rest = elf_range_slice(table->section, offset, UINT64_MAX) };
	uint64_t length = take_integer(&cursor, 4);
	if (length == UINT32_MAX)
		length = take_integer(&cursor, 8);
	return (struct cursor){ .rest = take(&cursor, length) };
}

static bool read_augmentation(const char *letters, struct cursor data, struct cie *cie)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			cie->address_encoding = take_integer(&data, 1);
		else if (*letters == 'P')
			take_encoded_number(&data, take_integer(&data, 1));
		else if (*letters == 'L')
			take(&data, 1);
		else if (*letters == 'S')
			cie->is_signal_frame = true;
		else if (*letters != 'B' && *letters != 'G')
			return false;
	}
	return !data.failed;
}

static bool read_cie(const struct eh_frame *table, uint64_t offset, struct cie *cie)
{
	struct cursor cursor = open_record(table, offset);
	if (take_integer(&cursor, 4) != 0)
		return false;
	unsigned version = take_integer(&cursor, 1);
	if ((version != 1 && version != 3) || !cursor.rest.size)
		return false;
	const char *letters = (const char *)cursor.rest.bytes;
	size_t room = MIN(cursor.rest.size, MAX_AUGMENTATION), length = strnlen(letters, room);
	if (length == room || (length && *letters != 'z'))
		return false;
	take(&cursor, length + 1);

	*cie = (struct cie){ .has_augmentation_data = length, .address_encoding = DW_EH_PE_absptr };
	cie->code_alignment = take_uleb(&cursor);
	cie->data_alignment = take_sleb(&cursor);
	cie->return_register = version == 1 ? take_integer(&cursor, 1) : take_uleb(&cursor);
	if (cie->has_augmentation_data) {
		struct cursor data = { .rest = take(&cursor, take_uleb(&cursor)) };
		if (!read_augmentation(letters + 1, data, cie))
			return false;
	}
	cie->program = cursor.rest;
	return !cursor.failed;
}

static bool read_fde(const struct eh_frame *table, uint64_t offset, struct fde *fde)
{
	struct cursor cursor = open_record(table, offset);
	uint64_t here = cursor.rest.address - table->section.address;
	uint64_t cie_distance = take_integer(&cursor, 4);
	if (!cie_distance || !read_cie(table, here - cie_distance, &fde->cie))
		return false;

	struct frame_entry *entry = &fde->entry;
	entry->offset = offset;
	entry->address = take_address(&cursor, fde->cie.address_encoding);
	entry->size = take_encoded_number(&cursor, fde->cie.address_encoding);
	if (fde->cie.has_augmentation_data)
		take(&cursor, take_uleb(&cursor));
	fde->program = cursor.rest;
	return !cursor.failed && entry->address && entry->address + entry->size > entry->address;
}

static void read_header(struct eh_frame *table, const struct elf_file *file)
{
	struct cursor cursor = { .rest = file->frame_header };
	if (take_integer(&cursor, 1) != 1)
		return;
	uint8_t section_encoding = take_integer(&cursor, 1);
	uint8_t count_encoding = take_integer(&cursor, 1);
	uint8_t index_encoding = take_integer(&cursor, 1);
	uint64_t section_address = take_address(&cursor, section_encoding);
	if (!table->section.size && !cursor.failed)
		table->section = elf_file_bytes_at(file, section_address);

	uint32_t count = take_encoded_number(&cursor, count_encoding);
	if (index_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) && !cursor.failed)
		table->index = take(&cursor, count * sizeof(struct index_entry));
	table->index_base = file->frame_header.address;
}

struct eh_frame *eh_frame_create(const struct elf_file *file)
{
	struct eh_frame *table = g_new0(struct eh_frame, 1);
	if (file->facts.is_64bit) {
		table->section = elf_file_section(file, ".eh_frame");
		read_header(table, file);
	}
	return table;
}

void eh_frame_destroy(struct eh_frame *table)
{
	if (!table)
		return;
	g_clear_pointer(&table->entries, g_array_unref);
	g_free(table);
}

static struct index_entry index_at(const struct eh_frame *table, size_t position)
{
	struct index_entry entry = { 0 };
	elf_range_element(table->index, position, &entry, sizeof(entry));
	return entry;
}

static bool read_indexed_fde(const struct eh_frame *table, size_t position, struct fde *fde)
{
	return read_fde(table, table->index_base + index_at(table, position).fde - table->section.address,
			fde);
}

// The index is preferred: it is what the unwinder uses, and a section that was found without
// section headers may not mark its end.
static void list_entries(struct eh_frame *table)
{
	struct fde fde;
	for (size_t i = 0; i < table->index.size / sizeof(struct index_entry); i++) {
		if (read_indexed_fde(table, i, &fde))
			g_array_append_val(table->entries, fde.entry);
	}
	for (uint64_t offset = 0; !table->index.size;) {
		struct elf_range record = open_record(table, offset).rest;
		if (!record.size)
			break;
		if (read_fde(table, offset, &fde))
			g_array_append_val(table->entries, fde.entry);
		offset = record.address + record.size - table->section.address;
	}
	sort_by_address(table->entries);
}

const struct frame_entry *eh_frame_entries(struct eh_frame *table, size_t *count)
{
	if (!table->entries) {
		table->entries = g_array_new(false, false, sizeof(struct frame_entry));
		list_entries(table);
	}
	*count = table->entries->len;
	return (const struct frame_entry *)table->entries->data;
}

bool eh_frame_find(struct eh_frame *table, uint64_t address, struct frame_entry *ret)
{
	size_t low = 0, high = table->index.size / sizeof(struct index_entry);
	const struct frame_entry *listed = table->entries || !high ? eh_frame_entries(table, &high) : NULL;
	while (low < high) {
		size_t middle = (low + high) / 2;
		uint64_t start =
			listed ? listed[middle].address : table->index_base + index_at(table, middle).address;
		if (start <= address)
			low = middle + 1;
		else
			high = middle;
	}

	struct fde fde;
	if (!low || (!listed && !read_indexed_fde(table, low - 1, &fde)))
		return false;
	*ret = listed ? listed[low - 1] : fde.entry;
	return address - ret->address < ret->size;
}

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
	if (!read_fde(table, entry->offset, &fde))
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
