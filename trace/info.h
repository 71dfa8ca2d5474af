// The facts about a recording. In our directory they are INFO_FILE: the magic line, then one
// "key=value" line for each, the value escaped by g_strescape(). Unknown keys are skipped.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum info_section {
	INFO_UNLISTED,
	INFO_SYSTEM,
	INFO_PROCESS,
};

// X(name, key, section, label): `info` prints "label: value", the value exactly as it is stored.
#define INFO_KEYS(X)                                                                                      \
	X(INFO_VERSION, "version", INFO_SYSTEM, "program version") /* v0.19 ( x86_64 dwarf ) */           \
	X(INFO_DATE, "date", INFO_SYSTEM, "recorded on")           /* as ctime(), without the newline */  \
	X(INFO_COMMAND_LINE, "command_line", INFO_SYSTEM, "cmdline")                                      \
	X(INFO_CPU, "cpu", INFO_SYSTEM, "cpu info")                                                       \
	X(INFO_CPU_COUNT, "cpu_count", INFO_SYSTEM, "number of cpus")                                     \
	X(INFO_MEMORY, "memory", INFO_SYSTEM, "memory info")                                              \
	X(INFO_LOAD, "load", INFO_SYSTEM, "system load")                                                  \
	X(INFO_KERNEL, "kernel", INFO_SYSTEM, "kernel version")                                           \
	X(INFO_HOSTNAME, "hostname", INFO_SYSTEM, "hostname")                                             \
	X(INFO_DISTRO, "distro", INFO_SYSTEM, "distro")                                                   \
	X(INFO_PERF_PARANOID, "perf_event_paranoid", INFO_SYSTEM, "perf_event_paranoid")                  \
	X(INFO_KPTR_RESTRICT, "kptr_restrict", INFO_SYSTEM, "kptr_restrict")                              \
	X(INFO_EXECUTABLE, "executable", INFO_PROCESS, "exe image")                                       \
	X(INFO_BUILD_ID, "build_id", INFO_PROCESS, "build id")                                            \
	X(INFO_ARGUMENTS, "arguments", INFO_PROCESS, "arguments")       /* -A items, joined by ';' */     \
	X(INFO_RETVALS, "return_values", INFO_PROCESS, "return values") /* -R likewise */                 \
	X(INFO_AUTO_ARGS, "auto_args", INFO_PROCESS, "auto-args")       /* true, or absent */             \
	X(INFO_PATTERN, "pattern", INFO_PROCESS, "pattern")             /* regex or glob */               \
	X(INFO_EXIT_STATUS, "exit_status", INFO_PROCESS, "exit status")                                   \
	X(INFO_ELAPSED, "elapsed", INFO_PROCESS, "elapsed time")                                          \
	X(INFO_CPU_TIME, "cpu_time", INFO_PROCESS, "cpu time")                                            \
	X(INFO_SWITCHES, "context_switches", INFO_PROCESS, "context switch")                              \
	X(INFO_MAX_RSS, "max_rss", INFO_PROCESS, "max rss")                                               \
	X(INFO_PAGE_FAULTS, "page_faults", INFO_PROCESS, "page fault")                                    \
	X(INFO_DISK_IO, "disk_io", INFO_PROCESS, "disk iops")                                             \
	X(INFO_ARCHITECTURE, "architecture", INFO_UNLISTED, NULL) /* as uname -m */                       \
	X(INFO_CLOCK, "clock", INFO_UNLISTED, NULL)               /* as --clock */                        \
	X(INFO_UTC_OFFSET, "utc_offset_ns", INFO_UNLISTED, NULL)  /* add it to a time for Unix time */    \
	X(INFO_RESOLUTION, "resolution_ns", INFO_UNLISTED, NULL)  /* of a coarse clock */                 \
	X(INFO_HOOK_COST_INSIDE, "hook_cost_inside_ps", INFO_UNLISTED, NULL)   /* in a call's duration */ \
	X(INFO_HOOK_COST_OUTSIDE, "hook_cost_outside_ps", INFO_UNLISTED, NULL) /* in its caller's */      \
	X(INFO_SNAPSHOT, "snapshot", INFO_UNLISTED, NULL) /* why it was taken: tasks lack their start */  \
	X(INFO_ATTACHED, "attached", INFO_UNLISTED, NULL) /* true: the program was already running */     \
	X(INFO_DETACH_TIME, "detach_time_ns", INFO_UNLISTED, NULL) /* on the recording's clock */         \
	X(INFO_BLOCKS_SIZE, "blocks_size", INFO_UNLISTED, NULL)    /* of BLOCKS_FILE at the time */       \
	X(INFO_FINISHED, "finished", INFO_UNLISTED, NULL) /* true once the recorder wrote everything */

enum info_key {
#define X(name, key, section, label) name,
	INFO_KEYS(X)
#undef X
	INFO_KEY_COUNT
};

// May repeat: "COUNT reason", for whatever could not be recorded.
#define INFO_LOST_KEY "lost"

// All zeros is empty.
struct info {
	char *values[INFO_KEY_COUNT]; // NULL if not recorded
	GPtrArray *lost;              // of strings, or NULL
};

struct rusage;

void info_clear(struct info *info);
void info_set(struct info *info, enum info_key key, const char *format, ...) G_GNUC_PRINTF(3, 4);
void info_add_lost(struct info *info, uint64_t count, const char *reason);
int64_t info_number(const struct info *info, enum info_key key); // 0 if not recorded

// These give the values their usual shape.
#define INFO_STATUS_FINISH_TRIGGER 0x10000
void info_set_exit_status(struct info *info, int wait_status);
void info_set_elapsed(struct info *info, uint64_t nanoseconds);
void info_set_usage(struct info *info, const struct rusage *usage);

// The whole of INFO_FILE, for g_free(). The recorder replaces the file by rename, and holds an
// exclusive flock() on BLOCKS_FILE while it runs, which tells readers that more may come.
char *info_to_text(const struct info *info);
// Reads what follows the magic line.
void info_parse(struct info *info, const char *text);
