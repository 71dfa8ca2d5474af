#include "symbols/elf_internal.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/stat.h>

static struct elf_range file_range(const struct elf_file *file, uint64_t offset, uint64_t size,
				   uint64_t address)
{
	struct elf_range range = elf_range_slice(file->image, offset, size);
	range.address = address;
	return range;
}

static void add_segment(struct elf_file *file, const GElf_Phdr *header, struct elf_range range)
{
	uint64_t page_mask = (uint64_t)getpagesize() - 1;
	uint64_t end;
	if (__builtin_add_overflow(header->p_vaddr, MAX(header->p_memsz, range.size), &end) ||
	    end > UINT64_MAX - page_mask)
		return;

	uint64_t low = header->p_vaddr & ~page_mask;
	file->facts.low = file->segments->len ? MIN(file->facts.low, low) : low;
	file->facts.high = MAX(file->facts.high, (end + page_mask) & ~page_mask);
	struct elf_segment segment = { range, header->p_flags };
	g_array_append_val(file->segments, segment);
}

// Returns the dynamic segment.
static struct elf_range read_segments(struct elf_file *file)
{
	struct elf_range dynamic = { 0 };
	GElf_Phdr header;

	// Only core files go past the count that the ELF header can hold.
	for (int i = 0; i < PN_XNUM && gelf_getphdr(file->elf, i, &header); i++) {
		struct elf_range range = file_range(file, header.p_offset, header.p_filesz, header.p_vaddr);
		if (header.p_type == PT_LOAD)
			add_segment(file, &header, range);
		else if (header.p_type == PT_DYNAMIC)
			dynamic = range;
		else if (header.p_type == PT_GNU_EH_FRAME)
			file->frame_header = range;
		else if (header.p_type == PT_INTERP && string_table_from(range).size)
			file->facts.interpreter = (const char *)range.bytes;
	}
	file->facts.segments = (const struct elf_segment *)file->segments->data;
	file->facts.segment_count = file->segments->len;
	return dynamic;
}

static void read_sections(struct elf_file *file)
{
	struct elf_section section = { .name = "" };
	GElf_Shdr *header = &section.header;
	for (size_t i = 0; gelf_getshdr(elf_getscn(file->elf, i), header); i++) {
		uint64_t size = header->sh_type == SHT_NOBITS ? 0 : header->sh_size;
		section.range = file_range(file, header->sh_offset, size, header->sh_addr);
		g_array_append_val(file->sections, section);
	}

	struct elf_section *sections = (struct elf_section *)file->sections->data;
	size_t names_index;
	if (elf_getshdrstrndx(file->elf, &names_index) || names_index >= file->sections->len)
		return;
	struct string_table names = string_table_from(sections[names_index].range);
	for (size_t i = 0; i < file->sections->len; i++)
		sections[i].name = string_table_at(names, sections[i].header.sh_name);
}

static char *read_build_id(Elf *elf)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
	GString *hex = g_string_new("");
	for (ssize_t i = 0; i < size; i++)
		g_string_append_printf(hex, "%02x", ((const uint8_t *)bytes)[i]);
	return g_string_free(hex, false);
}

static struct error *read_headers(struct elf_file *file)
{
	GElf_Ehdr header;
	size_t size;
	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &header))
		return error_create("%s is not an ELF file", file->path);
	if (header.e_ident[EI_DATA] != ELFDATA2LSB)
		return error_create("%s is built for a big-endian CPU", file->path);
	file->image.bytes = (const uint8_t *)elf_rawfile(file->elf, &size);
	if (!file->image.bytes)
		return error_create("cannot read %s: %s", file->path, elf_errmsg(-1));
	file->image.size = size;

	file->build_id = read_build_id(file->elf);
	file->facts.build_id = file->build_id;
	file->facts.machine = header.e_machine;
	file->facts.is_64bit = header.e_ident[EI_CLASS] == ELFCLASS64;
	file->facts.is_position_independent = header.e_type == ET_DYN;
	file->facts.entry = header.e_entry;

	struct elf_range dynamic = read_segments(file);
	if (file->facts.is_64bit) {
		read_sections(file);
		elf_dynamic_read(file, dynamic);
	}
	g_ptr_array_add(file->needed, NULL);
	file->facts.needed = (const char *const *)file->needed->pdata;
	return NULL;
}

static struct error *adopt_elf(Elf *elf, void *owned_image, const char *path, struct elf_file **ret)
{
	scoped(elf_file) file = g_new0(struct elf_file, 1);
	file->elf = elf;
	file->owned_image = owned_image;
	file->facts.path = file->path = g_strdup(path);
	file->segments = g_array_new(false, false, sizeof(struct elf_segment));
	file->sections = g_array_new(false, false, sizeof(struct elf_section));
	file->needed = g_ptr_array_new();

	struct error *err = read_headers(file);
	if (!err)
		*ret = g_steal_pointer(&file);
	return err;
}

struct error *elf_file_open(const char *open_path, const char *path, struct elf_file **ret)
{
	// O_NONBLOCK, so that a FIFO in the file's place does not hang us.
	scoped_fd fd = open(open_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return error_from_errno("cannot open %s", path);
	if (!S_ISREG(status.st_mode))
		return error_create("%s is not a regular file", path);

	elf_version(EV_CURRENT);
	struct error *err = adopt_elf(elf_begin(fd, ELF_C_READ_MMAP, NULL), NULL, path, ret);
	if (!err)
		elf_cntl((*ret)->elf, ELF_C_FDDONE);
	return err;
}

struct error *elf_file_open_image(void *image, size_t size, const char *path, struct elf_file **ret)
{
	elf_version(EV_CURRENT);
	return adopt_elf(elf_memory(image, size), image, path, ret);
}

void elf_file_destroy(struct elf_file *file)
{
	if (!file)
		return;
	elf_file_destroy(file->debug_file);
	g_clear_pointer(&file->imports, g_array_unref);
	g_clear_pointer(&file->relocated_pointers, g_array_unref);
	g_ptr_array_unref(file->needed);
	g_array_unref(file->sections);
	g_array_unref(file->segments);
	elf_end(file->elf);
	g_free(file->owned_image);
	g_free(file->build_id);
	g_free(file->path);
	g_free(file);
}

const struct elf_facts *elf_file_facts(const struct elf_file *file)
{
	return &file->facts;
}

struct elf_range elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
	for (size_t i = 0; i < file->facts.segment_count; i++) {
		struct elf_range range = file->facts.segments[i].range;
		if (address - range.address < range.size)
			return elf_range_slice(range, address - range.address, UINT64_MAX);
	}
	return (struct elf_range){ .address = address };
}

const struct elf_section *elf_file_find_section(const struct elf_file *file, const char *name)
{
	for (size_t i = 0; i < file->sections->len; i++) {
		const struct elf_section *section = &g_array_index(file->sections, struct elf_section, i);
		if (section->range.size && !strcmp(section->name, name))
			return section;
	}
	return NULL;
}

struct elf_range elf_file_section(const struct elf_file *file, const char *name)
{
	const struct elf_section *section = elf_file_find_section(file, name);
	return section ? section->range : (struct elf_range){ 0 };
}
