// What the user is told of the plans at the end.
#include "record/planner/planner_state.h"
#include "record/python/functions.h"
#include "utils/log.h"

void planner_report_patches(const struct planner *planner)
{
	uint64_t asked = 0, patched = 0;
	unsigned file_count = 0;
	bool was_chosen = false;
	g_autofree char *first = NULL;
	for (guint i = 0; i < planner->entries->len; i++) {
		const struct hooking *hooking = ((struct entry *)planner->entries->pdata[i])->hooking;
		if (!hooking || !hooking->asked)
			continue;
		asked += hooking->asked;
		patched += hooking->patched;
		was_chosen |= hooking->was_patched_by_choice;
		if (!file_count++)
			first = g_path_get_basename(hooking->module->facts->path);
	}
	if (!was_chosen && patched == asked && !(planner->policy.job->pid && asked))
		return;
	g_autofree char *others =
		file_count > 1 ? g_strdup_printf(" and %u more", file_count - 1) : g_strdup("");
	log_note("%spatched %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " functions in %s%s%s",
		 planner->policy.patches_executables ? "found no instrumentation, so " : "", patched, asked,
		 first, others,
		 patched == asked ? ""
		 : planner->policy.job->is_temporary
			 ? "; record it, and `uftrace info --patches` lists the rest"
			 : "; `uftrace info --patches` lists the rest");
}

static void report_unmatched_filters(struct planner *planner)
{
	struct rules *rules = planner->policy.rules;
	for (guint m = 0; rules_have_unmatched(rules) && m < planner->modules->len; m++) {
		const struct module *module = planner->modules->pdata[m];
		for (size_t i = 0; i < module->function_count; i++) {
			g_autofree char *name = NULL;
			struct function_facts facts = hooking_facts(&planner->policy, module, i, &name);
			if (module->functions[i].routine || facts.is_plt)
				rules_offer(rules, &facts);
		}
	}
	rules_report_unmatched(rules);
}

void planner_report_unmatched(struct planner *planner)
{
	choices_report_unmatched(planner->policy.choices, planner->modules);
	if (planner->python)
		python_functions_offer(planner->python);
	report_unmatched_filters(planner);
	if (planner->policy.details)
		details_report_unmatched(planner->policy.details);
	event_choice_report_unmatched(planner->policy.events.choice);
}
