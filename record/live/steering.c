#include "record/live/steering.h"

#include "record/live/attach.h"
#include "record/live/command.h"
#include "utils/log.h"

struct error *steering_check(const struct job *job, const struct rules *rules)
{
	uint32_t flags = rules_possible_flags(rules);
	if ((flags & RULE_SNAPSHOT) && !job->options->ring_size)
		return error_create(
			"the snapshot trigger saves the flight recorder's memory; record with --ring SIZE");
	bool depends_on_stack =
		rules_settings(rules).depth != FILTER_UNLIMITED_DEPTH || job->options->signals ||
		(flags &
		 (RULE_FILTER | RULE_NOTRACE | RULE_DEPTH | RULE_SIZE | RULE_TRACE_ON | RULE_TRACE_OFF));
	if (job->options->throttle && depends_on_stack)
		return error_create("--throttle counts a function's calls wherever they are made, so it "
				    "cannot follow -F, -N, -D, "
				    "--signal or triggers like them; choose functions with -P and -U");
	return NULL;
}

// Hooks have to stay where the program itself may switch tracing on.
static bool can_unpatch(const struct recorder *recorder)
{
	const struct job *job = recorder->job;
	return !job->options->signals && !job->traces_python &&
	       !(rules_possible_flags(planner_rules(recorder->planner)) & RULE_TRACE_ON);
}

static void set_idle(struct recorder *recorder, bool is_idle)
{
	recorder->is_idle = is_idle;
	recorder->segment->session->ignores_explicit_hooks = is_idle || recorder->job->pid;
	planner_set_idle(recorder->planner, is_idle);
}

static void switch_tracing(struct recorder *recorder, bool on)
{
	struct session *session = recorder->segment->session;
	__atomic_store_n(&session->trace_switch, (session->trace_switch | 1) + 1 + on, __ATOMIC_SEQ_CST);
	segment_call_attention(recorder->segment);
}

void steering_begin(struct recorder *recorder)
{
	bool is_off = recorder->job->filter.starts_off || recorder->job->options->nop;
	switch_tracing(recorder, !is_off);
	set_idle(recorder, is_off && can_unpatch(recorder));
}

// The items are tried on their own first, so that a bad one changes nothing.
static struct error *check_items(const struct recorder *recorder, const struct filter_options *filter)
{
	scoped(rules) rules = NULL;
	struct error *err = rules_create(filter, recorder->job->demangle, &rules);
	if (!err && (rules_argument_items(rules)->len || rules_retval_items(rules)->len))
		return error_create(
			"the values to record are fixed when a recording starts; give -A and -R there");
	return err ? err : steering_check(recorder->job, rules);
}

static GStrv unmatched_notes(struct recorder *recorder)
{
	g_autoptr(GString) lines = g_string_new(NULL);
	GString *outer = log_collect_notes(lines);
	planner_report_unmatched(recorder->planner);
	log_collect_notes(outer);
	return g_strsplit(g_strchomp(lines->str), "\n", -1);
}

// Those about earlier items have been heard, or come when the recording ends.
static void report_newly_unmatched(struct recorder *recorder, GStrv earlier)
{
	g_auto(GStrv) notes = unmatched_notes(recorder);
	for (char **note = notes; *note; note++) {
		char **old = earlier;
		while (*old && !g_str_equal(*old, *note))
			old++;
		if (*old)
			**old = '\0';
		else
			log_note("%s", *note);
	}
}

static struct error *change(struct recorder *recorder, const struct live_command *command)
{
	const struct filter_options *filter = &command->filter;
	bool replans = filter->filters || filter->callers || filter->triggers || filter->depth ||
		       command->patches || command->events;
	struct error *err = check_items(recorder, filter);
	if (err)
		return err;
	if (recorder->segment->session->is_finished)
		return error_create("the recording has finished");

	g_auto(GStrv) earlier_notes = replans ? unmatched_notes(recorder) : NULL;
	// What has happened so far is judged as it was.
	drain_all(recorder->drain);
	if (replans && (err = planner_change(recorder->planner, filter, command->patches, command->events)))
		return err;
	if (filter->has_threshold)
		recorder->pruning.threshold = filter->threshold;
	recorder_update_pruning(recorder);
	if (command->trace != TRACE_UNCHANGED) {
		switch_tracing(recorder, command->trace == TRACE_TURN_ON);
		system_enable(recorder->system, command->trace == TRACE_TURN_ON || !can_unpatch(recorder));
	}

	bool was_idle = recorder->is_idle;
	set_idle(recorder,
		 (command->trace == TRACE_UNCHANGED ? was_idle : command->trace == TRACE_TURN_OFF) &&
			 can_unpatch(recorder));
	// A command that failed can be given again.
	if (replans || command->trace != TRACE_UNCHANGED)
		err = repatch_all_processes(recorder, recorder->is_idle ? REPATCH_PAUSE
						      : was_idle        ? REPATCH_RESUME
									: REPATCH_UPDATE);
	if (replans)
		report_newly_unmatched(recorder, earlier_notes);
	if (command->patches)
		planner_report_patches(recorder->planner);
	return err;
}

static struct error *carry_out(struct recorder *recorder, const struct live_command *command, GString *reply)
{
	if (!command->takes_snapshot) {
		log_collect_notes(reply);
		struct error *err = change(recorder, command);
		log_collect_notes(NULL);
		return err;
	}
	if (!recorder->job->options->ring_size)
		return error_create("that recording has no flight recorder; start it with --ring SIZE, or "
				    "read %s as it grows",
				    recorder->job->directory);
	g_autofree char *path = NULL;
	struct error *err = snapshots_take(&recorder->snapshots, "it was asked for", &path);
	g_string_assign(reply, err ? "" : path);
	return err;
}

void steering_serve(struct recorder *recorder)
{
	struct request request;
	for (unsigned index; requests_find_command(recorder->requests, &index, &request);) {
		struct live_command command = live_command_decode(&request);
		g_autoptr(GString) reply = g_string_new(NULL);
		scoped(error) err = carry_out(recorder, &command, reply);
		live_command_clear(&command);
		request.result = err != NULL;
		g_strlcpy(request.text, err ? error_message(err) : reply->str, sizeof(request.text));
		requests_answer(recorder->requests, index, &request);
	}
}
