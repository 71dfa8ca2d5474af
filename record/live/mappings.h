// A process's address space, from /proc.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct mapping {
	uint64_t start, end;
	uint64_t offset;
	uint64_t inode;
	char *path; // "" if it is anonymous
	bool is_executable;
};

// Of struct mapping. NULL and errno if the process is gone, or is another user's.
GArray *mappings_read(uint32_t pid);
// The first whose path starts with `prefix`, or NULL.
const struct mapping *mappings_find(const GArray *mappings, const char *prefix);
const struct mapping *mappings_at(const GArray *mappings, uint64_t address);
// Of System V shared memory, whose id is its `inode`.
bool mapping_is_segment(const struct mapping *mapping);
// A path that opens the very file that is mapped, or NULL if that has been deleted and we lack the right.
char *mapping_open_path(uint32_t pid, const struct mapping *mapping);
// The same for the file that is mapped at an address.
char *mapped_file_at(uint32_t pid, uint64_t address);
