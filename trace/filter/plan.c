#include "trace/filter/plan.h"

#include "trace/notice.h"
#include "trace/values.h"
#include "utils/log.h"
#include "utils/output.h"
#include "utils/units.h"

static bool is_callable(const struct trace_function *function)
{
	return function->module && !strchr("DdvuBbRr", function->type);
}

static struct function_facts facts_of(const struct filter_plan *plan, uint32_t id)
{
	const struct trace_function *function = trace_function(plan->trace, id);
	return (struct function_facts){
		.name = rules_need_names(plan->rules) ? trace_function_name(plan->trace, id) : NULL,
		.module_path = function->module->path,
		.source_file = function->source_file,
		.size = function->size,
		.is_plt = function->type == 'P',
	};
}

static uint8_t stoppers_of(const struct filter_plan *plan, const struct filter_rule *rule)
{
	return (rule->flags & ~(RULE_HIDE | RULE_OUTSIDE) ? STOPS_DROPPING : 0) |
	       (rule->flags || rule->function_size < plan->settings.min_size ? STOPS_PASSING : 0);
}

void filter_plan_extend(struct filter_plan *plan)
{
	uint32_t count = trace_function_count(plan->trace);
	plan->table = g_renew(struct filter_rule, plan->table, count);
	plan->colors = g_renew(const char *, plan->colors, count);
	plan->stoppers = g_renew(uint8_t, plan->stoppers, count);
	for (uint32_t id = plan->table_size; id < count; id++) {
		struct rule_extras extras = { 0 };
		plan->table[id] = (struct filter_rule){ .function_size = UINT32_MAX };
		if (is_callable(trace_function(plan->trace, id))) {
			struct function_facts facts = facts_of(plan, id);
			rules_judge(plan->rules, &facts, &plan->table[id], &extras);
		}
		plan->colors[id] = extras.color;
	}
	for (uint32_t id = plan->table_size; id < count; id++) {
		if (!rules_matched_location(plan->rules))
			plan->table[id].flags &= ~RULE_OUTSIDE;
		plan->stoppers[id] = stoppers_of(plan, &plan->table[id]);
		plan->all_stoppers |= plan->stoppers[id];
	}
	plan->table_size = count;
	plan->settings = rules_settings(plan->rules);
	plan->callers_only = rules_callers_only(plan->rules);
}

static struct error *parse_tids(struct filter_plan *plan, const GPtrArray *texts)
{
	plan->tids = g_hash_table_new(NULL, NULL);
	for (uint32_t i = 0; i < texts->len; i++) {
		g_auto(GStrv) words = g_strsplit_set(texts->pdata[i], ",; ", -1);
		for (char **word = words; *word; word++) {
			uint64_t tid = 0;
			struct error *err = **word ? parse_count(*word, 1, UINT32_MAX, &tid) : NULL;
			if (err)
				return error_wrap(err, "--tid");
			if (tid)
				g_hash_table_add(plan->tids, (void *)tid);
		}
	}
	return NULL;
}

struct error *filter_plan_create(struct trace *trace, const struct filter_options *options,
				 struct filter_plan **ret)
{
	scoped(filter_plan) plan = g_new(struct filter_plan, 1);
	*plan = (struct filter_plan){ .trace = trace,
				      .options = *options,
				      .toggles = g_array_new(false, false, sizeof(struct toggle)),
				      .open_calls =
					      g_array_new(false, false, sizeof(struct unfinished_call)) };
	options = &plan->options;
	if (options->was_recorded) {
		plan->options.threshold = plan->options.depth = plan->options.min_size = 0;
		plan->options.starts_off = false;
	}
	struct error *err = rules_create(options, trace->demangle, &plan->rules);
	if (!err)
		err = range_parse(options->range, trace_start_time(trace), &plan->range);
	if (!err && options->tids)
		err = parse_tids(plan, options->tids);
	if (err)
		return err;
	for (uint32_t id = 0; id < trace_task_count(trace); id++) {
		uint64_t first_time = task_of(trace, id)->first_time;
		plan->goes_past_range |= first_time != UINT64_MAX && first_time > plan->range.to;
	}
	plan->settings = rules_settings(plan->rules);
	if (!rules_are_empty(plan->rules))
		filter_plan_extend(plan);
	*ret = g_steal_pointer(&plan);
	return NULL;
}

void filter_plan_destroy(struct filter_plan *plan)
{
	if (!plan)
		return;
	g_clear_pointer(&plan->tids, g_hash_table_unref);
	g_array_unref(plan->toggles);
	rules_destroy(plan->rules);
	g_array_unref(plan->open_calls);
	g_free(plan->stoppers);
	g_free(plan->colors);
	g_free(plan->table);
	g_free(plan);
}

static void report_unknown_tids(const struct filter_plan *plan)
{
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
	for (uint32_t id = 0; id < trace_task_count(plan->trace); id++)
		g_hash_table_add(known, GUINT_TO_POINTER(trace_task(plan->trace, id)->tid));
	GHashTableIter iterator;
	g_hash_table_iter_init(&iterator, plan->tids);
	for (void *tid; g_hash_table_iter_next(&iterator, &tid, NULL);) {
		if (!g_hash_table_contains(known, tid))
			log_note("--tid %u matches no task; `uftrace info --task` lists them",
				 GPOINTER_TO_UINT(tid));
	}
}

static bool has_argument(struct trace *trace, uint32_t function, unsigned number)
{
	const struct value_list *list = trace_value_list(trace, function, SIDE_ARGUMENTS);
	for (uint32_t i = 0; list && i < list->count; i++) {
		if (list->items[i].spec.role == ROLE_ARGUMENT && list->items[i].spec.index == number)
			return true;
	}
	return false;
}

static void report_unrecorded_conditions(const struct filter_plan *plan)
{
	uint32_t first = FUNCTION_UNKNOWN, count = 0;
	for (uint32_t id = plan->table_size; id--;) {
		unsigned argument = plan->table[id].condition.argument;
		if (argument && !has_argument(plan->trace, id, argument)) {
			first = id;
			count++;
		}
	}
	if (count)
		log_note("arg%u of %s%s was not recorded, so the condition on it never holds; record with -A",
			 plan->table[first].condition.argument, trace_function_name(plan->trace, first),
			 count > 1 ? " (and of others)" : "");
}

static void report_recording_triggers(const struct filter_plan *plan)
{
	uint32_t flags = RULE_FINISH | RULE_CALLSITE | RULE_RECOVER | RULE_SNAPSHOT | RULES_THAT_READ;
	if (!plan->options.was_recorded &&
	    (rules_possible_flags(plan->rules) & flags || rules_argument_items(plan->rules)->len ||
	     rules_retval_items(plan->rules)->len))
		log_note("finish, callsite, recover, snapshot=, read= and values act only when recording, so "
			 "they have no effect here");
}

void filter_plan_report_missed_range(const struct filter_plan *plan, uint64_t last_time)
{
	uint64_t start = trace_start_time(plan->trace);
	if (!plan->options.range || !start)
		return;
	if (plan->range.to < start) {
		g_autofree char *text = timestamp_text(start);
		log_note("-r '%s' ends before the first call, at %s; to count from there, add a unit such as "
			 "s or ms",
			 plan->options.range, text);
	} else if (plan->goes_past_range || last_time >= plan->range.from) {
		log_note("no call to show begins or ends within -r '%s'", plan->options.range);
	} else if (last_time >= start) {
		g_autofree char *span = duration_text(last_time - start);
		log_note("-r '%s' starts after the last call, which is %s after the first",
			 plan->options.range, span);
	}
}

void filter_plan_report_unmatched(struct filter_plan *plan)
{
	if (!rules_are_empty(plan->rules))
		filter_plan_extend(plan);
	if (plan->tids)
		report_unknown_tids(plan);
	report_unrecorded_conditions(plan);
	report_recording_triggers(plan);
	if (!rules_have_unmatched(plan->rules))
		return;
	for (uint32_t id = 0; id < trace_function_count(plan->trace); id++) {
		if (is_callable(trace_function(plan->trace, id))) {
			struct function_facts facts = facts_of(plan, id);
			rules_offer(plan->rules, &facts);
		}
	}
	rules_report_unmatched(plan->rules);
}

static bool wants_tid(const struct filter_plan *plan, uint32_t tid)
{
	return !plan->tids || g_hash_table_contains(plan->tids, GUINT_TO_POINTER(tid));
}

bool filter_plan_wants_task(const struct filter_plan *plan, const struct task *task)
{
	return task->first_time != UINT64_MAX && task->first_time <= plan->range.to &&
	       wants_tid(plan, task->public.tid);
}

bool filter_plan_wants_perf_event(const struct filter_plan *plan, const struct perf_event *event)
{
	bool is_switch = event->notice == NOTICE_SCHED_IN || event->notice == NOTICE_SCHED_OUT ||
			 event->notice == NOTICE_PREEMPTED;
	return event->time >= plan->range.from && event->time <= plan->range.to &&
	       wants_tid(plan, event->tid) && !(is_switch && plan->options.no_sched);
}

bool filter_plan_keeps_every_call(const struct filter_plan *plan)
{
	return rules_are_empty(plan->rules) && !plan->options.range && !plan->options.starts_off;
}

bool filter_plan_has_toggles(const struct filter_plan *plan)
{
	return rules_possible_flags(plan->rules) & (RULE_TRACE_ON | RULE_TRACE_OFF);
}

uint64_t filter_plan_seek_time(const struct filter_plan *plan)
{
	return filter_plan_has_toggles(plan) || rules_have_conditions(plan->rules) ? 0 : plan->range.from;
}

void filter_plan_add_open_call(struct filter_plan *plan, const struct task *task, uint32_t depth,
			       uint32_t function)
{
	struct unfinished_call call = { &task->public, depth, function };
	if (!plan->collects_toggles && !function_is_off_cpu(function))
		g_array_append_val(plan->open_calls, call);
}
