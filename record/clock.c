#include "record/clock.h"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <time.h>

#include "plan/machine.h"

#define CLOCK_SOURCE_FILE "/sys/devices/system/clocksource/clocksource0/current_clocksource"
#define PAIR_TRIES 3

static const struct {
	const char *name;
	clockid_t id;
} clocks[] = {
#define X(name, text, id) [name] = { text, id },
	RECORD_CLOCKS(X)
#undef X
};

clockid_t clock_id_of(enum record_clock choice)
{
	return clocks[choice].id;
}

const char *clock_name(enum record_clock choice)
{
	return clocks[choice].name;
}

// Every process has the same vDSO, so ours tells where the function is in theirs.
static uint64_t find_vdso_clock(void)
{
	void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
	void *function = vdso ? dlsym(vdso, MACHINE_VDSO_CLOCK) : NULL;
	return function ? (uintptr_t)function - getauxval(AT_SYSINFO_EHDR) : 0;
}

void clock_choose(enum record_clock choice, struct session_settings *settings)
{
	g_autofree char *source = NULL;
	bool has_counter = g_file_get_contents(CLOCK_SOURCE_FILE, &source, NULL, NULL) &&
			   g_str_equal(g_strchomp(source), MACHINE_CLOCK_SOURCE);
	settings->clock_id = clocks[choice].id;
	settings->clock_source = choice == RECORD_CLOCK_COARSE ? CLOCK_SOURCE_COARSE
				 : has_counter                 ? CLOCK_SOURCE_COUNTER
							       : CLOCK_SOURCE_KERNEL;
	if (settings->clock_source == CLOCK_SOURCE_KERNEL)
		settings->vdso_clock_offset = find_vdso_clock();
}

uint64_t clock_nanoseconds(clockid_t id)
{
	struct timespec now;
	clock_gettime(id, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint64_t clock_monotonic_ns(void)
{
	return clock_nanoseconds(CLOCK_MONOTONIC);
}

int64_t clock_utc_offset(enum record_clock choice)
{
	return choice == RECORD_CLOCK_REALTIME
		       ? 0
		       : clock_nanoseconds(CLOCK_REALTIME) - clock_nanoseconds(clocks[choice].id);
}

struct clock_pair clock_read(const struct session_settings *settings)
{
	if (settings->clock_source != CLOCK_SOURCE_COUNTER) {
		uint64_t now = clock_nanoseconds(settings->clock_id);
		return (struct clock_pair){ now, now };
	}
	// The quickest try is the one that nothing interrupted.
	struct clock_pair best = { 0 };
	uint64_t best_span = UINT64_MAX;
	for (int i = 0; i < PAIR_TRIES; i++) {
		uint64_t before = machine_counter(), now = clock_nanoseconds(settings->clock_id);
		uint64_t span = machine_counter() - before;
		if (span < best_span) {
			best = (struct clock_pair){ before + span / 2, now };
			best_span = span;
		}
	}
	return best;
}

struct clock_line clock_line_between(struct clock_pair from, struct clock_pair to)
{
	int64_t ticks = to.ticks - from.ticks, nanoseconds = to.nanoseconds - from.nanoseconds;
	int64_t slope = ticks > 0 && nanoseconds > 0 ? (int64_t)(((__int128)nanoseconds << 32) / ticks) : 0;
	return (struct clock_line){ from, to, slope };
}

struct ticker {
	struct session *session;
	GThread *thread;
	gint is_running;
};

static gpointer tick(gpointer argument)
{
	struct ticker *ticker = argument;
	prctl(PR_SET_TIMERSLACK, 1UL);
	while (g_atomic_int_get(&ticker->is_running)) {
		__atomic_store_n(&ticker->session->coarse_time, clock_monotonic_ns(), __ATOMIC_RELAXED);
		nanosleep(&(struct timespec){ .tv_nsec = COARSE_RESOLUTION_NS }, NULL);
	}
	return NULL;
}

struct error *ticker_create(struct session *session, struct ticker **ret)
{
	struct ticker *ticker = *ret = g_new(struct ticker, 1);
	*ticker = (struct ticker){ .session = session, .is_running = true };
	session->coarse_time = clock_monotonic_ns();
	ticker->thread = g_thread_try_new("ticker", tick, ticker, NULL);
	return ticker->thread ? NULL
			      : error_create("--clock=coarse cannot start its thread; see ulimit -u and -v");
}

void ticker_destroy(struct ticker *ticker)
{
	if (!ticker)
		return;
	g_atomic_int_set(&ticker->is_running, false);
	g_clear_pointer(&ticker->thread, g_thread_join);
	g_free(ticker);
}
