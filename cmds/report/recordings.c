#include "cmds/report/recordings.h"

#include <inttypes.h>

#include "trace/profile/meter.h"
#include "utils/log.h"

#define NOTABLE_OVERHEAD 0.1

static double hook_cost_ns(const struct trace *trace)
{
	struct meter meter = meter_for(trace, 0);
	return (meter.inside_ps + meter.outside_ps) / 1000.0;
}

struct error *recordings_open(const struct options *options, struct recordings **ret)
{
	scoped(recordings) recordings = g_new0(struct recordings, 1);
	recordings->count = options->report.diff ? 2 : 1;
	recordings->stats_flags = options->report.compensate ? STATS_COMPENSATE : 0;
	for (size_t side = 0; side < recordings->count; side++) {
		const char *path = side == SIDE_BASE ? options->common.data : options->report.diff;
		struct error *err = trace_open(path, &options->trace, &recordings->traces[side]);
		if (err)
			return err;
		if (options->report.compensate && !hook_cost_ns(recordings->traces[side]))
			return error_create(
				"--compensate: %s does not say what its hooks cost; record it again "
				"with this uftrace",
				path);
	}
	*ret = g_steal_pointer(&recordings);
	return NULL;
}

void recordings_destroy(struct recordings *recordings)
{
	if (!recordings)
		return;
	trace_destroy(recordings->traces[SIDE_BASE]);
	trace_destroy(recordings->traces[SIDE_OTHER]);
	g_free(recordings);
}

#define add_caveat(caveats, ...) g_ptr_array_add(caveats, g_strdup_printf(__VA_ARGS__))

void recordings_list_caveats(const struct recordings *recordings, enum side side,
			     const struct profile_totals *totals, GPtrArray *caveats)
{
	const struct trace *trace = recordings->traces[side];
	g_autofree char *which =
		recordings->count > 1 ? g_strconcat(trace_path(trace), ": ", NULL) : g_strdup("");
	if (totals->counted_calls)
		add_caveat(caveats,
			   "%s%" PRIu64
			   " calls of the functions marked (counted) were counted but not timed; their "
			   "time is in their callers",
			   which, totals->counted_calls);

	int64_t resolution = info_number(trace_info(trace), INFO_RESOLUTION);
	if (resolution > 1) {
		g_autofree char *step = duration_text(resolution);
		add_caveat(caveats,
			   "%stimes are sampled, with a resolution of %s: those of shorter calls are right "
			   "only in sum",
			   which, step);
	}

	double overhead = totals->hooked_calls * hook_cost_ns(trace);
	if (!(recordings->stats_flags & STATS_COMPENSATE) && totals->time &&
	    overhead > NOTABLE_OVERHEAD * totals->time)
		add_caveat(caveats,
			   "%sabout %.0f%% of the self time shown is the cost of tracing (%.0f ns a call); "
			   "--compensate subtracts it",
			   which, MIN(100 * overhead / totals->time, 99), hook_cost_ns(trace));
}

void recordings_note_caveats(const struct recordings *recordings, enum side side,
			     const struct profile_totals *totals)
{
	g_autoptr(GPtrArray) caveats = g_ptr_array_new_with_free_func(g_free);
	recordings_list_caveats(recordings, side, totals, caveats);
	for (size_t i = 0; i < caveats->len; i++)
		log_note("%s", (const char *)caveats->pdata[i]);
}

void recordings_print_diff_heading(const struct recordings *recordings, struct output *out)
{
	static const char *const labels[] = { "base", "diff" };
	output_text(out, "#\n# uftrace diff\n");
	for (size_t side = 0; side < G_N_ELEMENTS(labels); side++) {
		const char *command_line = trace_info(recordings->traces[side])->values[INFO_COMMAND_LINE];
		output_printf(out, "#  [%zu] %s: ", side, labels[side]);
		output_name(out, trace_path(recordings->traces[side]));
		output_text(out, "\t(from ");
		output_name(out, command_line ? command_line : "an unknown command");
		output_text(out, ")\n");
	}
	output_text(out, "#\n");
}
