#include "plan/value_places.h"
#include "symbols/dwarf_info.h"
#include "symbols/elf_internal.h"
#include "symbols/symbol_table.h"
#include "values/dwarf_signature.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_frames(struct eh_frame *frames)
{
	struct frame_entry found;
	eh_frame_find(frames, 0x1010, &found);
	size_t count;
	const struct frame_entry *entries = eh_frame_entries(frames, &count);
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct frame_row));
	for (size_t i = 0; i < count; i++) {
		eh_frame_rows(frames, &entries[i], rows);
		g_assert_true(!i || entries[i - 1].address <= entries[i].address);
	}
}

static void plan_values(struct dwarf_types *types, struct signature_request *request)
{
	g_autoptr(GArray) parameters = g_array_new(false, false, sizeof(struct parameter));
	g_autoptr(GArray) specs = value_specs_create();
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct capture_step));
	struct signature signature = { .parameters = parameters };
	dwarf_signature_read(types, request, &signature);
	value_places_assign(&signature, specs, specs);

	// The recorder passes specs on as text, so all that it makes up has to parse.
	g_autofree char *text = value_specs_text(specs);
	g_array_set_size(specs, 0);
	g_assert_null(value_specs_parse(text, specs));
	value_steps_create(specs, steps);
}

static void read_functions(struct elf_file *file, const struct symbol *symbols, size_t count)
{
	scoped(dwarf_info) dwarf = dwarf_info_create(file, NULL);
	struct dwarf_types *types = dwarf_types_create();
	for (size_t i = 0; i < count; i++) {
		struct source_line source;
		struct signature_request request = { .symbol = symbols[i].name,
						     .address = symbols[i].address,
						     .is_local = symbols[i].type == 't',
						     .expand_structs = true };
		g_assert_true(!i || symbols[i - 1].address < symbols[i].address);
		dwarf_info_definition(dwarf, request.address, &source);
		dwarf_info_line(dwarf, request.address, &source);
		if (dwarf_info_function(dwarf, request.address, &request.die))
			plan_values(types, &request);
	}
	dwarf_types_destroy(types);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_unsetenv("DEBUGINFOD_URLS");
	scoped(elf_file) file = NULL;
	scoped(error) err = elf_file_open_image(g_memdup2(data, size), size, "input", &file);
	if (err)
		return 0;

	size_t count;
	elf_file_imports(file, &count);
	elf_file_relocated_pointers(file, &count);
	elf_file_find_export(file, "exported", NULL);
	scoped(eh_frame) frames = eh_frame_create(file);
	read_frames(frames);
	scoped(symbol_table) table = symbol_table_create(file, frames, NULL);
	const struct symbol *symbols = symbol_table_symbols(table, &count);
	read_functions(file, symbols, count);
	return 0;
}
