// report --events
#include "cmds/report/tally.h"
#include "trace/notice.h"
#include "trace/walk.h"
#include "utils/log.h"

enum {
	COLUMN_COUNT,
	COLUMN_NAME,
	COLUMN_FORMAT
};

static const struct tally_column columns[] = {
	[COLUMN_COUNT] = { "count", "Count", TALLY_COUNT },
	[COLUMN_NAME] = { "name", "Event", TALLY_TEXT },
	[COLUMN_FORMAT] = { "format", "Format", TALLY_TEXT },
	{ 0 },
};

static struct tally_row *row_named(struct tally *tally, const char *name, const char *format)
{
	struct tally_row *row = tally_row(tally, g_strconcat(name, "\n", format, NULL));
	row->texts[COLUMN_NAME] = name;
	row->texts[COLUMN_FORMAT] = format;
	return row;
}

static struct error *count_events(struct tally *tally, struct trace *trace,
				  const struct filter_options *filter, enum side side)
{
	scoped(walk) walk = NULL;
	struct error *err =
		walk_create(trace, filter, WALK_ANY_TASK_ORDER | WALK_NO_VALUES | WALK_PROGRESS, &walk);
	if (err)
		return err;
	g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
	for (struct event event; walk_next(walk, &event);) {
		if (event.kind != EVENT_NOTICE)
			continue;
		uint32_t id = event.details->notice;
		struct tally_row *row = g_hash_table_lookup(rows, GUINT_TO_POINTER(id));
		if (!row) {
			const struct event_type *type = notice_type(trace, id);
			row = row_named(tally, notice_name(trace, id), type ? type->format : "");
			g_hash_table_insert(rows, GUINT_TO_POINTER(id), row);
		}
		row->numbers[side][COLUMN_COUNT]++;
	}
	return NULL;
}

struct error *report_events(const struct options *options)
{
	scoped(recordings) recordings = NULL;
	scoped_tally tally = { .list_key = "events",
			       .columns = columns,
			       .default_keys = (const char *const[]){ "count", "name", "format", NULL } };
	tally_start(&tally);
	struct error *err = recordings_open(options, &recordings);
	for (size_t side = 0; !err && side < recordings->count; side++)
		err = count_events(&tally, recordings->traces[side], &options->filter, side);
	if (!err && !tally.rows->len)
		log_note("there are no events; `record -E PROVIDER:NAME` records markers and probes");
	return err ? err : tally_print(&tally, options, recordings);
}
