// Reads the directories of the original uftrace, file versions 3 and 4.
#pragma once

#include "trace/source.h"
#include "values/legacy.h"

#define LEGACY_MAGIC "Ftrace!"

struct legacy_header {
	char magic[8];
	uint32_t version;
	uint16_t header_size;
	uint8_t byte_order; // 1: little-endian
	uint8_t word_class; // 1: 32-bit, 2: 64-bit
	uint64_t features;
	uint64_t info_mask;
	uint16_t max_stack;
	uint16_t unused[3];
};

struct cached_address {
	uint64_t key; // the address, with the session's id + 1 above it
	uint32_t function;
};

// Direct-mapped. It grows when it misses often, as with a program of very many functions.
struct address_cache {
	struct cached_address *slots;
	unsigned bits;
	size_t misses;
};

struct legacy {
	struct legacy_header header;
	unsigned word_size;
	const char *with_syms; // only while opening
	struct legacy_values *values;
	GHashTable *modules; // by path and build id
	GArray *forks;       // the stacks at which tasks forked; NULL until a child is read
	struct address_cache addresses;
};

// `text` is the whole info file.
struct error *legacy_open(struct trace *trace, const char *text, size_t size, const char *with_syms);
void legacy_destroy(struct legacy *legacy);
struct source *legacy_source_create(struct reading *reading, struct task *task);

// The parts of legacy_open().
void legacy_load_info(struct trace *trace, char *lines);
struct error *legacy_load_tasks(struct trace *trace);
// Loads its symbols, the first time. `size` is 0 if unknown.
const struct trace_module *legacy_module(struct trace *trace, const char *path, const char *build_id,
					 uint64_t size);
