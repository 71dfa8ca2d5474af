#include "record/system/readings.h"

#include <errno.h>
#include <string.h>

#include "abi/filter.h"
#include "record/system/perf.h"
#include "utils/log.h"

struct readings {
	GHashTable *at_entry[READING_KIND_COUNT]; // by call: struct ring_reading
};

void readings_check(uint32_t rule_flags)
{
	uint32_t reads = rule_flags & RULES_THAT_READ;
	if (reads >= RULE_FIRST_READ << READING_PMU_CYCLE && !perf_has_hardware_counters())
		log_note("read=pmu-* will record nothing: %s",
			 errno == EACCES || errno == EPERM
				 ? "no permission to use the processor's counters; lower the sysctl "
				   "kernel.perf_event_paranoid to 2"
				 : "this machine offers no performance counters (PMU), as is common in "
				   "virtual ones");
}

void readings_destroy(struct readings *readings)
{
	for (int kind = 0; readings && kind < READING_KIND_COUNT; kind++)
		g_clear_pointer(&readings->at_entry[kind], g_hash_table_unref);
	g_free(readings);
}

size_t readings_add(struct readings **readings, const void *payload, struct reading_event *event)
{
	static const uint32_t ids[][2] = {
#define X(name, text, at_entry, at_exit) [name] = { at_entry, at_exit },
		READINGS(X)
#undef X
	};
	struct ring_reading now;
	memcpy(&now, payload, sizeof(now));
	if (now.kind >= READING_KIND_COUNT)
		return 0;
	*readings = *readings ? *readings : g_new0(struct readings, 1);
	GHashTable **calls = &(*readings)->at_entry[now.kind];
	*calls = *calls ? *calls : g_hash_table_new_full(NULL, NULL, NULL, g_free);

	// A forked child ends calls whose entries another task saw.
	const struct ring_reading *then = now.is_exit ? g_hash_table_lookup(*calls, (void *)now.call) : NULL;
	if (now.is_exit && !then)
		return 0;
	event->id = ids[now.kind][then != NULL];
	for (size_t i = 0; i < G_N_ELEMENTS(now.values); i++)
		event->values[i] = now.values[i] - (then ? then->values[i] : 0);
	if (then)
		g_hash_table_remove(*calls, (void *)now.call);
	else
		g_hash_table_insert(*calls, (void *)now.call, g_memdup2(&now, sizeof(now)));
	return sizeof(*event) - (now.kind == READING_STATM ? 0 : sizeof(uint64_t));
}
