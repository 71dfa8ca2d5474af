#include "cmds/top/display.h"
#include "cmds/tui/screen.h"

// The recorder empties a quiet thread's buffer ten times a second.
#define MIN_INTERVAL (100 * NS_PER_MS)
#define PRINTED_ROWS 20

static uint64_t now(void)
{
	return g_get_monotonic_time() * NS_PER_US;
}

// Shows each interval on the display, or without one prints it.
static void watch(const struct options *options, struct feed *feed, struct top_table *table,
		  struct display *display, struct output *out)
{
	bool goes_on = true;
	for (uint64_t start = now(); goes_on;) {
		goes_on = feed_read(feed);
		uint64_t duration = now() - start;
		bool is_due = duration >= options->view.interval;
		if (is_due || !goes_on) {
			top_table_add(table, (struct period){ feed_take(feed), duration });
			start += duration;
		}
		if (display)
			display_update(display, is_due);
		else if (is_due)
			top_table_print(table, feed_trace(feed), &table->latest, PRINTED_ROWS, out);
		if (output_failed(out) && goes_on && !feed_is_stopping(feed))
			feed_stop(feed);
	}
}

struct error *command_top(struct options *options)
{
	if (options->view.interval < MIN_INTERVAL)
		return error_create("--interval: the least is 100ms");
	bool is_on_screen = screen_is_available();
	__attribute__((cleanup(top_table_clear))) struct top_table table;
	scoped(output) out = NULL;
	scoped(feed) feed = NULL;
	scoped(display) display = NULL;
	struct error *err = top_table_init(&table, options);
	if (err || (err = output_open(&(struct output_config){ 0 }, &out)) ||
	    (err = feed_start(options, is_on_screen, &feed)) ||
	    (is_on_screen && (err = display_create(options, feed, &table, &display))))
		return err;
	watch(options, feed, &table, display, out);
	g_clear_pointer(&display, display_destroy);

	int status = feed_finish(feed);
	top_table_print(&table, feed_trace(feed), &table.whole, PRINTED_ROWS, out);
	err = output_finish(out);
	return err ? err : error_from_status(status);
}
