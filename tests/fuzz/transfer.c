#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "record/remote/transfer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void remove_files(const char *path)
{
	g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *file = g_build_filename(path, name, NULL);
		unlink(file);
	}
	rmdir(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped_fd stream = memfd_create("stream", MFD_CLOEXEC);
	g_autofree char *parent = g_dir_make_tmp("uftrace-fuzz-XXXXXX", NULL);
	if (pwrite(stream, data, size, 0) != (ssize_t)size || !parent)
		abort();
	g_autofree char *path = NULL;
	error_destroy(
		transfer_receive(stream, &(struct remote_options){ .max_size = 1 << 20 }, parent, &path));
	if (path)
		remove_files(path);
	// All that it made is in that one directory.
	if (rmdir(parent))
		abort();
	return 0;
}
