#include "trace/write/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>

#include "trace/write/directory.h"

// Recording stops with this much of the disk left, or a twentieth of a small one.
#define DISK_RESERVE (64UL << 20)
#define DISK_RESERVE_SHARE 20
// Small blocks come out of that, so that not each asks the disk.
#define UNCHECKED_BYTES 4096
// Counts toward --max-size.
#define INFO_ALLOWANCE 4096

struct writer {
	GMutex lock;
	int directory;
	int blocks;
	uint64_t max_size;
	uint64_t has_room_for; // bytes in all
	struct writer_totals totals;
};

// Asked before the earlier recording is moved aside, which deletes the one before it.
static bool has_room(const char *path)
{
	g_autofree char *whole = g_canonicalize_filename(path, NULL), *parent = g_path_get_dirname(whole);
	scoped_fd place = open(access(whole, F_OK) ? parent : whole, O_PATH | O_CLOEXEC);
	return !disk_would_fill(place, INFO_ALLOWANCE);
}

struct error *writer_create(const char *path, uint64_t max_size, const struct info *info, struct writer **ret)
{
	if (!has_room(path))
		return error_create("cannot record into %s: the disk is nearly full; free some space", path);
	scoped(writer) writer = g_new(struct writer, 1);
	*writer = (struct writer){ .directory = -1, .blocks = -1, .max_size = max_size };
	g_mutex_init(&writer->lock);
	struct error *err = directory_prepare(path, &writer->directory, &writer->blocks);
	if (!err && (err = error_wrap(writer_set_info(writer, info), "cannot record into %s", path))) {
		unlinkat(writer->directory, BLOCKS_FILE, 0);
		unlinkat(writer->directory, INFO_FILE, 0);
	}
	if (!err)
		*ret = g_steal_pointer(&writer);
	return err;
}

void writer_destroy(struct writer *writer)
{
	if (!writer)
		return;
	fd_release(&writer->blocks);
	fd_release(&writer->directory);
	g_mutex_clear(&writer->lock);
	g_free(writer);
}

bool write_all_at(int fd, const void *bytes, size_t size, off_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = pwrite(fd, (const char *)bytes + done, size - done, offset + done);
		if (written < 0 && errno != EINTR)
			return false;
		done += MAX(written, 0);
	}
	return true;
}

bool disk_would_fill(int fd, size_t size)
{
	struct statvfs disk;
	if (fstatvfs(fd, &disk) || !disk.f_blocks)
		return false;
	uint64_t reserve = MIN(DISK_RESERVE, disk.f_blocks * disk.f_frsize / DISK_RESERVE_SHARE);
	return (geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize < reserve + size;
}

static const char *append(struct writer *writer, const struct block_header *block)
{
	size_t size = block_size(block);
	if (writer->max_size && writer->totals.bytes + size + INFO_ALLOWANCE > writer->max_size)
		return "the recording reached --max-size";
	if (writer->totals.bytes + size > writer->has_room_for) {
		if (disk_would_fill(writer->blocks, size))
			return "the disk is nearly full";
		writer->has_room_for = writer->totals.bytes + size + UNCHECKED_BYTES;
	}
	if (write_all_at(writer->blocks, block, size, writer->totals.bytes)) {
		writer->totals.bytes += size;
		return NULL;
	}
	int cause = errno;
	if (ftruncate(writer->blocks, writer->totals.bytes))
		cause = errno;
	g_autofree char *reason = g_strconcat("writing failed: ", g_strerror(cause), NULL);
	return g_intern_string(reason);
}

void writer_add(struct writer *writer, const struct block_header *block)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&writer->lock);
	struct writer_totals *totals = &writer->totals;
	if (!totals->stop_reason)
		totals->stop_reason = append(writer, block);
	*(totals->stop_reason ? &totals->dropped_calls : &totals->calls) += block->calls;
}

struct error *writer_set_info(struct writer *writer, const struct info *info)
{
	g_autofree char *size = g_strdup_printf("%" G_GUINT64_FORMAT, writer_totals(writer).bytes);
	struct info sized = *info;
	sized.values[INFO_BLOCKS_SIZE] = size;
	g_autofree char *text = info_to_text(&sized);
	scoped_fd fresh = directory_create_file(writer->directory, NEW_INFO_FILE);
	if (fresh >= 0 && write_all_at(fresh, text, strlen(text), 0) &&
	    !renameat(writer->directory, NEW_INFO_FILE, writer->directory, INFO_FILE))
		return NULL;
	struct error *err = error_from_errno("cannot write the file '" INFO_FILE "'");
	unlinkat(writer->directory, NEW_INFO_FILE, 0);

	// A full disk still has the space that the old file takes.
	scoped_fd old = openat(writer->directory, INFO_FILE, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
	if (old >= 0 && write_all_at(old, text, strlen(text), 0) && !ftruncate(old, strlen(text)))
		g_clear_pointer(&err, error_destroy);
	return err;
}

struct writer_totals writer_totals(struct writer *writer)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&writer->lock);
	return writer->totals;
}
