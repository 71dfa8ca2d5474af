#include "record/python/launch.h"

#include <fcntl.h>
#include <string.h>

#include "abi/python.h"
#include "record/process.h"
#include "record/program.h"

#define SCRIPT_LINE_SIZE 256

bool is_interpreter_name(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	return g_regex_match_simple("^python[0-9.]*[td]*(-dbg)?( \\(deleted\\))?$", name, 0, 0);
}

static bool is_python_script(const char *path)
{
	char line[SCRIPT_LINE_SIZE + 1] = "";
	scoped_fd fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 || read(fd, line, SCRIPT_LINE_SIZE) < 0)
		return false;
	line[strcspn(line, "\n")] = '\0';
	return g_str_has_prefix(line, "#!") && strstr(line, "python");
}

static bool patches_interpreter(const GPtrArray *patches)
{
	for (guint i = 0; patches && i < patches->len; i++) {
		const char *item = patches->pdata[i], *at = strrchr(item, '@');
		if (item[0] != '!' && (!at || g_regex_match_simple("^@(lib)?python([0-9].*)?$", at, 0, 0)))
			return true;
	}
	return false;
}

bool python_is_wanted(const struct job *job)
{
	const struct record_options *options = job->options;
	if (options->python != PYTHON_AUTO)
		return options->python == PYTHON_YES;
	g_autofree char *link = job->pid ? process_path(job->pid, "exe") : NULL,
			*path = link ? g_file_read_link(link, NULL) : NULL;
	scoped(error) err = link ? NULL : program_find(job->program[0], &path);
	if (!path || err)
		return false;
	return is_python_script(path) || (is_interpreter_name(path) && !options->force &&
					  !options->nest_libcall && !patches_interpreter(options->patches));
}

#define SUPPORTED                                                                           \
	"uftrace supports Python 3." G_STRINGIFY(PYTHON_OLDEST_MINOR) " to 3." G_STRINGIFY( \
		PYTHON_NEWEST_MINOR)
#define NEXT_STEP "; use one of those, or give --python=no to trace the interpreter's own functions"

struct error *python_check_version(struct elf_file *file, uint32_t *minor)
{
	*minor = 0;
	if (!elf_file_find_export(file, "Py_Initialize", NULL).size)
		return NULL;
	const char *path = elf_file_facts(file)->path;
	uint32_t version;
	uint64_t address = elf_file_export_address(file, "Py_Version");
	struct elf_range bytes = elf_file_bytes_at(file, address);
	if (!address || bytes.size < sizeof(version))
		return error_create("%s is older than Python 3.11, and " SUPPORTED NEXT_STEP, path);
	memcpy(&version, bytes.bytes, sizeof(version));
	uint32_t found_major = version >> 24, found_minor = version >> 16 & 0xff;
	if (found_major != 3 || found_minor < PYTHON_OLDEST_MINOR || found_minor > PYTHON_NEWEST_MINOR)
		return error_create("%s is Python %u.%u, and " SUPPORTED NEXT_STEP, path, found_major,
				    found_minor);
	// Both have objects of another layout.
	if (elf_file_export_address(file, "_Py_MergeZeroLocalRefcount"))
		return error_create("%s is a free-threaded Python, and " SUPPORTED " with the GIL" NEXT_STEP,
				    path);
	if (found_minor < 13 && elf_file_export_address(file, "_Py_ForgetReference"))
		return error_create("%s was built --with-trace-refs, and " SUPPORTED " without" NEXT_STEP,
				    path);
	*minor = found_minor;
	return NULL;
}
