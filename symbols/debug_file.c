#include "symbols/debug_file.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <stdlib.h>

#include "symbols/elf_internal.h"
#include "utils/log.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"
#define MINI_DEBUG_INFO_LIMIT (256U << 20)

static bool has_same_bytes(struct elf_range left, struct elf_range right)
{
	return left.size && left.size == right.size && !memcmp(left.bytes, right.bytes, left.size);
}

static bool is_same_build(const struct elf_file *file, const struct elf_file *other)
{
	if (*file->build_id)
		return !strcmp(file->build_id, other->build_id);
	GElf_Word checksum;
	if (dwelf_elf_gnu_debuglink(file->elf, &checksum) &&
	    lzma_crc32(other->image.bytes, other->image.size, 0) == checksum)
		return true;
	return has_same_bytes(elf_file_section(file, ".text"), elf_file_section(other, ".text"));
}

static bool knows_more(const struct elf_file *other, const struct elf_file *file)
{
	return elf_file_find_section(other, ".debug_info") ||
	       (elf_file_find_section(other, ".symtab") && !elf_file_find_section(file, ".symtab"));
}

static bool try_path(struct elf_file *file, const char *directory, const char *subdirectory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, subdirectory, name, NULL);
	scoped(elf_file) other = NULL;
	scoped(error) err = elf_file_open(path, path, &other);
	if (err || !knows_more(other, file) || !is_same_build(file, other))
		return false;
	file->debug_file = g_steal_pointer(&other);
	return true;
}

static bool try_build_id(struct elf_file *file, const char *directory)
{
	if (!*file->build_id)
		return false;
	g_autofree char *name = g_strdup_printf("%.2s/%s.debug", file->build_id, file->build_id + 2);
	return try_path(file, directory, ".build-id", name);
}

static bool try_directory(struct elf_file *file, const char *directory, const char *link)
{
	g_autofree char *name = g_path_get_basename(file->path);
	g_autofree char *debug_name = g_strconcat(name, ".debug", NULL);
	return try_path(file, directory, "", name) || try_path(file, directory, "", debug_name) ||
	       (link && try_path(file, directory, "", link)) || try_build_id(file, directory) ||
	       try_path(file, directory, "", "");
}

// The places where gdb looks.
static bool try_link(struct elf_file *file, const char *link)
{
	g_autofree char *real_path = realpath(file->path, NULL);
	g_autofree char *directory = g_path_get_dirname(real_path ? real_path : file->path);
	return try_path(file, directory, "", link) || try_path(file, directory, ".debug", link) ||
	       try_path(file, SYSTEM_DEBUG_DIRECTORY, directory, link);
}

// The client library is loaded only now, because it brings libcurl and TLS with it.
static void try_debuginfod(struct elf_file *file)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	if (!servers || !*servers || !*file->build_id)
		return;
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	if (!library) {
		log_debug("symbol", "not asking debuginfod: %s", dlerror());
		return;
	}
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	int (*find)(void *, const char *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
	void (*end)(void *) = dlsym(library, "debuginfod_end");
	void *client = begin();
	if (!client)
		return;

	g_autofree char *path = NULL;
	scoped_fd fd = find(client, file->build_id, 0, &path); // a length of 0 means hex text
	if (fd >= 0)
		try_path(file, path, "", "");
	end(client);
}

struct elf_file *debug_file_find(struct elf_file *file, const char *search_directory)
{
	if (file->searched_for_debug_file)
		return file->debug_file;
	file->searched_for_debug_file = true;

	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(file->elf, &checksum);
	if (!(search_directory && try_directory(file, search_directory, link)) &&
	    !try_build_id(file, SYSTEM_DEBUG_DIRECTORY) && !(link && try_link(file, link)))
		try_debuginfod(file);
	return file->debug_file;
}

static void *unpack_xz(struct elf_range packed, size_t *size)
{
	for (size_t capacity = packed.size * 8; capacity <= MINI_DEBUG_INFO_LIMIT; capacity *= 2) {
		g_autofree uint8_t *image = g_malloc(capacity);
		uint64_t memory_limit = MINI_DEBUG_INFO_LIMIT;
		size_t consumed = 0;
		*size = 0;
		lzma_ret result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.bytes, &consumed,
							    packed.size, image, size, capacity);
		if (result != LZMA_BUF_ERROR)
			return result == LZMA_OK ? g_steal_pointer(&image) : NULL;
	}
	return NULL;
}

struct elf_file *debug_file_unpack_mini(const struct elf_file *file)
{
	struct elf_range packed = elf_file_section(file, ".gnu_debugdata");
	size_t size;
	void *image = packed.size ? unpack_xz(packed, &size) : NULL;
	struct elf_file *mini = NULL;
	if (image)
		error_destroy(elf_file_open_image(image, size, file->path, &mini));
	return mini;
}
