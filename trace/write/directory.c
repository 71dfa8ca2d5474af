#include "trace/write/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "trace/format.h"
#include "utils/log.h"

#define LEGACY_MAGIC "Ftrace!"
#define MAX_OLD_COPIES 1000

enum content {
	CONTENT_MISSING,
	CONTENT_EMPTY,
	CONTENT_RECORDING,
	CONTENT_ANNOTATED, // a recording, and files that the user put there
	CONTENT_BUSY,
	CONTENT_FOREIGN,
};

static bool is_own_file(const char *name)
{
	return !strcmp(name, INFO_FILE) || !strcmp(name, NEW_INFO_FILE) || !strcmp(name, BLOCKS_FILE) ||
	       g_regex_match_simple("^perf-cpu[0-9]+\\.dat$", name, 0, 0);
}

bool directory_is_legacy_file(const char *name)
{
	return g_regex_match_simple("^(info|task\\.txt|events\\.txt|default\\.opts|kallsyms|kernel_header|"
				    "sid-[0-9a-f]+\\.map|.+\\.(sym|dbg)|((perf|kernel)-cpu)?[0-9]+\\.dat)$",
				    name, 0, 0);
}

static bool is_locked(int directory)
{
	scoped_fd blocks = openat(directory, BLOCKS_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return blocks >= 0 && flock(blocks, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
}

static enum content classify(const char *path)
{
	struct stat status;
	if (lstat(path, &status))
		return errno == ENOENT ? CONTENT_MISSING : CONTENT_FOREIGN;
	scoped_fd directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	g_autoptr(GDir) listing = directory < 0 ? NULL : g_dir_open(path, 0, NULL);
	if (!listing)
		return CONTENT_FOREIGN;
	if (is_locked(directory))
		return CONTENT_BUSY;

	char magic[sizeof(INFO_MAGIC)] = "";
	scoped_fd info = openat(directory, INFO_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	// A recorder that was killed as it started has not renamed the file yet.
	if (info < 0)
		info = openat(directory, NEW_INFO_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool has_magic = info >= 0 && read(info, magic, sizeof(magic) - 1) > 0;
	bool is_own = has_magic && !strcmp(magic, INFO_MAGIC),
	     is_legacy = has_magic && !strcmp(magic, LEGACY_MAGIC);

	enum content content = CONTENT_EMPTY;
	for (const char *name; (name = g_dir_read_name(listing));) {
		bool is_file =
			!fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) && S_ISREG(status.st_mode);
		if (!is_own && !is_legacy) {
			bool is_unwritten = is_file && !status.st_size &&
					    (!strcmp(name, BLOCKS_FILE) || !strcmp(name, NEW_INFO_FILE));
			if (is_unwritten)
				continue;
			return CONTENT_FOREIGN;
		}
		if (!is_file || !(is_own ? is_own_file(name) : directory_is_legacy_file(name)))
			return CONTENT_ANNOTATED;
		content = CONTENT_RECORDING;
	}
	return content;
}

bool directory_remove_recording(const char *path)
{
	enum content content = classify(path);
	if (content != CONTENT_RECORDING && content != CONTENT_EMPTY)
		return content == CONTENT_MISSING;
	g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *file = g_build_filename(path, name, NULL);
		unlink(file);
	}
	return !rmdir(path);
}

static struct error *rotate(const char *path)
{
	for (unsigned copy = 0; copy < MAX_OLD_COPIES; copy++) {
		g_autofree char *old =
			copy ? g_strdup_printf("%s.old.%u", path, copy) : g_strconcat(path, ".old", NULL);
		if (!directory_remove_recording(old))
			continue;
		if (rename(path, old))
			return error_from_errno("cannot rename the earlier recording to %s", old);
		if (copy)
			log_note("%s.old holds files of yours, so the earlier recording is now %s", path,
				 old);
		return NULL;
	}
	return error_create("%s.old and its numbered copies all hold files of yours; move some away", path);
}

// Under sudo, the recording belongs to the user who asked for it.
static void hand_over(int fd)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");
	if (user && group && !geteuid() && fchown(fd, strtoul(user, NULL, 10), strtoul(group, NULL, 10)))
		log_debug("uftrace", "cannot hand the recording to user %s: %s", user, g_strerror(errno));
}

int directory_create_file(int directory, const char *name)
{
	int fd = openat(directory, name, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd >= 0)
		hand_over(fd);
	return fd;
}

static struct error *make_way(const char *path, bool *is_new)
{
	enum content content = classify(path);
	if (content == CONTENT_BUSY)
		return error_create(
			"another uftrace is recording there; wait for it, or choose another with -d");
	if (content == CONTENT_FOREIGN && !access(path, F_OK))
		return error_create("it exists and is not a recording; choose another directory with -d");
	struct error *err =
		content == CONTENT_RECORDING || content == CONTENT_ANNOTATED ? rotate(path) : NULL;
	*is_new = content != CONTENT_EMPTY;
	if (!err && *is_new && mkdir(path, 0700))
		err = error_create("%s; choose another directory with -d", g_strerror(errno));
	return err;
}

static struct error *prepare(const char *path, int *directory, int *blocks)
{
	// Two recorders that start together take turns.
	g_autofree char *parent_path = g_path_get_dirname(path);
	scoped_fd parent = open(parent_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	for (unsigned tries = 0; parent >= 0 && tries < 200 && flock(parent, LOCK_EX | LOCK_NB); tries++)
		g_usleep(5000);

	bool is_new = false;
	struct error *err = make_way(path, &is_new);
	if (err)
		return err;
	*directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (*directory >= 0 && is_new)
		hand_over(*directory);
	*blocks = *directory < 0 ? -1 : directory_create_file(*directory, BLOCKS_FILE);
	if (*blocks < 0 || flock(*blocks, LOCK_EX))
		return error_from_errno("cannot write there");
	return NULL;
}

struct error *directory_prepare(const char *path, int *directory, int *blocks)
{
	g_autofree char *resolved = realpath(path, NULL);
	g_autofree char *plain = g_strdup(resolved ? resolved : path);
	for (size_t length = strlen(plain); length > 1 && plain[length - 1] == '/';)
		plain[--length] = '\0';
	return error_wrap(prepare(plain, directory, blocks), "cannot record into %s", path);
}
