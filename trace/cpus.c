#include "trace/cpus.h"

#include "trace/native/system.h"
#include "trace/notice.h"

static void add_cpu_stay(struct task *task, const struct side_event *event, void *context)
{
	(void)context;
	GArray *stays = task->cpu_stays;
	// A birth is reported from the parent's processor.
	if (event->notice == NOTICE_TASK_NEW ||
	    (stays && event->cpu == g_array_index(stays, struct cpu_stay, stays->len - 1).cpu))
		return;
	if (!stays)
		task->cpu_stays = g_array_new(false, false, sizeof(struct cpu_stay));
	g_array_append_vals(task->cpu_stays, &(struct cpu_stay){ event->time, event->cpu }, 1);
}

bool trace_load_cpus(struct trace *trace)
{
	for (uint32_t id = 0; id < trace->tasks->len; id++) {
		struct task *task = task_of(trace, id);
		g_clear_pointer(&task->cpu_stays, g_array_unref);
		for (uint32_t i = 0; task->side_events && i < task->side_events->len; i++)
			add_cpu_stay(task, &g_array_index(task->side_events, struct side_event, i), NULL);
	}
	system_events_visit(trace, add_cpu_stay, NULL);
	for (uint32_t id = 0; id < trace->tasks->len; id++) {
		if (task_of(trace, id)->cpu_stays)
			return true;
	}
	return false;
}

void cpu_list_add_stays(struct cpu_list *cpus, const struct trace_task *task, uint64_t start, uint64_t end)
{
	const GArray *all = ((const struct task *)task)->cpu_stays;
	if (!all)
		return;
	const struct cpu_stay *stay = (const struct cpu_stay *)all->data, *last = stay + all->len - 1;
	for (size_t count = all->len; count > 1; count -= count / 2)
		stay += stay[count / 2].since <= start ? count / 2 : 0;
	do {
		if (stay->cpu < MAX_CPUS)
			cpus->words[stay->cpu / 64] |= 1ULL << stay->cpu % 64;
	} while (stay != last && (++stay)->since <= end);
}

void cpu_list_merge(struct cpu_list *cpus, const struct cpu_list *other)
{
	for (size_t i = 0; i < G_N_ELEMENTS(cpus->words); i++)
		cpus->words[i] |= other->words[i];
}

uint32_t cpu_list_count(const struct cpu_list *cpus)
{
	uint32_t count = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(cpus->words); i++)
		count += __builtin_popcountll(cpus->words[i]);
	return count;
}

char *cpu_list_mask_text(const struct cpu_list *cpus)
{
	GString *text = g_string_new(NULL);
	for (size_t i = MAX_CPUS / 32; i--;) {
		uint32_t bits = cpus->words[i / 2] >> (i % 2 * 32);
		if (bits || text->len || !i)
			g_string_append_printf(text, "%s%08x", text->len ? "," : "", bits);
	}
	return g_string_free(text, FALSE);
}

static bool has_cpu(const struct cpu_list *cpus, uint32_t cpu)
{
	return cpu < MAX_CPUS && cpus->words[cpu / 64] >> cpu % 64 & 1;
}

char *cpu_list_text(const struct cpu_list *cpus)
{
	GString *text = g_string_new(NULL);
	for (uint32_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (has_cpu(cpus, cpu) && !has_cpu(cpus, cpu - 1))
			g_string_append_printf(text, "%s%u", text->len ? "," : "", cpu);
		else if (has_cpu(cpus, cpu) && !has_cpu(cpus, cpu + 1))
			g_string_append_printf(text, "-%u", cpu);
	}
	return g_string_free(text, FALSE);
}
