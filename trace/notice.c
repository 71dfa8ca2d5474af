#include "trace/notice.h"

#include <inttypes.h>
#include <string.h>

#include "trace/legacy/legacy.h"
#include "trace/store.h"

#define MAX_COUNTERS 3

enum ratio {
	RATIO_NONE,
	RATIO_PER_FIRST,  // second / first
	RATIO_PERCENT_OK, // the share of the first that is not the second
};

struct notice_def {
	uint32_t id;
	const char *name;
	const char *counters[MAX_COUNTERS]; // 64 bits each
	const char *unit;
	const char *ratio_name;
	enum ratio ratio;
};

static const struct notice_def notice_defs[] = {
	{ NOTICE_READ_STATM, "read:proc/statm", { "vmsize", "vmrss", "shared" }, .unit = "KB" },
	{ NOTICE_DIFF_STATM, "diff:proc/statm", { "vmsize", "vmrss", "shared" }, .unit = "KB" },
	{ NOTICE_READ_PAGE_FAULT, "read:page-fault", .counters = { "major", "minor" } },
	{ NOTICE_DIFF_PAGE_FAULT, "diff:page-fault", .counters = { "major", "minor" } },
	{ NOTICE_READ_PMU_CYCLE, "read:pmu-cycle", .counters = { "cycles", "instructions" } },
	{ NOTICE_DIFF_PMU_CYCLE,
	  "diff:pmu-cycle",
	  { "cycles", "instructions" },
	  NULL,
	  "IPC",
	  RATIO_PER_FIRST },
	{ NOTICE_READ_PMU_CACHE, "read:pmu-cache", .counters = { "refers", "misses" } },
	{ NOTICE_DIFF_PMU_CACHE, "diff:pmu-cache", { "refers", "misses" }, NULL, "hit", RATIO_PERCENT_OK },
	{ NOTICE_READ_PMU_BRANCH, "read:pmu-branch", .counters = { "branch", "misses" } },
	{ NOTICE_DIFF_PMU_BRANCH,
	  "diff:pmu-branch",
	  { "branch", "misses" },
	  NULL,
	  "predict",
	  RATIO_PERCENT_OK },
	{ NOTICE_WATCH_CPU, .name = "watch:cpu" },
	{ NOTICE_WATCH_VARIABLE, .name = "watch:var" },
	{ NOTICE_CALLSITE, .name = "callsite" },
	{ NOTICE_SCHED_IN, .name = "linux:sched-in" },
	{ NOTICE_SCHED_OUT, .name = "linux:sched-out" },
	{ NOTICE_PREEMPTED, .name = "linux:sched-out (pre-empted)" },
	{ NOTICE_TASK_NEW, .name = "linux:task-new" },
	{ NOTICE_TASK_EXIT, .name = "linux:task-exit" },
	{ NOTICE_TASK_NAME, .name = "linux:task-name" },
	{ NOTICE_INVERTED_TIME, .name = "inverted time: broken data?" },
	{ NOTICE_EXTERNAL, .name = "external-data" },
};

static const struct notice_def *find_def(uint32_t id)
{
	for (size_t i = 0; i < G_N_ELEMENTS(notice_defs); i++) {
		if (notice_defs[i].id == id)
			return &notice_defs[i];
	}
	return NULL;
}

const char *notice_name(struct trace *trace, uint32_t id)
{
	const char *name = g_hash_table_lookup(trace->notice_names, GUINT_TO_POINTER(id));
	if (name)
		return name;
	const struct notice_def *def = find_def(id);
	if (def)
		return def->name;
	g_autofree char *made_up = g_strdup_printf("event:%u", id);
	return store_string(trace, made_up);
}

const struct event_type *notice_type(const struct trace *trace, uint32_t id)
{
	return g_hash_table_lookup(trace->event_types, GUINT_TO_POINTER(id));
}

const char *off_cpu_edge_name(uint32_t function, bool is_end)
{
	if (function == FUNCTION_WAIT)
		return is_end ? "uftrace:wait-end" : "uftrace:wait-begin";
	if (is_end)
		return find_def(NOTICE_SCHED_IN)->name;
	return find_def(function == FUNCTION_PREEMPTED ? NOTICE_PREEMPTED : NOTICE_SCHED_OUT)->name;
}

static void append_counters(const struct notice_def *def, const struct notice *notice, bool signs,
			    GString *text)
{
	int64_t values[MAX_COUNTERS] = { 0 };
	memcpy(values, notice->data, MIN(notice->size, sizeof(values)));
	bool is_signed = signs && g_str_has_prefix(def->name, "diff:");
	for (int i = 0; i < MAX_COUNTERS && def->counters[i]; i++)
		g_string_append_printf(text, "%s%s=%s%" PRId64 "%s", i ? " " : "", def->counters[i],
				       is_signed && values[i] >= 0 ? "+" : "", values[i],
				       def->unit ? def->unit : "");
	if (def->ratio == RATIO_NONE || !values[0])
		return;
	double ratio = (double)values[1] / values[0];
	if (def->ratio == RATIO_PER_FIRST)
		g_string_append_printf(text, " %s=%.2f", def->ratio_name, ratio);
	else
		g_string_append_printf(text, " %s=%.2f%%", def->ratio_name, 100 * (1 - ratio));
}

static void append_variable(struct trace *trace, const struct notice *notice, GString *text)
{
	size_t word = trace->legacy ? trace->legacy->word_size : sizeof(uint64_t);
	uint64_t address = 0, value = 0, offset;
	if (notice->size < word)
		return;
	memcpy(&address, notice->data, word);
	memcpy(&value, notice->data + word, MIN(notice->size - word, sizeof(value)));
	uint32_t symbol = trace_find_symbol(trace, notice->session, notice->time, address, &offset);
	g_string_append_printf(text, "%s=%" PRIx64, trace_function_name(trace, symbol), value);
}

void notice_append_fields(struct trace *trace, const struct notice *notice, bool signs, GString *text)
{
	const struct event_type *type = notice_type(trace, notice->id);
	if (type) {
		event_fields_append(type, notice->data, notice->size, text);
		return;
	}
	const struct notice_def *def = find_def(notice->id);
	if (!def || !notice->size)
		return;

	int32_t cpu = 0;
	switch (notice->id) {
	case NOTICE_WATCH_CPU:
		memcpy(&cpu, notice->data, MIN(notice->size, sizeof(cpu)));
		g_string_append_printf(text, "cpu=%d", cpu);
		break;
	case NOTICE_WATCH_VARIABLE:
		append_variable(trace, notice, text);
		break;
	case NOTICE_TASK_NAME:
		g_string_append_printf(text, "comm=\"%.*s\"", (int)notice->size, (const char *)notice->data);
		break;
	case NOTICE_EXTERNAL:
		g_string_append_len(text, (const char *)notice->data, notice->size);
		break;
	default:
		append_counters(def, notice, signs, text);
	}
}

void notice_describe(struct trace *trace, const struct notice *notice, GString *text)
{
	bool is_external = notice->id == NOTICE_EXTERNAL;
	size_t name_end = g_string_append(text, notice_name(trace, notice->id))->len;
	size_t fields_start = g_string_append(text, is_external ? ": " : " (")->len;
	notice_append_fields(trace, notice, true, text);
	if (!is_external && text->len == fields_start)
		g_string_truncate(text, name_end);
	else if (!is_external)
		g_string_append_c(text, ')');
}
