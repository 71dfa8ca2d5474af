// An input is a byte that picks the command, then the files of one of uftrace's directories.

#include "tests/fuzz/read_recording.h"

#define NEXT_FILE  \
	"\xfe\xfd" \
	"FILE"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = {
		"info",       "task.txt",   "sid-00000000000000aa.map",
		"prog.sym",   "prog.dbg",   "500.dat",
		"501.dat",    "502.dat",    "perf-cpu0.dat",
		"events.txt", "extern.dat", "note.txt",
	};
	if (!size)
		return 0;
	g_autofree char *directory = g_dir_make_tmp("uftrace-fuzz-XXXXXX", NULL);
	struct span rest = { data + 1, size - 1 };
	for (size_t i = 0; i < G_N_ELEMENTS(names) && rest.size; i++) {
		struct span file = take_until(&rest, NEXT_FILE);
		write_file(directory, names[i], file.bytes, file.size);
	}
	read_recording(directory, data[0]);
	return 0;
}
