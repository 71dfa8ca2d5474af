#include "record/system/kernel/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#define USUAL_PLACE "/sys/kernel/tracing"

// A mount that is in no tree, so nobody else sees it and it ends with us. libtracefs would leave one behind.
static int mount_privately(void)
{
	scoped_fd context = syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	scoped_fd mount = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	// Closing the mount's own descriptor detaches it, but an open directory keeps it usable.
	return mount < 0 ? -1 : openat(mount, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

struct error *tracefs_open(int *directory)
{
	struct error *err = ftrace_load();
	if (err)
		return err;
	struct statfs status;
	bool is_mounted = !statfs(USUAL_PLACE, &status) && status.f_type == TRACEFS_MAGIC;
	*directory = is_mounted ? open(USUAL_PLACE, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : mount_privately();
	if (*directory < 0 && errno == ENODEV)
		return error_create("this kernel was built without tracing (CONFIG_FTRACE)");
	if (*directory < 0)
		return error_create("no access to the kernel's tracefs (%s); run uftrace as root",
				    g_strerror(errno));
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", *directory);
	ftrace.tracefs_set_tracing_dir(path);
	return NULL;
}

char *tracefs_read(struct tracefs_instance *instance, const char *file)
{
	char *text = ftrace.tracefs_instance_file_read(instance, file, NULL);
	return text ? g_strstrip(text) : NULL;
}

struct tep_event *tracefs_format(struct tep_handle *parser, const char *group, const char *name)
{
	int size = 0;
	g_autofree char *text = ftrace.tracefs_event_file_read(NULL, group, name, "format", &size);
	return ftrace_parse_format(parser, group, text);
}
