#include "trace/branches.h"

#include "abi/probe.h"
#include "trace/store.h"

bool branches_load(struct trace *trace, const struct block *block)
{
	const struct branch_block_record *record = block_record(block, sizeof(*record));
	if (!record || record->id >= MAX_COUNTER_BLOCKS)
		return false;
	g_ptr_array_set_size(trace->branch_blocks, (int)MAX(trace->branch_blocks->len, record->id + 1));
	trace->branch_blocks->pdata[record->id] = store_keep(trace, g_memdup2(block, sizeof(*block)));
	return true;
}

GArray *trace_branches(const struct trace *trace)
{
	GArray *branches = g_array_new(false, false, sizeof(struct trace_branch));
	for (guint id = 0; id < trace->branch_blocks->len; id++) {
		const struct block *block = trace->branch_blocks->pdata[id];
		const struct unpacked_section *section = block ? &block->sections[SECTION_BRANCHES] : NULL;
		for (size_t i = 0; section && i < section->size / sizeof(struct branch_record); i++) {
			const struct branch_record *record = (const struct branch_record *)section->bytes + i;
			struct trace_branch branch = { .function = block_string(block, record->function),
						       .file = block_string(block, record->file),
						       .counts = { record->counts[0], record->counts[1] },
						       .line = record->line,
						       .ordinal = record->ordinal,
						       .kind = record->kind };
			g_array_append_val(branches, branch);
		}
	}
	return branches;
}
