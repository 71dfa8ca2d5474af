#include "trace/profile/fields.h"

#include <math.h>

#include "utils/option.h"

static uint64_t average(const struct subject *subject, int64_t sum)
{
	return subject->stats->calls ? time_at_least_zero(sum) / subject->stats->calls : 0;
}

// The standard error of the mean, as a percentage of the mean.
static uint64_t relative_error(const struct time_spread *spread, uint64_t count)
{
	double mean = spread->sum / count;
	double variance = spread->sum_of_squares / count - mean * mean;
	return mean > 0 && variance > 0 ? 100.0 * PERCENT_SCALE * sqrt(variance / count) / mean : 0;
}

static uint64_t percentile(const struct call_spread *spread, uint32_t per_mille)
{
	uint64_t value = histogram_quantile(&spread->histogram, per_mille);
	return CLAMP(value, spread->total.min, spread->total.max);
}

static uint64_t address(const struct subject *subject)
{
	const struct trace *trace = subject->trace;
	return trace_function_address(trace, trace_session(trace, subject->session), subject->function);
}

static uint64_t on_cpu(const struct subject *subject, uint64_t time)
{
	return time - MIN(subject->thread->off_cpu, time);
}

static const struct cpu_list *cpus_of(const struct subject *subject)
{
	static const struct cpu_list none;
	const struct call_spread *spread = subject->stats->spread;
	return spread && spread->cpus ? spread->cpus : &none;
}

char *field_cpu_text(const struct field *field, const struct subject *subject)
{
	return field->text ? field->text(cpus_of(subject))
			   : g_strdup_printf("%u", cpu_list_count(cpus_of(subject)));
}

// `value` is an expression in `subject`.
#define FIELD(id, value, ...)                                   \
	static uint64_t get_##id(const struct subject *subject) \
	{                                                       \
		return value;                                   \
	}                                                       \
	static const struct field id = { .get = get_##id, __VA_ARGS__ }

#define SPREAD (subject->stats->spread)
#define SPREAD_FIELD(id, value, ...) FIELD(id, SPREAD ? (value) : 0, .needs = STATS_SPREAD, __VA_ARGS__)
#define PERCENTILE_FIELD(id, per_mille, share)                                                       \
	FIELD(id, SPREAD ? percentile(SPREAD, per_mille) : 0, .needs = STATS_HISTOGRAM, .name = #id, \
	      .title = "Total " #id, .is_per_call = (per_mille) <= 500,                              \
	      .help = share " of the calls took at most this long")
#define CPU_FIELD(id, ...) \
	FIELD(id, cpu_list_count(cpus_of(subject)), .kind = FIELD_CPUS, .needs = STATS_CPUS, __VA_ARGS__)

FIELD(total, stats_total(subject->stats), .name = "total", .alias = "total-time", .title = "Total time",
      .help = "Time in the function and its callees; recursion counts once");
FIELD(total_avg, average(subject, subject->stats->total), .name = "total-avg", .title = "Total avg",
      .is_per_call = true, .help = "Average time of a call");
SPREAD_FIELD(total_min, SPREAD->total.min, .name = "total-min", .title = "Total min", .is_per_call = true,
	     .help = "The quickest call");
SPREAD_FIELD(total_max, SPREAD->total.max, .name = "total-max", .title = "Total max",
	     .help = "The slowest call");
FIELD(self, stats_self(subject->stats), .name = "self", .alias = "self-time", .title = "Self time",
      .help = "Time in the function itself, without its callees");
FIELD(self_avg, average(subject, subject->stats->self), .name = "self-avg", .title = "Self avg",
      .is_per_call = true, .help = "Average self time of a call");
SPREAD_FIELD(self_min, SPREAD->self.min, .name = "self-min", .title = "Self min", .is_per_call = true,
	     .help = "The least self time of a call");
SPREAD_FIELD(self_max, SPREAD->self.max, .name = "self-max", .title = "Self max",
	     .help = "The most self time of a call");
FIELD(call, subject->stats->calls + subject->stats->counted, .name = "call", .alias = "calls",
      .title = "Calls", .kind = FIELD_COUNT, .help = "Number of calls");
FIELD(size, trace_function(subject->trace, subject->function)->size, .name = "size", .title = "Size",
      .kind = FIELD_COUNT, .help = "Bytes of machine code");
SPREAD_FIELD(total_stdv, relative_error(&SPREAD->total, SPREAD->count), .name = "total-stdv",
	     .title = "Total stdv", .kind = FIELD_PERCENT, .help = "Relative standard error of total-avg");
SPREAD_FIELD(self_stdv, relative_error(&SPREAD->self, SPREAD->count), .name = "self-stdv",
	     .title = "Self stdv", .kind = FIELD_PERCENT, .help = "Relative standard error of self-avg");
SPREAD_FIELD(total_min_ts, SPREAD->total.min_start, .name = "total-min-ts", .title = "Total min ts",
	     .kind = FIELD_TIMESTAMP, .help = "When the call of total-min began");
SPREAD_FIELD(total_max_ts, SPREAD->total.max_start, .name = "total-max-ts", .title = "Total max ts",
	     .kind = FIELD_TIMESTAMP, .help = "When the call of total-max began");
SPREAD_FIELD(self_min_ts, SPREAD->self.min_start, .name = "self-min-ts", .title = "Self min ts",
	     .kind = FIELD_TIMESTAMP, .help = "When the call of self-min began");
SPREAD_FIELD(self_max_ts, SPREAD->self.max_start, .name = "self-max-ts", .title = "Self max ts",
	     .kind = FIELD_TIMESTAMP, .help = "When the call of self-max began");
CPU_FIELD(cpu_count, .name = "cpu-count", .title = "CPU Count", .help = "How many processors it ran on");
CPU_FIELD(cpu_mask, .name = "cpu-mask", .title = "CPU MASK", .text = cpu_list_mask_text,
	  .help = "Those processors, as a mask");
CPU_FIELD(cpu_names, .name = "cpu-list", .title = "CPU LIST", .text = cpu_list_text,
	  .help = "Those processors, as a list");
PERCENTILE_FIELD(p50, 500, "Half");
PERCENTILE_FIELD(p90, 900, "90%");
PERCENTILE_FIELD(p99, 990, "99%");
PERCENTILE_FIELD(p999, 999, "99.9%");
FIELD(addr, address(subject), .name = "addr", .alias = "address", .title = "Address", .kind = FIELD_ADDRESS,
      .help = "Where the function was loaded");

FIELD(task_total, subject->thread->total, .name = "total", .title = "Total time",
      .help = "Time in traced calls");
FIELD(task_self, on_cpu(subject, subject->thread->total), .name = "self", .title = "Self time",
      .help = "The part of it on a CPU");
FIELD(task_span, subject->thread->span, .name = "total", .alias = "total-time", .title = "Total time",
      .help = "Time from the first event to the last");
FIELD(task_span_self, on_cpu(subject, subject->thread->span), .name = "self", .alias = "self-time",
      .title = "Self time", .help = "The part of it on a CPU");
FIELD(task_tid, subject->thread->first_task->tid, .name = "tid", .title = "TID", .kind = FIELD_TID,
      .help = "Thread id");
FIELD(task_calls, subject->thread->calls, .name = "func", .title = "Num funcs", .kind = FIELD_COUNT,
      .help = "Number of calls");

#define FIELDS(...) ((const struct field *const[]){ __VA_ARGS__, NULL })

const struct field_view report_view = {
	.fields = FIELDS(&total, &total_avg, &total_min, &total_max, &self, &self_avg, &self_min, &self_max,
			 &call, &size, &total_stdv, &self_stdv, &total_min_ts, &total_max_ts, &self_min_ts,
			 &self_max_ts, &cpu_count, &cpu_mask, &cpu_names, &p50, &p90, &p99, &p999),
	.defaults = "total,self,call",
	.name_key = "func",
};

const struct field_view report_task_view = {
	.fields = FIELDS(&task_total, &task_self, &task_tid, &task_calls),
	.defaults = "total,self,tid,func",
	.name_key = "name",
};

const struct field_view graph_view = {
	.fields = FIELDS(&total, &self, &addr, &total_avg, &total_max, &total_min, &self_avg, &self_max,
			 &self_min, &p50, &p90, &p99, &p999),
	.defaults = "total",
};

const struct field_view graph_task_view = {
	.fields = FIELDS(&task_span, &task_span_self, &task_tid),
	.defaults = "total,self,tid",
};

// `extra` is one more word to accept; its index is the number of fields.
static struct error *find_index(const struct field_view *view, const char *extra, const char *name,
				int *index)
{
	const char *names[MAX_FIELDS + 2] = { 0 };
	int count = 0;
	for (; view->fields[count]; count++) {
		names[count] = view->fields[count]->name;
		if (view->fields[count]->alias && !g_ascii_strcasecmp(view->fields[count]->alias, name))
			name = names[count];
	}
	names[count] = extra;
	return option_find_choice(names, name, index);
}

struct error *fields_find_key(const struct field_view *view, const char *name, const struct field **ret)
{
	int index = 0;
	struct error *err = find_index(view, view->name_key, name, &index);
	*ret = view->fields[index];
	return err;
}

struct error *fields_find_keys(const struct field_view *view, const GPtrArray *words, struct field_list *ret)
{
	struct error *err = NULL;
	ret->count = words ? MIN(words->len, MAX_FIELDS) : ret->count;
	for (size_t i = 0; !err && words && i < ret->count; i++)
		err = fields_find_key(view, words->pdata[i], &ret->fields[i]);
	return error_with_status(error_wrap(err, "--sort"), 255);
}

static struct error *mark_fields(const struct field_view *view, const char *text, uint64_t *chosen)
{
	g_auto(GStrv) names = g_strsplit_set(text, ",;", -1);
	for (char **each = names; *each; each++) {
		const char *name = g_strstrip(g_strdelimit(*each, "+", ' '));
		if (!*name || !g_ascii_strcasecmp(name, "none"))
			continue;
		int index = 0;
		struct error *err = find_index(view, "all", name, &index);
		if (err)
			return err;
		*chosen |= view->fields[index] ? 1ULL << index : UINT64_MAX;
	}
	return NULL;
}

struct error *fields_select(const struct field_view *view, const char *text, struct field_list *ret)
{
	g_autofree char *wanted =
		text && *text != '+' ? g_strdup(text) : g_strconcat(view->defaults, ",", text, NULL);
	uint64_t chosen = 0;
	struct error *err = mark_fields(view, wanted, &chosen);
	ret->count = 0;
	for (size_t i = 0; view->fields[i]; i++) {
		if (chosen >> i & 1)
			ret->fields[ret->count++] = view->fields[i];
	}
	return error_wrap(err, "--output-fields");
}

unsigned fields_needs(const struct field_list *list)
{
	unsigned needs = 0;
	for (size_t i = 0; i < list->count; i++)
		needs |= list->fields[i] ? list->fields[i]->needs : 0;
	return needs;
}
