#include "record/system/samples.h"

#include <errno.h>
#include <string.h>

#include "record/system/perf.h"
#include "symbols/symbol_table.h"
#include "utils/log.h"
#include "utils/suggest.h"

#define VARIABLE_PREFIX "var:"

struct readings {
	GHashTable *at_entry[READING_KIND_COUNT]; // by call: struct ring_reading
};

// NULL if the item is not for a variable.
static const char *variable_of(const char *item)
{
	size_t length = strlen(VARIABLE_PREFIX);
	return g_ascii_strncasecmp(item, VARIABLE_PREFIX, length)
		       ? NULL
		       : item + length + strspn(item + length, " ");
}

static bool is_named(const char *symbol, const char *name)
{
	g_autofree char *shown = demangle(symbol, DEMANGLE_SIMPLE);
	return g_str_equal(symbol, name) || g_str_equal(shown, name);
}

static bool can_watch(uint32_t size)
{
	return size && size <= sizeof(uint64_t);
}

bool samples_watch_variable(const struct job *job, const char *symbol, uint32_t size)
{
	const GPtrArray *items = job->system->watches;
	for (guint i = 0; items && can_watch(size) && i < items->len; i++)
		if (variable_of(items->pdata[i]) && is_named(symbol, variable_of(items->pdata[i])))
			return true;
	return false;
}

// Several files may each have a static variable of that name.
static struct error *count_variables(const struct symbol_table *table, const char *name, unsigned *count)
{
	scoped(suggest) suggest = suggest_create(name);
	size_t symbol_count;
	unsigned before = *count;
	const struct symbol *symbols = symbol_table_symbols(table, &symbol_count);
	for (const struct symbol *symbol = symbols; symbol < symbols + symbol_count; symbol++) {
		if (symbol_is_function(symbol))
			continue;
		if (!is_named(symbol->name, name))
			suggest_offer(suggest, symbol->name);
		else if (!can_watch(symbol->size))
			return error_create("it has %u bytes, and at most 8 can be watched", symbol->size);
		else if (++*count > MAX_WATCHED_VARIABLES)
			return error_create("at most %d variables can be watched", MAX_WATCHED_VARIABLES);
	}
	return *count > before
		       ? NULL
		       : error_create("the executable has no such global variable%s", suggest_text(suggest));
}

static struct error *check_watches(const struct job *job, struct elf_file *program, uint8_t *watches)
{
	scoped(eh_frame) frames = eh_frame_create(program);
	scoped(symbol_table) table = symbol_table_create(program, frames, job->with_syms);
	unsigned count = 0;
	for (guint i = 0; i < job->system->watches->len; i++) {
		const char *item = job->system->watches->pdata[i], *name = variable_of(item);
		struct error *err = name                              ? count_variables(table, name, &count)
				    : g_ascii_strcasecmp(item, "cpu") ? error_create("write cpu or var:NAME")
								      : NULL;
		if (err)
			return error_wrap(err, "-W %s", item);
		*watches |= name ? WATCH_VARIABLES : WATCH_CPU;
	}
	return NULL;
}

struct error *samples_check(const struct job *job, const struct rules *rules, struct elf_file *program,
			    uint8_t *watches)
{
	uint32_t reads = rules_possible_flags(rules) & RULES_THAT_READ;
	if (reads >= RULE_FIRST_READ << READING_PMU_CYCLE && !perf_has_hardware_counters())
		log_note("read=pmu-* will record nothing: %s",
			 errno == EACCES || errno == EPERM
				 ? "no permission to use the processor's counters; lower the sysctl "
				   "kernel.perf_event_paranoid to 2"
				 : "this machine offers no performance counters (PMU), as is common in "
				   "virtual ones");
	return job->system->watches ? check_watches(job, program, watches) : NULL;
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
