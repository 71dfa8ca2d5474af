#include "trace/native/native.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "trace/native/records.h"
#include "trace/native/system.h"
#include "utils/log.h"
#include "utils/output.h"

#define SEARCH_SIZE (1 << 16)
#define NOT_FOUND UINT64_MAX

static bool read_header(const struct native *native, uint64_t offset, struct block_header *header)
{
	return read_at(native->fd, header, sizeof(*header), offset) == sizeof(*header);
}

static uint64_t find_block(const struct native *native, uint64_t offset)
{
	static const uint32_t magic = BLOCK_MAGIC;
	g_autofree uint8_t *buffer = g_malloc(SEARCH_SIZE);
	struct block_header header;
	for (size_t size; (size = read_at(native->fd, buffer, SEARCH_SIZE, offset)) >= sizeof(header);) {
		const uint8_t *last = buffer + size - sizeof(header);
		for (const uint8_t *at = buffer;
		     at <= last && (at = memmem(at, last - at + sizeof(magic), &magic, sizeof(magic)));
		     at++) {
			memcpy(&header, at, sizeof(header));
			if (block_header_is_valid(&header))
				return offset + (at - buffer);
		}
		offset += last + 1 - buffer;
	}
	return NOT_FOUND;
}

// If bytes were cut out of the last block, the next one starts inside its claimed size.
static void skip_damage(struct native *native, uint64_t file_size, bool header_is_valid)
{
	uint64_t from = native->indexed;
	uint64_t next = find_block(native, (header_is_valid ? from : MIN(native->last_block, from)) + 1);
	if (next == NOT_FOUND)
		log_note("%s is cut or damaged at byte %" PRIu64 ": the last %" PRIu64
			 " bytes cannot be read, and the calls after that point are missing",
			 native->path, from, file_size - from);
	else if (next > from)
		log_note("%s is damaged: skipped bytes %" PRIu64 " to %" PRIu64, native->path, from, next);
	native->indexed = native->last_block = next == NOT_FOUND ? file_size : next;
}

static void report_gap(const struct trace *trace, const struct task *task, const struct chunk_entry *entry)
{
	const GArray *chunks = task->chunks;
	uint32_t expected =
		chunks->len ? g_array_index(chunks, struct chunk_entry, chunks->len - 1).sequence + 1 : 0;
	if (entry->sequence <= expected || trace->info.values[INFO_SNAPSHOT])
		return;
	g_autofree char *time = timestamp_text(entry->first_time);
	log_note("task %u lacks %u chunks of calls before %s", task->public.tid, entry->sequence - expected,
		 time);
}

static bool add_chunk(struct trace *trace, const struct block_header *header, uint64_t offset)
{
	if (header->task >= trace->tasks->len + MAX_ID_GAP)
		return false;
	struct task *task = store_task(trace, header->task);
	struct chunk_entry entry = { .offset = offset,
				     .first_time = header->first_time,
				     .last_time = header->last_time,
				     .size = sizeof(*header) + header->size,
				     .sequence = header->sequence };
	if (!task->chunks) {
		task->chunks = g_array_new(false, false, sizeof(entry));
		task->first_time = MIN(header->first_time, UINT64_MAX - 1);
	}
	report_gap(trace, task, &entry);
	g_array_append_val(task->chunks, entry);
	task->public.data_size += entry.size;
	trace->native->has_fibers |= header->flags & BLOCK_HAS_FIBERS;
	return true;
}

static bool add_block(struct trace *trace, const struct block_header *header)
{
	struct native *native = trace->native;
	if (header->type == BLOCK_CHUNK)
		return add_chunk(trace, header, native->indexed);
	if (header->type == BLOCK_SYSTEM) {
		system_blocks_add(native, header, native->indexed);
		return true;
	}
	struct block block;
	return block_read(native->fd, native->indexed, sizeof(*header) + header->size, native->zstd,
			  &block) &&
	       records_load(trace, &block);
}

static void index_blocks(struct trace *trace, uint64_t file_size)
{
	struct native *native = trace->native;
	while (native->indexed < file_size) {
		struct block_header header;
		bool is_whole = read_header(native, native->indexed, &header);
		bool is_valid = is_whole && block_header_is_valid(&header);
		if (!is_valid || native->indexed + sizeof(header) + header.size > file_size) {
			if (native->is_running && (is_valid || !is_whole))
				break;
			skip_damage(native, file_size, is_valid);
			continue;
		}
		if (!add_block(trace, &header))
			log_note("%s: the block at byte %" PRIu64 " is damaged, so some names may be missing",
				 native->path, native->indexed);
		native->last_block = native->indexed;
		native->indexed += sizeof(header) + header.size;
	}
}

static bool recorder_is_running(const struct native *native)
{
	if (flock(native->fd, LOCK_SH | LOCK_NB) != 0)
		return errno == EWOULDBLOCK;
	flock(native->fd, LOCK_UN);
	return false;
}

static uint64_t find_end_time(const struct trace *trace)
{
	uint64_t end = MAX(info_number(&trace->info, INFO_DETACH_TIME), 0);
	for (uint32_t id = 0; id < trace->tasks->len; id++) {
		const struct task *task = task_of(trace, id);
		if (task->chunks && task->public.pid == trace_session(trace, 0)->pid)
			end = MAX(end, g_array_index(task->chunks, struct chunk_entry, task->chunks->len - 1)
					       .last_time);
	}
	return end;
}

void native_refresh(struct trace *trace)
{
	struct native *native = trace->native;
	native->is_running = !trace->info.values[INFO_FINISHED] && recorder_is_running(native);
	struct stat status;
	if (fstat(native->fd, &status) == 0)
		index_blocks(trace, status.st_size);
	records_link_threads(trace);
	native->end_time = trace_is_excerpt(trace) ? find_end_time(trace) : 0;
}

void native_erase_indexed(const struct native *native)
{
	scoped_fd fd = open(native->path, O_WRONLY | O_CLOEXEC);
	if (fd >= 0)
		fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, native->indexed);
}

// The recorder may have finished between the first reading of the info file and the test of its lock.
static void check_finished(struct trace *trace)
{
	if (trace->native->is_running || trace->info.values[INFO_FINISHED])
		return;
	g_autofree char *text = store_read_text(trace->path, INFO_FILE);
	info_clear(&trace->info);
	info_parse(&trace->info, text ? text : "");
	if (!trace->info.values[INFO_FINISHED])
		log_note("%s: the recorder did not finish, so the last calls may be missing", trace->path);
}

// A file that is cut between two blocks shows no other sign of it.
static void check_size(const struct trace *trace)
{
	const struct native *native = trace->native;
	int64_t written = info_number(&trace->info, INFO_BLOCKS_SIZE);
	struct stat status;
	if (fstat(native->fd, &status) == 0 && status.st_size < written)
		log_note("%s has only %" PRId64 " of its %" PRId64 " bytes, so some calls are missing",
			 native->path, (int64_t)status.st_size, written);
}

bool native_has_blocks(const struct trace *trace)
{
	g_autofree char *path = store_file_path(trace, BLOCKS_FILE);
	scoped_fd fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct block_header header;
	return fd >= 0 && read_at(fd, &header, sizeof(header), 0) == sizeof(header) &&
	       block_header_is_valid(&header);
}

struct error *native_open(struct trace *trace, const char *text)
{
	unsigned long version = strtoul(text, NULL, 10);
	if (version > FORMAT_VERSION)
		return error_create("format %lu is newer than this build reads (%u); use a later uftrace",
				    version, FORMAT_VERSION);
	info_parse(&trace->info, text);

	struct native *native = trace->native = g_new0(struct native, 1);
	native->zstd = ZSTD_createDCtx();
	native->path = store_file_path(trace, BLOCKS_FILE);
	native->fd = open(native->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (native->fd < 0)
		return error_from_errno("cannot read its '" BLOCKS_FILE "' file");
	native_refresh(trace);
	check_finished(trace);
	check_size(trace);
	return NULL;
}

void native_destroy(struct native *native)
{
	if (!native)
		return;
	fd_release(&native->fd);
	g_clear_pointer(&native->system_blocks, g_hash_table_unref);
	ZSTD_freeDCtx(native->zstd);
	g_free(native->path);
	g_free(native);
}
