#include "record/live/images.h"

#include <elfutils/libdwfl.h>
#include <string.h>

#include "abi/takeover.h"
#include "frame_columns.h"
#include "record/process.h"

static void image_clear(gpointer pointer)
{
	struct image *image = pointer;
	eh_frame_destroy(image->frames);
	elf_file_destroy(image->file);
	g_free(image->open_path);
}

void images_destroy(struct images *images)
{
	if (!images)
		return;
	dwfl_end(images->unwinder);
	g_array_unref(images->list);
	g_free(images->identity);
	g_free(images);
}

static char *identity_of(const GArray *mappings)
{
	GString *text = g_string_new(NULL);
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (mapping->is_executable && mapping->inode)
			g_string_append_printf(text, "%lx:%lx ", mapping->start, mapping->inode);
	}
	return g_string_free(text, false);
}

// A file that is merely mapped, and not loaded, has no executable part.
static bool starts_image(const GArray *mappings, guint index)
{
	const struct mapping *first = &g_array_index(mappings, struct mapping, index);
	for (guint i = index; !first->offset && first->path[0] == '/' && i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (mapping->inode && mapping->inode != first->inode)
			return false;
		if (mapping->inode && mapping->is_executable)
			return true;
	}
	return false;
}

static void add_image(struct images *images, const struct mapping *mapping, const char *program)
{
	struct image image = { .open_path = mapping_open_path(images->pid, mapping),
			       .start = mapping->start,
			       .is_program = !g_strcmp0(mapping->path, program) };
	scoped(error) err =
		image.open_path ? elf_file_open(image.open_path, mapping->path, &image.file) : NULL;
	if (!image.file) {
		image_clear(&image);
		return;
	}
	image.frames = eh_frame_create(image.file);
	image.bias = image.start - elf_file_facts(image.file)->low;
	image.end = image.bias + elf_file_facts(image.file)->high;
	g_array_append_val(images->list, image);
}

static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			      const char *file, const char *link, GElf_Word checksum, char **ret)
{
	(void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum, (void)ret;
	return -1;
}

// The tables are read now, so that no thread has to stand still for that.
static void prepare_unwinder(struct images *images)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_debug_file };
	images->unwinder = dwfl_begin(&callbacks);
	g_autoptr(GPtrArray) modules = g_ptr_array_new();
	for (guint i = 0; i < images->list->len; i++) {
		const struct image *image = &g_array_index(images->list, struct image, i);
		g_ptr_array_add(modules, dwfl_report_elf(images->unwinder, image->open_path, image->open_path,
							 -1, image->bias, true));
	}
	dwfl_report_end(images->unwinder, NULL, NULL);
	Dwarf_Addr bias;
	for (guint i = 0; i < modules->len; i++)
		dwfl_module_eh_cfi(modules->pdata[i], &bias);
	dwfl_linux_proc_attach(images->unwinder, images->pid, true);
}

struct error *images_refresh(uint32_t pid, struct images **ret)
{
	g_autoptr(GArray) mappings = mappings_read(pid);
	if (!mappings)
		return error_from_errno("cannot read its memory map");
	g_autofree char *identity = identity_of(mappings);
	if (*ret && g_str_equal(identity, (*ret)->identity))
		return NULL;

	images_destroy(*ret);
	struct images *images = *ret = g_new(struct images, 1);
	const struct mapping *stack = mappings_find(mappings, "[stack]"),
			     *vdso = mappings_find(mappings, "[vdso]");
	*images = (struct images){ .pid = pid,
				   .list = g_array_new(false, false, sizeof(struct image)),
				   .main_stack_top = stack ? stack->end : 0,
				   .vdso = vdso ? vdso->start : 0,
				   .identity = g_steal_pointer(&identity) };
	g_array_set_clear_func(images->list, image_clear);
	g_autofree char *link = process_path(pid, "exe");
	g_autofree char *program = g_file_read_link(link, NULL);
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (starts_image(mappings, i) && !images_at(images, mapping->start))
			add_image(images, mapping, program);
	}
	prepare_unwinder(images);
	return NULL;
}

bool image_is_named(const struct image *image, const char *prefix)
{
	const struct elf_facts *facts = elf_file_facts(image->file);
	return g_str_has_prefix(facts->soname ? facts->soname : strrchr(facts->path, '/') + 1, prefix);
}

const struct image *images_named(const struct images *images, const char *prefix)
{
	for (guint i = 0; i < images->list->len; i++) {
		const struct image *image = &g_array_index(images->list, struct image, i);
		if (image_is_named(image, prefix))
			return image;
	}
	return NULL;
}

const struct image *images_at(const struct images *images, uint64_t address)
{
	for (guint i = 0; i < images->list->len; i++) {
		const struct image *image = &g_array_index(images->list, struct image, i);
		if (address >= image->start && address < image->end)
			return image;
	}
	return NULL;
}

uint64_t image_export(const struct image *image, const char *name)
{
	struct elf_range range =
		image ? elf_file_find_export(image->file, name, NULL) : (struct elf_range){ 0 };
	return range.size ? image->bias + range.address : 0;
}

uint64_t image_relocated_slot(const struct image *image, const char *name)
{
	struct elf_range relocations = elf_file_section(image->file, ".rela.dyn"),
			 symbols = elf_file_section(image->file, ".dynsym"),
			 names = elf_file_section(image->file, ".dynstr");
	size_t size = strlen(name) + 1;
	Elf64_Rela relocation;
	Elf64_Sym symbol;
	for (size_t at = 0; at + sizeof(relocation) <= relocations.size; at += sizeof(relocation)) {
		memcpy(&relocation, relocations.bytes + at, sizeof(relocation));
		if (ELF64_R_SYM(relocation.r_info) >= symbols.size / sizeof(symbol))
			continue;
		memcpy(&symbol, symbols.bytes + ELF64_R_SYM(relocation.r_info) * sizeof(symbol),
		       sizeof(symbol));
		if (symbol.st_name + size <= names.size && !memcmp(names.bytes + symbol.st_name, name, size))
			return image->bias + relocation.r_offset;
	}
	return 0;
}

uint64_t image_find_code(const struct image *image, const void *bytes, size_t size)
{
	const struct elf_facts *facts = elf_file_facts(image->file);
	for (const struct elf_segment *segment = facts->segments;
	     segment < facts->segments + facts->segment_count; segment++) {
		const struct elf_range *range = &segment->range;
		const uint8_t *found =
			segment->flags & PF_X ? memmem(range->bytes, range->size, bytes, size) : NULL;
		if (found)
			return image->bias + range->address + (found - range->bytes);
	}
	return 0;
}

bool image_has_code_at(const struct image *image, uint64_t address)
{
	const struct elf_facts *facts = elf_file_facts(image->file);
	for (const struct elf_segment *segment = facts->segments;
	     segment < facts->segments + facts->segment_count; segment++)
		if ((segment->flags & PF_X) &&
		    address - image->bias - segment->range.address < segment->range.size)
			return true;
	return false;
}

// libc only cleans up.
bool images_may_catch_at(const struct images *images, uint64_t return_address)
{
	const struct image *image = images_at(images, return_address);
	struct frame_entry entry;
	return image && image != images_named(images, "libc.so.") &&
	       eh_frame_find(image->frames, return_address - 1 - image->bias, &entry) && entry.has_handlers;
}

static int add_frame(Dwfl_Frame *state, void *context)
{
	GArray *frames = context;
	struct stack_frame frame = { 0 };
	if (!dwfl_frame_pc(state, &frame.address, &frame.is_interrupted) ||
	    dwfl_frame_reg(state, COLUMN_SP, &frame.stack_pointer))
		return DWARF_CB_ABORT;
	g_array_append_val(frames, frame);
	return frames->len < MAX_OPEN_CALLS ? DWARF_CB_OK : DWARF_CB_ABORT;
}

GArray *images_unwind(const struct images *images, uint32_t tid)
{
	GArray *frames = g_array_new(false, false, sizeof(struct stack_frame));
	dwfl_getthread_frames(images->unwinder, tid, add_frame, frames);
	return frames;
}
