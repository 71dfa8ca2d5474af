#include "record/system/kernel/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

#define GRAPH_TRACER "function_graph"
// The kernel refuses to change tracers while a dying recorder still has its buffers open.
#define RESTORE_TRIES 100
#define RESTORE_PAUSE_US 50000

// In the order in which they are put back.
enum setting {
	SETTING_TRACER,
	SETTING_PIDS,
	SETTING_SKIPPED,
	SETTING_CHILDREN,
	SETTING_CLOCK,
	SETTING_BUFFER,
	SETTING_ON,
	SETTING_FIRST_SHARED, // an instance has none of its own
	SETTING_DEPTH = SETTING_FIRST_SHARED,
	SETTING_HIDDEN,
	SETTING_INTERRUPTS,
	SETTING_COUNT
};

static const char *const files[] = {
	[SETTING_TRACER] = "current_tracer",
	[SETTING_PIDS] = "set_ftrace_pid",
	[SETTING_SKIPPED] = "set_ftrace_notrace",
	[SETTING_CHILDREN] = "options/function-fork",
	[SETTING_CLOCK] = "trace_clock",
	[SETTING_BUFFER] = "buffer_size_kb",
	[SETTING_ON] = "tracing_on",
	[SETTING_DEPTH] = "max_graph_depth",
	[SETTING_HIDDEN] = "set_graph_notrace",
	[SETTING_INTERRUPTS] = "options/funcgraph-irqs",
};

// The way in and out of the kernel, which would hide what -k is meant to show, or crowd it.
static const char skipped_functions[] =
	"x64_sys_call do_syscall_64 do_el0_svc el0_svc_common* invoke_syscall* syscall_trace_enter* "
	"syscall_trace_exit syscall_exit_work syscall_exit_to_user_mode_prepare exit_to_user_mode_* "
	"do_notify_resume fpregs_assert_state_consistent switch_fpu_return restore_fpregs_from_fpstate "
	"irq_enter_rcu irq_exit_rcu __irq_exit_rcu idle_cpu __rseq_handle_notify_resume rseq_ip_fixup "
	"blkcg_maybe_throttle_current mem_cgroup_handle_over_high __rcu_read_lock __rcu_read_unlock";

// With all that they call: the work that our own perf events cause.
static const char hidden_functions[] =
	"perf_trace_buf_* perf_trace_run_bpf_submit perf_swevent_*_recursion_context perf_tp_event "
	"__perf_event_task_sched_*";

static struct tracefs_instance *instance_for(const struct tracer *tracer, enum setting setting)
{
	return setting < SETTING_FIRST_SHARED ? tracer->instance : NULL;
}

// Opening a list empties it, and the newline ends an entry.
static bool write_setting(const struct tracer *tracer, enum setting setting, const char *value)
{
	g_autofree char *line = g_strconcat(value, "\n", NULL);
	return ftrace.tracefs_instance_file_write(instance_for(tracer, setting), files[setting], line) >= 0;
}

static bool is_blank(const char *text)
{
	return !text || !*text || *text == '#' || g_str_equal(text, "no pid") || g_str_equal(text, "nop");
}

// As it would be written: of "local [global]" the chosen word, and of "7 (expanded: 1408)" the last number.
static char *read_setting(enum setting setting)
{
	g_autofree char *text = tracefs_read(NULL, files[setting]);
	if (setting == SETTING_PIDS || setting == SETTING_SKIPPED || setting == SETTING_HIDDEN || !text)
		return g_strdup(text || setting != SETTING_INTERRUPTS ? "" : NULL);
	const char *mark = strpbrk(text, "[:"), *start = mark ? mark + 1 + (*mark == ':') : text;
	return g_strndup(start, strcspn(start, "])"));
}

static bool holds_events(void)
{
	for (int cpu = 0; cpu < get_nprocs_conf(); cpu++) {
		g_autofree char *file = g_strdup_printf("per_cpu/cpu%d/stats", cpu);
		g_autofree char *statistics = tracefs_read(NULL, file);
		if (statistics && !g_str_has_prefix(statistics, "entries: 0\n"))
			return true;
	}
	return false;
}

static struct error *check_unused(const struct tracer *tracer)
{
	static const char *const signs[] = { "set_graph_function", "set_graph_notrace", "current_tracer",
					     "set_event",          "set_ftrace_pid",    "set_ftrace_filter",
					     "set_ftrace_notrace" };
	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
		g_autofree char *text = tracefs_read(NULL, signs[i]);
		// The graph's filters and its depth hold for all instances.
		bool matters = !tracer->instance || g_str_has_prefix(signs[i], "set_graph") ||
			       !g_strcmp0(text, GRAPH_TRACER);
		if (matters && !is_blank(text))
			return error_create(
				"someone else is tracing the kernel: tracefs's %s is set; wait for them, "
				"or clear it",
				signs[i]);
	}
	if (!tracer->instance && holds_events())
		return error_create(
			"someone else's trace is in the kernel's buffer; empty tracefs's file 'trace'");
	return NULL;
}

static bool has_graph_tracer(struct tracefs_instance *instance)
{
	g_autofree char *tracers = tracefs_read(instance, "available_tracers");
	return tracers && strstr(tracers, GRAPH_TRACER);
}

static void drop_instance(struct tracer *tracer)
{
	if (tracer->instance)
		ftrace.tracefs_instance_destroy(tracer->instance);
	g_clear_pointer(&tracer->instance, ftrace.tracefs_instance_free);
}

__attribute__((noreturn)) static void restore_when_closed(struct tracer *tracer, int socket, char **saved)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	close_range(0, STDERR_FILENO, 0);
	for (char byte; read(socket, &byte, 1) > 0;)
		continue;
	tracer_enable(tracer, false);
	for (int tries = 0; tries < RESTORE_TRIES && !write_setting(tracer, SETTING_TRACER, "nop"); tries++)
		g_usleep(RESTORE_PAUSE_US);
	for (enum setting setting = tracer->instance ? SETTING_FIRST_SHARED : 0; setting < SETTING_COUNT;
	     setting++)
		if (saved[setting])
			write_setting(tracer, setting, saved[setting]);
	drop_instance(tracer);
	_exit(0);
}

// It is nobody's child, so that neither we nor a program under --keep-pid find it when waiting.
static struct error *start_restorer(struct tracer *tracer)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_from_errno("cannot start a process");
	scoped_fd theirs = ends[1];
	g_autoptr(GPtrArray) saved = g_ptr_array_new_with_free_func(g_free);
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		g_ptr_array_add(saved, read_setting(setting));
	pid_t middle = fork();
	if (!middle) {
		close(ends[0]);
		pid_t restorer = fork();
		if (!restorer)
			restore_when_closed(tracer, theirs, (char **)saved->pdata);
		_exit(restorer < 0);
	}
	int status = 0;
	if (middle > 0)
		waitpid(middle, &status, 0);
	if (middle < 0 || status) {
		close(ends[0]);
		return error_create("cannot start a process");
	}
	tracer->restorer = ends[0];
	return NULL;
}

static struct error *change(const struct tracer *tracer, enum setting setting, const char *value)
{
	return write_setting(tracer, setting, value)
		       ? NULL
		       : error_from_errno("cannot set tracefs's %s", files[setting]);
}

// Each kernel has only some of the functions, and a write stops at the first that it lacks.
static void write_names(const struct tracer *tracer, enum setting setting, const char *list)
{
	scoped_fd file =
		ftrace.tracefs_instance_file_open(instance_for(tracer, setting), files[setting], O_WRONLY);
	g_auto(GStrv) names = g_strsplit(list, " ", -1);
	for (char **name = names; *name; name++)
		dprintf(file, "%s\n", *name);
}

static struct error *configure(const struct tracer *tracer, unsigned depth, size_t buffer_size,
			       clockid_t clock)
{
	g_autofree char *depth_text = g_strdup_printf("%u", depth);
	g_autofree char *size_text = g_strdup_printf("%zu", buffer_size >> 10);
	const char *const values[] = {
		[SETTING_ON] = "0",
		[SETTING_CLOCK] = clock == CLOCK_BOOTTIME        ? "boot"
				  : clock == CLOCK_MONOTONIC_RAW ? "mono_raw"
								 : "mono",
		[SETTING_BUFFER] = size_text,
		[SETTING_CHILDREN] = "1",
		[SETTING_DEPTH] = depth_text,
	};
	struct error *err = NULL;
	for (enum setting setting = 0; !err && setting < G_N_ELEMENTS(values); setting++)
		if (values[setting])
			err = change(tracer, setting, values[setting]);
	write_setting(tracer, SETTING_INTERRUPTS, "0");
	write_names(tracer, SETTING_SKIPPED, skipped_functions);
	write_names(tracer, SETTING_HIDDEN, hidden_functions);
	return err;
}

struct error *tracer_borrow(struct tracer *tracer, int directory, unsigned depth, size_t buffer_size,
			    clockid_t clock)
{
	if (clock == CLOCK_REALTIME)
		return error_create("the kernel's tracer has no realtime clock; choose another --clock");
	if (!has_graph_tracer(NULL))
		return error_create(
			"this kernel has no function-graph tracer (CONFIG_FUNCTION_GRAPH_TRACER), or is "
			"locked down; --syscalls works without it");
	if (faccessat(directory, files[SETTING_TRACER], W_OK, AT_EACCESS))
		return error_create("no permission to change the kernel's tracer; run uftrace as root");
	if (flock(directory, LOCK_EX | LOCK_NB))
		return error_create("another uftrace is tracing the kernel; wait for it");

	g_autofree char *name = g_strdup_printf("uftrace-%d", getpid());
	tracer->instance = ftrace.tracefs_instance_create(name);
	if (tracer->instance && !has_graph_tracer(tracer->instance))
		drop_instance(tracer);
	struct error *err = check_unused(tracer);
	if (err || (err = start_restorer(tracer)))
		return err;
	return configure(tracer, depth, buffer_size, clock);
}

struct error *tracer_start(struct tracer *tracer, const GArray *tids)
{
	g_autoptr(GString) list = g_string_new(NULL);
	for (guint i = 0; i < tids->len; i++)
		g_string_append_printf(list, "%d ", g_array_index(tids, pid_t, i));
	struct error *err = change(tracer, SETTING_PIDS, list->str);
	if (err || (err = change(tracer, SETTING_TRACER, GRAPH_TRACER)))
		return err;
	return change(tracer, SETTING_ON, "1");
}

void tracer_enable(struct tracer *tracer, bool on)
{
	write_setting(tracer, SETTING_ON, on ? "1" : "0");
}

void tracer_give_back(struct tracer *tracer)
{
	if (tracer->restorer < 0) {
		drop_instance(tracer);
		return;
	}
	shutdown(tracer->restorer, SHUT_WR);
	for (char byte; read(tracer->restorer, &byte, 1) < 0 && errno == EINTR;)
		continue;
	close(g_steal_fd(&tracer->restorer));
	g_clear_pointer(&tracer->instance, ftrace.tracefs_instance_free);
}
