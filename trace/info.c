#include "trace/info.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "trace/format.h"

static const char *const key_names[] = {
#define X(name, key, section, label) key,
	INFO_KEYS(X)
#undef X
};

void info_clear(struct info *info)
{
	for (int key = 0; key < INFO_KEY_COUNT; key++)
		g_clear_pointer(&info->values[key], g_free);
	g_clear_pointer(&info->lost, g_ptr_array_unref);
}

void info_set(struct info *info, enum info_key key, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *value = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_free(info->values[key]);
	info->values[key] = value;
}

static void take_lost(struct info *info, char *text)
{
	if (!info->lost)
		info->lost = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(info->lost, text);
}

void info_add_lost(struct info *info, uint64_t count, const char *reason)
{
	take_lost(info, g_strdup_printf("%" PRIu64 " %s", count, reason));
}

int64_t info_number(const struct info *info, enum info_key key)
{
	return info->values[key] ? g_ascii_strtoll(info->values[key], NULL, 10) : 0;
}

void info_set_exit_status(struct info *info, int wait_status)
{
	if (wait_status == INFO_STATUS_FINISH_TRIGGER)
		info_set(info, INFO_EXIT_STATUS, "terminated by finish trigger");
	else if (WIFEXITED(wait_status))
		info_set(info, INFO_EXIT_STATUS, "exited with code: %d", WEXITSTATUS(wait_status));
	else if (WIFSIGNALED(wait_status))
		info_set(info, INFO_EXIT_STATUS, "terminated by signal: %d (%s)", WTERMSIG(wait_status),
			 strsignal(WTERMSIG(wait_status)));
	else
		info_set(info, INFO_EXIT_STATUS, "unknown exit status: %d", wait_status);
}

void info_set_elapsed(struct info *info, uint64_t nanoseconds)
{
	info_set(info, INFO_ELAPSED, "%" PRIu64 ".%09" PRIu64 " sec", nanoseconds / 1000000000,
		 nanoseconds % 1000000000);
}

void info_set_usage(struct info *info, const struct rusage *usage)
{
	info_set(info, INFO_CPU_TIME, "%.3f / %.3f sec (sys / user)",
		 usage->ru_stime.tv_sec + usage->ru_stime.tv_usec / 1e6,
		 usage->ru_utime.tv_sec + usage->ru_utime.tv_usec / 1e6);
	info_set(info, INFO_SWITCHES, "%ld / %ld (voluntary / involuntary)", usage->ru_nvcsw,
		 usage->ru_nivcsw);
	info_set(info, INFO_MAX_RSS, "%ld KB", usage->ru_maxrss);
	info_set(info, INFO_PAGE_FAULTS, "%ld / %ld (major / minor)", usage->ru_majflt, usage->ru_minflt);
	info_set(info, INFO_DISK_IO, "%ld / %ld (read / write)", usage->ru_inblock, usage->ru_oublock);
}

static void append_line(GString *text, const char *key, const char *value)
{
	g_autofree char *escaped = g_strescape(value, "\"");
	g_string_append_printf(text, "%s=%s\n", key, escaped);
}

char *info_to_text(const struct info *info)
{
	GString *text = g_string_new(INFO_MAGIC G_STRINGIFY(FORMAT_VERSION) "\n");
	for (int key = 0; key < INFO_KEY_COUNT; key++) {
		if (info->values[key])
			append_line(text, key_names[key], info->values[key]);
	}
	for (unsigned i = 0; info->lost && i < info->lost->len; i++)
		append_line(text, INFO_LOST_KEY, info->lost->pdata[i]);
	return g_string_free(text, false);
}

static void parse_line(struct info *info, char *line)
{
	char *value = strchr(line, '=');
	if (!value)
		return;
	*value++ = '\0';

	// A cut file can end inside an escape, which g_strcompress() would complain about.
	size_t length = strlen(value), backslashes = 0;
	while (backslashes < length && value[length - 1 - backslashes] == '\\')
		backslashes++;
	value[length - backslashes % 2] = '\0';

	g_autofree char *plain = g_strcompress(value);
	for (int key = 0; key < INFO_KEY_COUNT; key++) {
		if (strcmp(line, key_names[key]) == 0)
			info_set(info, key, "%s", plain);
	}
	if (strcmp(line, INFO_LOST_KEY) == 0)
		take_lost(info, g_steal_pointer(&plain));
}

void info_parse(struct info *info, const char *text)
{
	g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
	for (char **line = lines; *line; line++)
		parse_line(info, *line);
}
