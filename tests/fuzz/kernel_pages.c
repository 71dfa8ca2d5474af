// The input is a kernel-cpu0.dat of uftrace's, with small pages.
#include "trace/kernel/legacy_files.h"
#include "utils/log.h"

#define FORMAT(name, id, fields)                                                           \
	"TRACEFS: events/ftrace/" name "/format: 0\nname: " name "\nID: " id "\nformat:\n" \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"             \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n" fields "\nprint fmt: \"\"\n"
#define CALL_FIELDS                                                    \
	"\tfield:unsigned long func;\toffset:8;\tsize:8;\tsigned:0;\n" \
	"\tfield:int depth;\toffset:16;\tsize:4;\tsigned:1;\n"
#define OTHER_FIELDS                                                       \
	"\tfield:__data_loc char[] name;\toffset:8;\tsize:4;\tsigned:0;\n" \
	"\tfield:u16 list[4];\toffset:12;\tsize:8;\tsigned:0;\n"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void count_event(void *count, uint32_t tid, const struct side_event *event)
{
	*(size_t *)count += tid + event->size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char formats[] =
		"PAGE_SIZE: 128\nLONG_SIZE: 8\n" FORMAT("funcgraph_entry", "1", CALL_FIELDS)
			FORMAT("funcgraph_exit", "2", CALL_FIELDS) FORMAT("other", "3", OTHER_FIELDS);
	error_destroy(log_configure(0, NULL, "/dev/null"));
	g_autofree char *path = g_dir_make_tmp("uftrace-fuzz-XXXXXX", NULL);
	scoped(trace) trace = store_new_trace(path, DEMANGLE_SIMPLE);
	g_autofree char *symbols = store_file_path(trace, "kallsyms"),
			*pages = store_file_path(trace, "kernel-cpu0.dat");
	g_file_set_contents_full(symbols, "1000 T first\n2000 t second\t[module]\n", -1, 0, 0600, NULL);
	g_file_set_contents_full(pages, size ? (const char *)data : "", size, 0, 0600, NULL);
	size_t count = 0;
	if (HAVE_KERNEL && kernel_files_read(trace, formats, count_event, &count))
		abort();
	unlink(symbols);
	unlink(pages);
	rmdir(path);
	return 0;
}
