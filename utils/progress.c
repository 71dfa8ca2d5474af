#include "utils/progress.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define FIRST_DELAY_US 500000
#define INTERVAL_US 100000
#define ERASE_LINE "\r\033[K"

static GMutex lock;
static bool disabled;
static bool shown;
static int64_t next_time;

void progress_update(const char *activity, uint64_t done, uint64_t total)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
	if (disabled || !total)
		return;
	int64_t now = g_get_monotonic_time();
	if (!next_time) {
		disabled = !isatty(STDERR_FILENO) || !g_strcmp0(g_getenv("TERM"), "dumb");
		next_time = now + FIRST_DELAY_US;
	}
	if (now < next_time)
		return;
	next_time = now + INTERVAL_US;
	shown = true;
	fprintf(stderr, ERASE_LINE "uftrace: %s: %.0f%%", activity, 100.0 * MIN(done, total) / total);
}

void progress_clear(void)
{
	g_mutex_lock(&lock);
	if (shown)
		fputs(ERASE_LINE, stderr);
	shown = false;
	g_mutex_unlock(&lock);
}

void progress_disable(void)
{
	g_mutex_lock(&lock);
	disabled = true;
	g_mutex_unlock(&lock);
	progress_clear();
}
