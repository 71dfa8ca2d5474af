#include "record/summary.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "trace/host.h"
#include "utils/log.h"
#include "utils/version.h"

#define NS_PER_SECOND 1000000000
#define MANY_CALLS 1000000

static void set_list(struct info *info, enum info_key key, const GPtrArray *items)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (guint i = 0; items && i < items->len; i++)
		g_string_append_printf(text, "%s%s", i ? ";" : "", (const char *)items->pdata[i]);
	if (text->len)
		info_set(info, key, "%s", text->str);
}

void summary_describe_job(const struct job *job, const struct elf_file *program, const char *path,
			  struct info *info)
{
	g_autofree char *command_line = g_strjoinv(" ", job->command_line);
	g_autofree char *executable = realpath(path, NULL);
	host_describe(info);
	info_set(info, INFO_VERSION, "%s", UFTRACE_VERSION_TEXT);
	info_set(info, INFO_COMMAND_LINE, "%s", command_line);
	info_set(info, INFO_EXECUTABLE, "%s", executable ? executable : path);
	if (*elf_file_facts(program)->build_id)
		info_set(info, INFO_BUILD_ID, "%s", elf_file_facts(program)->build_id);
	set_list(info, INFO_ARGUMENTS, job->values->arguments);
	set_list(info, INFO_RETVALS, job->values->retvals);
	if (job->values->automatic)
		info_set(info, INFO_AUTO_ARGS, "true");
	if (job->pid)
		info_set(info, INFO_ATTACHED, "true");
	info_set(info, INFO_PATTERN, "%s", job->filter.syntax == PATTERN_GLOB ? "glob" : "regex");
	info_set(info, INFO_CLOCK, "%s", clock_name(job->options->clock));
	info_set(info, INFO_UTC_OFFSET, "%" G_GINT64_FORMAT, clock_utc_offset(job->options->clock));
	if (job->options->clock == RECORD_CLOCK_COARSE)
		info_set(info, INFO_RESOLUTION, "%d", COARSE_RESOLUTION_NS);
}

void summary_add_loss(struct info *info, uint64_t count, const char *reason)
{
	info_add_lost(info, count, reason);
	log_note("not recorded: %" G_GUINT64_FORMAT " %s", count, reason);
}

void summary_describe_end(const struct segment *segment, const struct launch *launch,
			  const struct writer_totals *totals, uint64_t elapsed, struct info *info)
{
	static const char *const reasons[] = {
#define X(name, text) [name] = (text),
		LOSSES(X)
#undef X
	};
	for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
		if (segment->session->losses[loss])
			summary_add_loss(info, segment->session->losses[loss], reasons[loss]);
	if (totals->stop_reason) {
		g_autofree char *reason =
			g_strconcat(totals->dropped_calls ? "calls, and all later ones, because "
							  : "recording's end, because ",
				    totals->stop_reason, NULL);
		summary_add_loss(info, MAX(totals->dropped_calls, 1), reason);
	}

	if (launch->has_status && launch->has_ended) {
		info_set_exit_status(info, launch->status);
		info_set_usage(info, &launch->usage);
	}
	if (segment->session->is_finished && !segment->has_finished)
		info_set_exit_status(info, INFO_STATUS_FINISH_TRIGGER);
	info_set_elapsed(info, elapsed);
	info_set(info, INFO_FINISHED, "true");
}

uint64_t summary_describe_hook_cost(const struct segment *segment, struct clock_pair start, struct info *info)
{
	struct hook_cost cost = segment->session->hook_cost;
	if (!cost.calls || cost.ticks_inside > cost.ticks ||
	    segment->settings.clock_source != CLOCK_SOURCE_COUNTER)
		return 0;
	double tick_ps =
		(double)clock_line_between(start, clock_read(&segment->settings)).slope * 1000 / (1ULL << 32);
	uint64_t whole = tick_ps * cost.ticks / cost.calls, inside = tick_ps * cost.ticks_inside / cost.calls;
	info_set(info, INFO_HOOK_COST_INSIDE, "%" G_GUINT64_FORMAT, inside);
	info_set(info, INFO_HOOK_COST_OUTSIDE, "%" G_GUINT64_FORMAT, whole - inside);
	return whole;
}

static void print_time(const char *label, uint64_t nanoseconds)
{
	printf("%12s: %" G_GUINT64_FORMAT ".%09" G_GUINT64_FORMAT " sec\n", label,
	       nanoseconds / NS_PER_SECOND, nanoseconds % NS_PER_SECOND);
}

static uint64_t nanoseconds_of(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + time.tv_usec * 1000;
}

void summary_print(const struct job *job, const struct launch *launch, const struct writer_totals *totals,
		   uint64_t elapsed, uint64_t hook_picoseconds)
{
	if (launch->has_status && launch->has_ended && WIFSIGNALED(launch->status))
		log_note("the program was killed by signal %d (%s)", WTERMSIG(launch->status),
			 strsignal(WTERMSIG(launch->status)));
	if (job->options->shows_time) {
		print_time("elapsed time", elapsed);
		print_time("system time", nanoseconds_of(launch->usage.ru_stime));
		print_time("user time", nanoseconds_of(launch->usage.ru_utime));
		fflush(stdout);
	}
	if (job->is_temporary || job->remote->host || !isatty(STDERR_FILENO))
		return;
	g_autofree char *size =
		g_strdup_printf(totals->bytes < 1000000 ? "%.1f kB" : "%.1f MB",
				(double)totals->bytes / (totals->bytes < 1000000 ? 1e3 : 1e6));
	g_autofree char *quoted = g_shell_quote(job->directory);
	bool is_mostly_hooks = !job->options->throttle && totals->calls > MANY_CALLS &&
			       totals->calls / 1000 * hook_picoseconds > elapsed / 3;
	bool is_default = g_str_equal(job->directory, DEFAULT_DIRECTORY);
	log_note("recorded %" G_GUINT64_FORMAT
		 " call%s in %s; next: uftrace report%s%s, or replay, or graph%s",
		 totals->calls, totals->calls == 1 ? "" : "s", size, is_default ? "" : " -d ",
		 is_default ? "" : quoted,
		 is_mostly_hooks ? "; most calls were tiny, and --throttle would only count those" : "");
}
