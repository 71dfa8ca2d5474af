#include "record/system/kernel/tracepoints.h"

#include "utils/suggest.h"

// The kernel takes tens of milliseconds to let go of each.
#define MAX_TRACEPOINTS 512

struct tracepoint {
	const struct tep_event *format;
	GArray *fields; // struct event_field: one for each of the format's
	uint32_t notice;
};

struct tracepoints {
	GHashTable *by_id;
	GByteArray *payload;
};

static void tracepoint_destroy(gpointer pointer)
{
	struct tracepoint *tracepoint = pointer;
	g_array_unref(tracepoint->fields);
	g_free(tracepoint);
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
	if (!tracepoints)
		return;
	g_hash_table_unref(tracepoints->by_id);
	g_byte_array_unref(tracepoints->payload);
	g_free(tracepoints);
}

static void choose(struct tracepoints *tracepoints, struct tep_handle *parser, const char *full_name)
{
	g_auto(GStrv) parts = g_strsplit(full_name, ":", 2);
	const struct tep_event *format = parts[1] ? tracefs_format(parser, parts[0], parts[1]) : NULL;
	if (!format)
		return;
	struct tracepoint *tracepoint = g_new(struct tracepoint, 1);
	*tracepoint = (struct tracepoint){ format, ftrace_describe_fields(format), 0 };
	g_hash_table_insert(tracepoints->by_id, GINT_TO_POINTER(format->id), tracepoint);
}

char **tracepoints_list(void)
{
	g_autofree char *text = tracefs_read(NULL, "available_events");
	return g_strsplit(text ? text : "", "\n", -1);
}

static struct error *choose_matches(struct tracepoints *tracepoints, struct tep_handle *parser, char **names,
				    const struct pattern *pattern)
{
	scoped(suggest) suggest = suggest_create(pattern_text(pattern));
	bool has_matched = false;
	for (char **name = names; *name; name++) {
		if (!pattern_matches(pattern, *name)) {
			suggest_offer(suggest, *name);
			continue;
		}
		has_matched = true;
		choose(tracepoints, parser, *name);
		if (g_hash_table_size(tracepoints->by_id) > MAX_TRACEPOINTS)
			return error_create(
				"more than %d tracepoints match; name a group, as in 'sched:.*@kernel'",
				MAX_TRACEPOINTS);
	}
	return has_matched ? NULL
			   : error_create("the kernel has no tracepoint '%s'%s", pattern_text(pattern),
					  suggest_text(suggest));
}

struct error *tracepoints_create(struct tep_handle *parser, const GPtrArray *patterns,
				 enum pattern_syntax syntax, struct tracepoints **ret)
{
	scoped(tracepoints) tracepoints = g_new(struct tracepoints, 1);
	*tracepoints = (struct tracepoints){ g_hash_table_new_full(NULL, NULL, NULL, tracepoint_destroy),
					     g_byte_array_new() };
	g_auto(GStrv) names = tracepoints_list();
	for (guint i = 0; i < patterns->len; i++) {
		scoped(pattern) pattern = pattern_create(patterns->pdata[i], syntax);
		struct error *err = choose_matches(tracepoints, parser, names, pattern);
		if (err)
			return err;
	}
	*ret = g_steal_pointer(&tracepoints);
	return NULL;
}

static void describe(gpointer id, gpointer pointer, gpointer registry)
{
	(void)id;
	struct tracepoint *tracepoint = pointer;
	const struct event_type type = { tracepoint->format->system, tracepoint->format->name, "",
					 (const void *)tracepoint->fields->data, tracepoint->fields->len };
	tracepoint->notice = event_registry_add(registry, &type);
}

void tracepoints_describe(struct tracepoints *tracepoints, struct event_registry *registry)
{
	g_hash_table_foreach(tracepoints->by_id, describe, registry);
}

bool tracepoints_follow(struct tracepoints *tracepoints, struct perf *perf, pid_t tid)
{
	GHashTableIter ids;
	g_hash_table_iter_init(&ids, tracepoints->by_id);
	for (gpointer id; g_hash_table_iter_next(&ids, &id, NULL);)
		if (!perf_follow_tracepoint(perf, tid, GPOINTER_TO_INT(id), false))
			return false;
	return true;
}

void tracepoints_add(struct tracepoints *tracepoints, struct timeline *timeline, struct moment moment,
		     struct perf_sample sample)
{
	const struct tracepoint *tracepoint =
		g_hash_table_lookup(tracepoints->by_id, GINT_TO_POINTER(sample.id));
	if (!tracepoint)
		return;
	GByteArray *payload = g_byte_array_set_size(tracepoints->payload, 0);
	ftrace_append_fields(tracepoint->format, (const void *)tracepoint->fields->data, sample.data,
			     sample.size, payload);
	timeline_notice(timeline, moment, tracepoint->notice, payload->data, MIN(payload->len, UINT16_MAX));
}
