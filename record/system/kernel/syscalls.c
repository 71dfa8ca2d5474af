#include "record/system/kernel/syscalls.h"

#include <asm/unistd.h>
#include <inttypes.h>
#include <string.h>

#define MAX_ARGUMENTS 6
#define MAX_NUMBER 1024
#define OWN_LIBRARY "/libmcount.so"

// The build lists the names in <asm/unistd.h>.
static const char *const names[] = {
#define X(name) [__NR_##name] = #name,
#include "syscall_names.h"
#undef X
};

struct syscall {
	uint32_t function; // 0 until it is first seen
	uint8_t argument_count;
	uint8_t sizes[MAX_ARGUMENTS];
};

struct range {
	uint64_t start, size;
};

struct syscalls {
	struct tep_handle *parser;
	struct kernel_functions *functions;
	struct tep_event *enter, *exit;
	const struct tep_format_field *number, *arguments, *result;
	GHashTable *own_code; // by pid: the struct range of libmcount's instructions
	struct syscall known[MAX_NUMBER + 1];
};

struct error *syscalls_create(struct tep_handle *parser, struct kernel_functions *functions,
			      struct syscalls **ret)
{
	struct tep_event *enter = tracefs_format(parser, "raw_syscalls", "sys_enter"),
			 *exit = tracefs_format(parser, "raw_syscalls", "sys_exit");
	if (!enter || !exit)
		return error_create("this kernel has no raw_syscalls tracepoints");
	struct syscalls *syscalls = *ret = g_new(struct syscalls, 1);
	*syscalls = (struct syscalls){ .parser = parser,
				       .functions = functions,
				       .enter = enter,
				       .exit = exit,
				       .number = ftrace.tep_find_any_field(enter, "id"),
				       .arguments = ftrace.tep_find_any_field(enter, "args"),
				       .result = ftrace.tep_find_any_field(exit, "ret"),
				       .own_code = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	return NULL;
}

void syscalls_destroy(struct syscalls *syscalls)
{
	if (syscalls)
		g_hash_table_unref(syscalls->own_code);
	g_free(syscalls);
}

bool syscalls_follow(struct syscalls *syscalls, struct perf *perf, pid_t tid)
{
	return perf_follow_tracepoint(perf, tid, syscalls->exit->id, false) &&
	       perf_follow_tracepoint(perf, tid, syscalls->enter->id, true);
}

static void set_own_code(struct syscalls *syscalls, uint32_t pid, const struct range *range)
{
	g_hash_table_insert(syscalls->own_code, GUINT_TO_POINTER(pid),
			    range ? g_memdup2(range, sizeof(*range)) : NULL);
}

void syscalls_scan_process(struct syscalls *syscalls, pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid), *maps = NULL;
	g_file_get_contents(path, &maps, NULL, NULL);
	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
		if (!g_str_has_suffix(line, OWN_LIBRARY))
			continue;
		uint64_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
		if (g_str_has_prefix(line, " r-x"))
			set_own_code(syscalls, pid, &(struct range){ start, end - start });
	}
}

// The upper half of such an argument's register may hold anything.
static bool is_narrow(const char *type)
{
	static const char *const types[] = { "int",   "unsigned int", "unsigned", "u32",       "__u32",
					     "__s32", "pid_t",        "uid_t",    "gid_t",     "umode_t",
					     "key_t", "timer_t",      "mqd_t",    "clockid_t", NULL };
	return g_strv_contains(types, g_str_has_prefix(type, "const ") ? type + strlen("const ") : type);
}

// Some calls have another name inside the kernel.
static const struct tep_event *find_prototype(struct syscalls *syscalls, const char *name)
{
	static const char *const forms[][2] = { { "", "" }, { "new", "" }, { "", "64" } };
	const struct tep_event *event = NULL;
	for (size_t i = 0; !event && i < G_N_ELEMENTS(forms); i++) {
		g_autofree char *full = g_strconcat("sys_enter_", forms[i][0], name, forms[i][1], NULL);
		event = tracefs_format(syscalls->parser, "syscalls", full);
	}
	return event;
}

static void describe(struct syscalls *syscalls, uint64_t number, struct syscall *call)
{
	// An enum's value is shown as 32 bits.
	static const char *const wide_results[] = { "brk",   "lseek", "mmap",  "mremap", "ptrace",
						    "shmat", "time",  "times", NULL };
	const char *known = number < G_N_ELEMENTS(names) ? names[number] : NULL;
	const struct tep_event *prototype = known ? find_prototype(syscalls, known) : NULL;
	g_autoptr(GString) specs = g_string_new(NULL);
	// The first field is the call's number. Later kernels add copies of strings after the arguments.
	for (const struct tep_format_field *field = prototype ? prototype->format.fields->next : NULL;
	     field && call->argument_count < MAX_ARGUMENTS && !(field->flags & TEP_FIELD_IS_DYNAMIC);
	     field = field->next) {
		call->sizes[call->argument_count++] = is_narrow(field->type) ? sizeof(int) : sizeof(long);
		g_string_append_printf(specs, "%sarg%u/%s", specs->len ? "," : "", call->argument_count,
				       is_narrow(field->type)     ? "d32"
				       : strchr(field->type, '*') ? "x"
								  : "d");
	}
	g_autofree char *name = known                 ? g_strconcat("sys_", known, NULL)
				: number < MAX_NUMBER ? g_strdup_printf("sys_%" PRIu64, number)
						      : g_strdup("sys_unknown");
	call->function = kernel_functions_add(
		syscalls->functions, name, specs->str,
		known && g_strv_contains(wide_results, known) ? "retval/d" : "retval/e:errno");
}

static void add_entry(struct syscalls *syscalls, struct timeline *timeline, struct moment moment,
		      const struct perf_sample *sample)
{
	const struct range *own = g_hash_table_lookup(syscalls->own_code, GUINT_TO_POINTER(sample->pid));
	bool is_own = own && sample->user_address - own->start < own->size;
	timeline_mute(timeline, moment, is_own);
	if (is_own || !syscalls->functions)
		return;
	uint64_t number = MIN(ftrace_number(syscalls->number, sample->data, sample->size), MAX_NUMBER);
	struct syscall *call = &syscalls->known[number];
	if (!call->function)
		describe(syscalls, number, call);
	uint8_t values[MAX_ARGUMENTS * sizeof(long)], *end = values;
	for (unsigned i = 0; i < call->argument_count; i++)
		end = mempcpy(end, sample->data + syscalls->arguments->offset + i * sizeof(long),
			      call->sizes[i]);
	timeline_enter(timeline, moment, LEVEL_SYSCALL, call->function, values, end - values);
}

static void add_sample(struct syscalls *syscalls, struct timeline *timeline, struct moment moment,
		       struct perf_sample sample)
{
	if (sample.id == syscalls->enter->id) {
		add_entry(syscalls, timeline, moment, &sample);
	} else if (sample.id == syscalls->exit->id) {
		uint64_t result = ftrace_number(syscalls->result, sample.data, sample.size);
		timeline_leave(timeline, moment, LEVEL_SYSCALL, &result, sizeof(result));
		timeline_mute(timeline, moment, false);
	}
}

void syscalls_add(struct syscalls *syscalls, struct timeline *timeline, struct moment moment,
		  const struct perf_event_header *record)
{
	const struct perf_task *task = (const void *)(record + 1);
	const struct {
		uint32_t pid, tid;
		struct range range;
		uint64_t file_offset;
		char path[];
	} *mapping = (const void *)(record + 1);
	if (record->type == PERF_RECORD_SAMPLE)
		add_sample(syscalls, timeline, moment, perf_sample_of(record));
	else if (record->type == PERF_RECORD_MMAP && g_str_has_suffix(mapping->path, OWN_LIBRARY))
		set_own_code(syscalls, mapping->pid, &mapping->range);
	else if (record->type == PERF_RECORD_FORK && task->pid != task->parent_pid)
		set_own_code(syscalls, task->pid,
			     g_hash_table_lookup(syscalls->own_code, GUINT_TO_POINTER(task->parent_pid)));
}
