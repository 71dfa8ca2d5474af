#include "record/live/mappings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/process.h"

static void mapping_clear(gpointer mapping)
{
	g_free(((struct mapping *)mapping)->path);
}

// START-END PERMISSIONS OFFSET DEVICE INODE PATH
static struct mapping parse_line(char *line)
{
	struct mapping mapping;
	mapping.start = g_ascii_strtoull(line, &line, 16);
	mapping.end = g_ascii_strtoull(line + 1, &line, 16);
	mapping.is_executable = line[3] == 'x';
	mapping.offset = g_ascii_strtoull(line + 5, &line, 16);
	mapping.inode = g_ascii_strtoull(strchrnul(line + 1, ' '), &line, 10);
	mapping.path = g_strdup(g_strstrip(line));
	return mapping;
}

GArray *mappings_read(uint32_t pid)
{
	g_autofree char *path = process_path(pid, "maps"), *line = NULL;
	FILE *file = fopen(path, "re");
	if (!file)
		return NULL;
	GArray *mappings = g_array_new(false, false, sizeof(struct mapping));
	g_array_set_clear_func(mappings, mapping_clear);
	for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
		struct mapping mapping = parse_line(line);
		g_array_append_val(mappings, mapping);
	}
	fclose(file);
	return mappings;
}

const struct mapping *mappings_find(const GArray *mappings, const char *prefix)
{
	for (guint i = 0; i < mappings->len; i++)
		if (g_str_has_prefix(g_array_index(mappings, struct mapping, i).path, prefix))
			return &g_array_index(mappings, struct mapping, i);
	return NULL;
}

bool mapping_is_segment(const struct mapping *mapping)
{
	return g_str_has_prefix(mapping->path, "/SYSV00000000");
}

char *mapping_open_path(uint32_t pid, const struct mapping *mapping)
{
	pid = process_live_thread(pid);
	if (!g_str_has_suffix(mapping->path, " (deleted)"))
		return g_strdup_printf("/proc/%u/root%s", pid, mapping->path);
	g_autofree char *program = g_strdup_printf("/proc/%u/exe", pid);
	g_autofree char *program_path = g_file_read_link(program, NULL);
	if (!g_strcmp0(program_path, mapping->path))
		return g_steal_pointer(&program);
	g_autofree char *link =
		g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start, mapping->end);
	return access(link, R_OK) ? NULL : g_steal_pointer(&link);
}

const struct mapping *mappings_at(const GArray *mappings, uint64_t address)
{
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (address >= mapping->start && address < mapping->end)
			return mapping;
	}
	return NULL;
}

char *mapped_file_at(uint32_t pid, uint64_t address)
{
	g_autoptr(GArray) mappings = mappings_read(pid);
	const struct mapping *mapping = mappings ? mappings_at(mappings, address) : NULL;
	return mapping && mapping->path[0] == '/' ? mapping_open_path(pid, mapping) : NULL;
}
