// Writes a version 4 data directory of the original uftrace. records.c follows the events; what they
// turn out to need of symbols.c and metadata.c is written afterwards.
#pragma once

#include "cmds/export/export.h"
#include "cmds/export/file_set.h"
#include "trace/legacy/records.h"
#include "trace/values.h"

#define UFTRACE_MAX_DEPTH (RECORD_DEPTH_MASK + 1)

// Gives every module that is used a path and, in each session, an address range of its own.
struct layout;

struct layout *address_layout_create(struct trace *trace);
void address_layout_destroy(struct layout *layout);
DEFINE_SCOPED(layout, address_layout_destroy)

uint64_t layout_address(struct layout *layout, const struct trace_session *session, uint32_t function);
const char *layout_executable(struct layout *layout, const struct trace_session *session);
void layout_write(struct layout *layout, struct file_set *files); // the maps, symbols and debug files

// Values in the formats that uftrace knows. `enums` gets the definitions that the specs name.
void convert_specs(const struct value_list *list, GString *specs, GString *enums);
// False, with nothing appended, if the payload is cut short or uftrace could show none of it.
bool convert_payload(const struct value_list *list, const uint8_t *bytes, size_t size, GString *to);

struct written_data {
	GArray *tids; // uint32_t
	bool has_values;
	bool has_kernel_events;
};

void metadata_write(const struct export *export, struct layout *layout, struct written_data *written,
		    struct file_set *files);
