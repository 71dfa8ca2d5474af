#include "cmds/info/facts.h"

#include "cmds/info/listings.h"

static const struct {
	enum info_section section;
	const char *label;
} keys[] = {
#define X(name, key, section, label) [name] = { section, label },
	INFO_KEYS(X)
#undef X
};

const char *info_label(enum info_key key)
{
	return keys[key].label;
}

static void add_fact(GArray *facts, struct fact fact)
{
	if (fact.value)
		g_array_append_val(facts, fact);
}

static void add_section(GArray *facts, const struct info *info, enum info_section section)
{
	for (int key = 0; key < INFO_KEY_COUNT; key++) {
		if (keys[key].section == section)
			add_fact(facts, (struct fact){ keys[key].label, g_strdup(info->values[key]), section,
						       false });
	}
}

static void add_process_fact(GArray *facts, const char *label, const char *value, bool is_gap)
{
	add_fact(facts, (struct fact){ label, g_strdup(value), INFO_PROCESS, is_gap });
}

static void add_task_list(GArray *facts, const struct trace *trace)
{
	g_autoptr(GArray) threads = info_list_threads(trace);
	g_autoptr(GString) list = g_string_new(NULL);
	for (uint32_t i = 0; i < threads->len; i++) {
		const struct listed_thread *thread = &g_array_index(threads, struct listed_thread, i);
		g_string_append_printf(list, "%s%u(%s)", i ? ", " : "", thread->tid, thread->name);
	}
	g_autofree char *count = g_strdup_printf("%u", threads->len);
	add_process_fact(facts, "number of tasks", count, false);
	add_process_fact(facts, "task list", list->str, false);
}

static void fact_clear(void *fact)
{
	g_free(((struct fact *)fact)->value);
}

GArray *info_list_facts(const struct trace *trace)
{
	const struct info *info = trace_info(trace);
	GArray *facts = g_array_new(FALSE, FALSE, sizeof(struct fact));
	g_array_set_clear_func(facts, fact_clear);
	add_section(facts, info, INFO_SYSTEM);
	add_task_list(facts, trace);
	add_section(facts, info, INFO_PROCESS);
	add_process_fact(facts, "snapshot", info->values[INFO_SNAPSHOT], false);
	add_process_fact(facts, "recording", trace_is_running(trace) ? "still running" : NULL, true);

	g_autofree char *refused = info_describe_refused_patches(trace);
	add_process_fact(facts, "not patched", refused, true);
	for (uint32_t i = 0; info->lost && i < info->lost->len; i++)
		add_process_fact(facts, "not recorded", info->lost->pdata[i], true);
	return facts;
}
