#include "trace/legacy/legacy.h"

#include <sys/stat.h>

#include "trace/legacy/records.h"

#define OLDEST_VERSION 3
#define NEWEST_VERSION 4

static struct error *check_header(const struct legacy_header *header)
{
	if (header->byte_order != 1)
		return error_create("it was recorded on a big-endian machine, which this build cannot read");
	if (header->version < OLDEST_VERSION || header->version > NEWEST_VERSION)
		return error_create("uftrace file version %u is not supported: only %u and %u are",
				    header->version, OLDEST_VERSION, NEWEST_VERSION);
	return NULL;
}

static void find_first_record(struct trace *trace, struct task *task)
{
	if (task->previous) {
		if (task_of(trace, task->public.thread)->public.data_size)
			task->first_time = MIN(task->previous->until, UINT64_MAX - 1);
		return;
	}
	task->file_offset_known = true;

	g_autofree char *path = record_file_path(trace, task);
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return;
	task->public.data_size = status.st_size;
	uint64_t time;
	if (record_file_read(path, &time, sizeof(time), 0) == sizeof(time))
		task->first_time = MIN(time, UINT64_MAX - 1);
}

struct error *legacy_open(struct trace *trace, const char *text, size_t size, const char *with_syms)
{
	if (size < sizeof(struct legacy_header))
		return error_create("its '" INFO_FILE "' file is cut short");
	struct legacy *legacy = trace->legacy = g_new0(struct legacy, 1);
	memcpy(&legacy->header, text, sizeof(legacy->header));
	legacy->word_size = legacy->header.word_class == 1 ? 4 : 8;
	legacy->with_syms = with_syms;
	address_cache_grow(&legacy->addresses);
	legacy->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct error *err = check_header(&legacy->header);
	if (err)
		return err;

	legacy_load_info(trace, store_keep(trace, g_strdup(text + sizeof(legacy->header))));
	if ((err = legacy_load_tasks(trace)))
		return err;

	bool has_data = false;
	for (uint32_t id = 0; id < trace->tasks->len; id++) {
		find_first_record(trace, task_of(trace, id));
		has_data |= task_of(trace, id)->first_time != UINT64_MAX;
	}
	return has_data ? NULL : error_create("No data available");
}

void legacy_destroy(struct legacy *legacy)
{
	if (!legacy)
		return;
	legacy_values_destroy(legacy->values);
	g_hash_table_unref(legacy->modules);
	g_clear_pointer(&legacy->forks, g_array_unref);
	g_free(legacy->addresses.slots);
	g_free(legacy);
}
