#include "symbols/eh_frame.h"

#include "abi/bisect.h"
#include "symbols/address_sort.h"
#include "symbols/eh_frame_internal.h"

#define MAX_AUGMENTATION 16

struct eh_frame {
	struct elf_range section;
	struct elf_range index; // .eh_frame_hdr's sorted pairs of struct index_entry
	uint64_t index_base;
	GArray *entries;
};

struct index_entry {
	int32_t address, fde;
};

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
			cie->has_handlers = take_integer(&data, 1) != DW_EH_PE_omit;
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

bool eh_frame_read_fde(const struct eh_frame *table, uint64_t offset, struct fde *fde)
{
	struct cursor cursor = open_record(table, offset);
	uint64_t here = cursor.rest.address - table->section.address;
	uint64_t cie_distance = take_integer(&cursor, 4);
	if (!cie_distance || !read_cie(table, here - cie_distance, &fde->cie))
		return false;

	struct frame_entry *entry = &fde->entry;
	entry->offset = offset;
	entry->has_handlers = fde->cie.has_handlers;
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
	return eh_frame_read_fde(
		table, table->index_base + index_at(table, position).fde - table->section.address, fde);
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
		if (eh_frame_read_fde(table, offset, &fde))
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
	size_t count = table->index.size / sizeof(struct index_entry);
	const struct frame_entry *listed = table->entries || !count ? eh_frame_entries(table, &count) : NULL;
	size_t started = BISECT(
		i, count,
		(listed ? listed[i].address : table->index_base + index_at(table, i).address) <= address);

	struct fde fde;
	if (!started || (!listed && !read_indexed_fde(table, started - 1, &fde)))
		return false;
	*ret = listed ? listed[started - 1] : fde.entry;
	return address - ret->address < ret->size;
}
