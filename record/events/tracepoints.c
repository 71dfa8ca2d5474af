#include "record/events/tracepoints.h"

#include "record/events/recipe.h"
#include "utils/log.h"

// Unlike their public forms, these do not wait for other threads, which a forked child no longer has.
#define ADD_PROBE "lttng_ust_tp_probe_register_queue_release"
#define REMOVE_PROBE "lttng_ust_tp_probe_unregister_queue_release"

static uint64_t find_function(const struct planner *planner, GHashTable *bases, const char *name)
{
	GHashTableIter modules;
	g_hash_table_iter_init(&modules, bases);
	for (gpointer id, base; g_hash_table_iter_next(&modules, &id, &base);) {
		const struct module *module = planner_module(planner, GPOINTER_TO_UINT(id));
		struct elf_range range = elf_file_find_export(module->file, name, NULL);
		if (range.size)
			return GPOINTER_TO_SIZE(base) + range.address - module->facts->low;
	}
	return 0;
}

static bool answer(const struct planner *planner, GHashTable *bases, struct tracepoint_query *query)
{
	const struct event_policy *policy = planner_events(planner);
	const char *names[2 + PROBE_MAX_FIELDS], *next = query->names,
						 *last = query->names + sizeof(query->names) - 1;
	query->names[sizeof(query->names) - 1] = '\0';
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++, next = MIN(next + strlen(next) + 1, last))
		names[i] = next;
	if (!event_choice_matches(policy->choice, names[0], names[1], NULL))
		return false;

	query->add_probe = find_function(planner, bases, ADD_PROBE);
	query->remove_probe = find_function(planner, bases, REMOVE_PROBE);
	if (!query->add_probe || !query->remove_probe) {
		log_note("%s:%s is not recorded: this LTTng-UST lacks the functions of version 2.13",
			 names[0], names[1]);
		return false;
	}
	scoped_recipe recipe = { 0 };
	recipe_from_tracepoint(&recipe, query, names + 2);
	if (recipe.problem)
		log_note("%s:%s lacks values: %s", names[0], names[1], recipe.problem);
	struct event_type type = { names[0], names[1], "", recipe.fields, recipe.field_count };
	query->event = event_registry_add(policy->registry, &type);
	query->step_count = recipe.steps->field_count;
	memcpy(query->steps, recipe.steps->fields, query->step_count * sizeof(*query->steps));
	return true;
}

bool tracepoint_answer(const struct planner *planner, GHashTable *bases, struct request *request)
{
	struct tracepoint_query query;
	memcpy(&query, request->text, sizeof(query));
	if (query.major != TRACEPOINT_PROVIDER_MAJOR) {
		if (!event_choice_is_empty(planner_events(planner)->choice))
			log_note("an LTTng-UST provider is not recorded: it has ABI version %u, and only %u "
				 "(LTTng-UST 2.13) is known",
				 query.major, TRACEPOINT_PROVIDER_MAJOR);
		return false;
	}
	bool is_wanted = answer(planner, bases, &query);
	memcpy(request->text, &query, sizeof(query));
	return is_wanted;
}
