#include "cmds/dump/heading.h"

#include <inttypes.h>

#include "trace/legacy/legacy.h"

#define BYTES_PER_ROW 16

static const char *const feature_names[] = {
	"PLTHOOK", "TASK_SESSION", "KERNEL",    "ARGUMENT",   "RETVAL",          "SYM_REL_ADDR", "MAX_STACK",
	"EVENT",   "PERF_EVENT",   "AUTO_ARGS", "DEBUG_INFO", "ESTIMATE_RETURN", "SYM_SIZE",     NULL,
};

static const char *const info_names[] = {
	"EXE_NAME",     "EXE_BUILD_ID", "EXIT_STATUS", "CMDLINE",  "CPUINFO",  "MEMINFO",
	"OSINFO",       "TASKINFO",     "USAGEINFO",   "LOADINFO", "ARG_SPEC", "RECORD_DATE",
	"PATTERN_TYPE", "VERSION",      "UTC_OFFSET",  "SYSCTL",   NULL,
};

void dump_print_bytes(struct output *out, uint64_t offset, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (i % BYTES_PER_ROW == 0)
			output_printf(out, " <%016" PRIx64 ">:", offset + i);
		output_printf(out, "%s %02x", i % BYTES_PER_ROW == 8 ? " " : "", ((const uint8_t *)bytes)[i]);
		if ((i + 1) % BYTES_PER_ROW == 0 || i + 1 == size)
			output_char(out, '\n');
	}
}

static void begin_field(struct output *out, const char *name)
{
	output_printf(out, "uftrace file header: %-14s= ", name);
}

static void print_identity(struct output *out, const char *magic, size_t size, unsigned version)
{
	begin_field(out, "magic");
	for (size_t i = 0; i < size; i++)
		output_printf(out, "%02x", (uint8_t)magic[i]);
	output_char(out, '\n');
	begin_field(out, "version");
	output_printf(out, "%u\n", version);
}

static void print_layout(struct output *out, unsigned word_class)
{
	begin_field(out, "endian");
	output_text(out, "1 (little)\n");
	begin_field(out, "class");
	output_printf(out, "%u (%u bit)\n", word_class, word_class == 1 ? 32 : 64);
}

static void print_mask(struct output *out, const char *name, uint64_t mask, const char *const *bit_names)
{
	begin_field(out, name);
	output_printf(out, "%#" PRIx64 " (", mask);
	const char *separator = "";
	for (int bit = 0; bit_names[bit]; bit++) {
		if (mask >> bit & 1) {
			output_printf(out, "%s%s", separator, bit_names[bit]);
			separator = " | ";
		}
	}
	output_text(out, ")\n");
}

static void print_legacy_header(struct output *out, const struct legacy_header *header, bool is_verbose)
{
	print_identity(out, header->magic, sizeof(header->magic), header->version);
	begin_field(out, "header size");
	output_printf(out, "%u\n", header->header_size);
	print_layout(out, header->word_class);
	print_mask(out, "features", header->features, feature_names);
	print_mask(out, "info", header->info_mask, info_names);
	if (is_verbose)
		dump_print_bytes(out, 0, header, sizeof(*header));
}

static void print_tasks(struct output *out, const struct trace *trace)
{
	output_printf(out, "%u tasks found\n", trace_task_count(trace));
	for (uint32_t id = 0; id < trace_task_count(trace); id++) {
		const struct trace_task *task = trace_task(trace, id);
		if (task->flags & TASK_BEGINS_SESSION) {
			output_commit(out, put_timestamp(output_reserve(out, 0), task->session->time, 0));
			output_printf(out, "  session of task %u: %016" PRIx64 " (", task->tid,
				      task->session->cookie);
			output_name(out, task->session->executable);
			output_text(out, ")\n");
		}
		output_commit(out, put_timestamp(output_reserve(out, 0), task->time, 0));
		if (task->flags & TASK_FORKED)
			output_printf(out, "  fork pid %u (ppid %u)\n", task->pid, task->parent_tid);
		else
			output_printf(out, "  task tid %u (pid %u)\n", task->tid, task->pid);
	}
	output_char(out, '\n');
}

void dump_print_heading(struct output *out, const struct trace *trace, bool is_verbose)
{
	if (trace->legacy) {
		print_legacy_header(out, &trace->legacy->header, is_verbose);
	} else {
		print_identity(out, INFO_MAGIC, strlen(INFO_MAGIC), FORMAT_VERSION);
		print_layout(out, 2);
	}
	output_char(out, '\n');
	if (is_verbose)
		print_tasks(out, trace);
}
