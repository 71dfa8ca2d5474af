// A walk's filter options, worked out for one trace.
#pragma once

#include "trace/legacy/perf_files.h"
#include "trace/range.h"
#include "trace/rules.h"
#include "trace/side_events.h"

// A trace_on or trace_off trigger fired. It switches every task.
struct toggle {
	uint64_t time;
	bool on;
};

enum stopper {
	STOPS_DROPPING = 1 << 0, // its rule can keep a call that would be dropped, or has an effect
	STOPS_PASSING = 1 << 1,  // it has any rule, or is too small
};

struct filter_plan {
	struct trace *trace;
	struct filter_options options;
	struct rules *rules;
	struct filter_rule *table; // by function id
	const char **colors;
	uint8_t *stoppers;
	uint8_t all_stoppers; // of any function
	uint32_t table_size;
	struct filter_settings settings;
	bool callers_only;
	struct time_range range;
	bool goes_past_range; // the recording is known to
	GHashTable *tids;     // NULL for all
	GArray *toggles;      // in time order
	bool collects_toggles;
	GArray *open_calls; // for walk_open_calls()
};

struct error *filter_plan_create(struct trace *trace, const struct filter_options *options,
				 struct filter_plan **ret);
void filter_plan_destroy(struct filter_plan *plan);
DEFINE_SCOPED(filter_plan, filter_plan_destroy)

void filter_plan_report_unmatched(struct filter_plan *plan);
// `last_time` is that of the latest record that a whole walk has read.
void filter_plan_report_missed_range(const struct filter_plan *plan, uint64_t last_time);
// Judges the functions that the trace has gained since.
void filter_plan_extend(struct filter_plan *plan);
bool filter_plan_wants_task(const struct filter_plan *plan, const struct task *task);
bool filter_plan_wants_perf_event(const struct filter_plan *plan, const struct perf_event *event);
bool filter_plan_keeps_every_call(const struct filter_plan *plan);
bool filter_plan_has_toggles(const struct filter_plan *plan);
// The time before which a source may skip, because nothing earlier can change what is shown.
uint64_t filter_plan_seek_time(const struct filter_plan *plan);

void filter_plan_add_open_call(struct filter_plan *plan, const struct task *task, uint32_t depth,
			       uint32_t function);

// Takes `inner`, and gives it back as it is if the plan keeps every call.
struct source *filter_source_create(struct source *inner, const struct task *task, struct filter_plan *plan);

// Valid until the next call.
static inline const struct filter_rule *filter_plan_rule(struct filter_plan *plan, uint32_t function)
{
	if (G_UNLIKELY(function >= plan->table_size))
		filter_plan_extend(plan);
	return &plan->table[function];
}
