// The text part of uftrace's info file.

#include <inttypes.h>
#include <stdlib.h>

#include "trace/legacy/legacy.h"

struct copied_line {
	const char *prefix;
	enum info_key key;
	const char *suffix;
};

static const struct copied_line copied_lines[] = {
	{ "uftrace_version:", INFO_VERSION, "" },
	{ "record_date:", INFO_DATE, "" },
	{ "cpuinfo:desc=", INFO_CPU, "" },
	{ "meminfo:", INFO_MEMORY, "" },
	{ "loadinfo:", INFO_LOAD, " (1 / 5 / 15 min)" },
	{ "osinfo:kernel=", INFO_KERNEL, "" },
	{ "osinfo:hostname=", INFO_HOSTNAME, "" },
	{ "osinfo:distro=", INFO_DISTRO, "" },
	{ "exename:", INFO_EXECUTABLE, "" },
	{ "build_id:", INFO_BUILD_ID, "" },
	{ "argspec:", INFO_ARGUMENTS, "" },
	{ "retspec:", INFO_RETVALS, "" },
	{ "pattern_type:", INFO_PATTERN, "" },
	{ "elapsed_time:", INFO_ELAPSED, "" },
	{ "usageinfo:ctxsw=", INFO_SWITCHES, "" },
	{ "usageinfo:maxrss=", INFO_MAX_RSS, " KB" },
	{ "usageinfo:pagefault=", INFO_PAGE_FAULTS, "" },
	{ "usageinfo:iops=", INFO_DISK_IO, "" },
	{ "utc_offset:", INFO_UTC_OFFSET, "000000000" },
};

// What follows `prefix` on the first line that has it, other than the head of a group.
static const char *find(const GPtrArray *lines, const char *prefix)
{
	for (uint32_t i = 0; i < lines->len; i++) {
		const char *line = lines->pdata[i];
		if (g_str_has_prefix(line, prefix) && !g_str_has_prefix(line + strlen(prefix), "lines="))
			return line + strlen(prefix);
	}
	return NULL;
}

static void set_replaced(struct info *info, enum info_key key, const char *text, const char *old,
			 const char *new)
{
	if (!text)
		return;
	g_autoptr(GString) value = g_string_new(text);
	g_string_replace(value, old, new, 0);
	info_set(info, key, "%s", value->str);
}

static void set_sysctl(struct info *info, enum info_key key, const char *line, const char *name)
{
	const char *value = line ? strstr(line, name) : NULL;
	if (value)
		info_set(info, key, "%ld", strtol(value + strlen(name), NULL, 10));
}

static void convert_lines(struct info *info, const GPtrArray *lines)
{
	for (size_t i = 0; i < G_N_ELEMENTS(copied_lines); i++) {
		const char *value = find(lines, copied_lines[i].prefix);
		if (value)
			info_set(info, copied_lines[i].key, "%s%s", value, copied_lines[i].suffix);
	}
	set_replaced(info, INFO_COMMAND_LINE, find(lines, "cmdline:"), "\\\"", "\"");
	set_replaced(info, INFO_CPU_COUNT, find(lines, "cpuinfo:nr_cpus="), "online/", "online / ");
	set_sysctl(info, INFO_PERF_PARANOID, find(lines, "sysctl:"), "perf_event_paranoid=");
	set_sysctl(info, INFO_KPTR_RESTRICT, find(lines, "sysctl:"), "kptr_restrict=");

	const char *status = find(lines, "exit_status:");
	if (status)
		info_set_exit_status(info, strtol(status, NULL, 10));
	const char *system = find(lines, "usageinfo:systime="), *user = find(lines, "usageinfo:usrtime=");
	if (system && user)
		info_set(info, INFO_CPU_TIME, "%.3f / %.3f sec (sys / user)", g_ascii_strtod(system, NULL),
			 g_ascii_strtod(user, NULL));
	if (find(lines, "auto-args:1"))
		info_set(info, INFO_AUTO_ARGS, "true");
	info_set(info, INFO_FINISHED, "true");
}

void legacy_load_info(struct trace *trace, char *text)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new();
	for (char *line; (line = strsep(&text, "\n"));)
		g_ptr_array_add(lines, line);
	convert_lines(&trace->info, lines);

	trace->legacy->values = legacy_values_create(&(struct legacy_value_lines){
		.argspec = find(lines, "argspec:"),
		.retspec = find(lines, "retspec:"),
		.argauto = find(lines, "argauto:"),
		.retauto = find(lines, "retauto:"),
		.enumauto = find(lines, "enumauto:"),
		.auto_args = find(lines, "auto-args:1"),
		.syntax = find(lines, "pattern_type:glob") ? PATTERN_GLOB : PATTERN_REGEX,
	});
}
