#include "record/program.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "abi/session.h"
#include "plan/machine.h"
#include "plan/survey.h"

// The kernel's own limits.
#define SCRIPT_LINE_SIZE 256
#define MAX_INTERPRETERS 5

struct error *program_find(const char *name, char **ret)
{
	bool is_file = g_file_test(name, G_FILE_TEST_IS_REGULAR);
	if (is_file && !access(name, X_OK))
		*ret = g_strdup(name);
	else if (!(*ret = strchr(name, '/') ? NULL : g_find_program_in_path(name)))
		return error_create("cannot trace '%s': %s", name,
				    is_file ? "it is not executable; try chmod +x"
				    : g_file_test(name, G_FILE_TEST_IS_DIR)
					    ? "it is a directory; to read a recording, use replay -d DIR"
					    : "No such executable file; check the name and PATH");
	return NULL;
}

static bool gains_privileges(const char *path)
{
	struct stat status;
	struct statvfs disk;
	if (stat(path, &status) || (!statvfs(path, &disk) && (disk.f_flag & ST_NOSUID)))
		return false;
	return ((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
	       ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
	       (getuid() && getxattr(path, "security.capability", NULL, 0) > 0);
}

static struct error *check_executable(const struct elf_facts *facts, const char *path)
{
	if (!facts->is_64bit)
		return error_create("it is a 32-bit program; build it for " UFTRACE_ARCH);
	if (facts->machine != MACHINE_ELF_TYPE)
		return error_create("it is built for another processor; build it for " UFTRACE_ARCH);
	if (!facts->interpreter && (!facts->entry || facts->needed[0]))
		return error_create("it is a library; trace a program that uses it, with -P .@LIBRARY");
	if (!facts->interpreter)
		return error_create(
			"it is statically linked, so it cannot load libmcount; link it dynamically");
	if (!g_str_has_suffix(facts->interpreter, MACHINE_LOADER))
		return error_create("it uses the loader %s; only programs that use glibc can be traced",
				    facts->interpreter);
	if (gains_privileges(path))
		return error_create(
			"it is setuid or setgid, or has capabilities, so the loader ignores libmcount; "
			"run uftrace as its owner, or trace a plain copy");
	return NULL;
}

struct error *program_open(const char *root, const char *directory, const char *path, struct elf_file **ret)
{
	char line[SCRIPT_LINE_SIZE + 1];
	for (int level = 0; level <= MAX_INTERPRETERS; level++) {
		g_autofree char *name = g_strdup(path);
		g_autofree char *full = g_build_filename(name[0] == '/' ? root : directory, name, NULL);
		scoped_fd fd = open(full, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		ssize_t size = fd < 0 ? -1 : read(fd, line, SCRIPT_LINE_SIZE);
		if (size < 0)
			return error_from_errno("cannot read %s", name);
		line[size] = '\0';
		if (!g_str_has_prefix(line, "#!")) {
			scoped(elf_file) file = NULL;
			struct error *err = elf_file_open(full, name, &file);
			if (!err && !(err = check_executable(elf_file_facts(file), full)))
				*ret = g_steal_pointer(&file);
			return level ? error_wrap(err, "its interpreter %s", name) : err;
		}
		char *interpreter = line + 2 + strspn(line + 2, " \t");
		interpreter[strcspn(interpreter, " \t\n")] = '\0';
		if (g_str_has_suffix(interpreter, "\r"))
			return error_create(
				"its #! line ends in a carriage return; save it with Unix line ends");
		path = interpreter;
	}
	return error_create("its interpreters are scripts, nested too deeply");
}

char *program_preload_entry(const struct elf_file *program, const char *library, const char *preload)
{
	// AddressSanitizer refuses to run unless its library is the first, so ours goes after those.
	const char *const *needed = elf_file_facts(program)->needed;
	const char *first = preload && *preload                      ? preload
			    : needed[0] && strstr(needed[0], "asan") ? needed[0]
								     : NULL;
	if (first && strstr(first, "asan"))
		return g_strconcat(PRELOAD_VARIABLE, first, ":", library, NULL);
	return g_strconcat(PRELOAD_VARIABLE, library, first ? ":" : NULL, first, NULL);
}

bool file_is_instrumented(struct elf_file *file)
{
	size_t count;
	const struct elf_import *imports = elf_file_imports(file, &count);
	for (size_t i = 0; i < count; i++)
		if (is_profiler_name(imports[i].name) || !strcmp(imports[i].name, EXPLICIT_HOOK_NAME))
			return true;
	return false;
}

static char *library_in(const char *directory, const char *folder)
{
	g_autofree char *path = g_build_filename(directory, folder, LIBRARY_NAME, NULL);
	return access(path, R_OK) ? NULL : realpath(path, NULL);
}

struct error *library_find(const char *directory, char **ret)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *beside = g_path_get_dirname(self ? self : ".");
	g_autofree char *path = library_in(directory ? directory : beside, "libmcount");
	if (!path)
		path = directory ? library_in(directory, ".") : library_in(beside, "../lib/uftrace");
	if (!path && !directory)
		path = library_in(LIBDIR, ".");
	if (!path)
		return error_create("cannot find " LIBRARY_NAME
				    " in %s; run make install, or give --libmcount-path",
				    directory ? directory : LIBDIR);
	if (strpbrk(path, " :") || strlen(path) >= sizeof((struct session_settings){ 0 }.library_path))
		return error_create(
			"the loader cannot preload %s, whose path has a space or a colon or is very long; "
			"copy it elsewhere and give --libmcount-path",
			path);
	*ret = g_steal_pointer(&path);
	return NULL;
}
