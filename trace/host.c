#include "trace/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>

// What follows `prefix` on the first line that has it. Reads no further: /proc/cpuinfo is slow.
static char *find_line(const char *path, const char *prefix)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return NULL;
	char line[512], *value = NULL;
	while (!value && fgets(line, sizeof(line), file)) {
		if (g_str_has_prefix(line, prefix))
			value = g_strdup(g_strstrip(line + strlen(prefix)));
	}
	fclose(file);
	return value;
}

static void set_from_file(struct info *info, enum info_key key, const char *path, const char *prefix)
{
	g_autofree char *value = find_line(path, prefix);
	if (value)
		info_set(info, key, "%s", value);
}

static void describe_resources(struct info *info)
{
	struct sysinfo system;
	if (sysinfo(&system) == 0) {
		double gigabytes = system.mem_unit / (double)(1 << 30);
		info_set(info, INFO_MEMORY, "%.1f / %.1f GB (free / total)", system.freeram * gigabytes,
			 system.totalram * gigabytes);
	}
	double load[3];
	if (getloadavg(load, 3) == 3)
		info_set(info, INFO_LOAD, "%.2f / %.2f / %.2f (1 / 5 / 15 min)", load[0], load[1], load[2]);
	info_set(info, INFO_CPU_COUNT, "%d / %d (online / possible)", get_nprocs(), get_nprocs_conf());
}

void host_describe(struct info *info)
{
	char date[32];
	time_t now = time(NULL);
	if (ctime_r(&now, date))
		info_set(info, INFO_DATE, "%s", g_strchomp(date));

	struct utsname names;
	if (uname(&names) == 0) {
		info_set(info, INFO_KERNEL, "%s %s", names.sysname, names.release);
		info_set(info, INFO_HOSTNAME, "%s", names.nodename);
		info_set(info, INFO_ARCHITECTURE, "%s", names.machine);
		info_set(info, INFO_CPU, "%s", names.machine); // not every CPU has a model name
	}
	set_from_file(info, INFO_CPU, "/proc/cpuinfo", "model name\t:");
	describe_resources(info);
	set_from_file(info, INFO_DISTRO, "/etc/os-release", "PRETTY_NAME=");
	set_from_file(info, INFO_PERF_PARANOID, "/proc/sys/kernel/perf_event_paranoid", "");
	set_from_file(info, INFO_KPTR_RESTRICT, "/proc/sys/kernel/kptr_restrict", "");
}
