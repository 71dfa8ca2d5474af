#include "libmcount/readings.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "libmcount/thread.h"
#include "runtime/pmu.h"

static bool read_statm(uint64_t values[3])
{
	BLOCK_SIGNALS_IN_SCOPE(); // a handler must not see the descriptor
	char text[128] = "";
	long fd = system_call(SYS_openat, AT_FDCWD, "/proc/thread-self/statm", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	long size = system_call(SYS_read, fd, text, sizeof(text) - 1);
	system_call(SYS_close, fd);
	const char *digit = text;
	for (int i = 0; i < 3 && digit < text + size; i++, digit++) {
		uint64_t pages = 0;
		for (; *digit >= '0' && *digit <= '9'; digit++)
			pages = 10 * pages + (*digit - '0');
		values[i] = pages * (PAGE_BYTES >> 10);
	}
	return size > 0;
}

static bool read_page_faults(uint64_t values[3])
{
	struct rusage usage = { 0 };
	bool has_failed = system_call(SYS_getrusage, RUSAGE_SELF, &usage);
	values[0] = usage.ru_majflt;
	values[1] = usage.ru_minflt;
	return !has_failed;
}

static const struct perf_event_mmap_page *open_counter(uint64_t event)
{
	struct perf_event_attr attributes = { .type = PERF_TYPE_HARDWARE,
					      .size = sizeof(attributes),
					      .config = event,
					      .config1 = PMU_USER_ACCESS,
					      .exclude_kernel = true,
					      .exclude_hv = true };
	long fd = system_call(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return NULL;
	long page = system_call(SYS_mmap, NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, fd, 0);
	system_call(SYS_close, fd);
	return system_call_failed(page) ? NULL : (const void *)page;
}

static void open_once(struct pmu_counters *counters, unsigned index, uint64_t event)
{
	BLOCK_SIGNALS_IN_SCOPE();
	if (!(counters->tried & 1U << index))
		counters->pages[index] = open_counter(event);
	counters->tried |= 1U << index;
}

// The record may have been another thread's, or the parent process's.
static struct pmu_counters *own_counters(void)
{
	struct thread *thread = local.thread;
	struct pmu_counters *counters = &thread->pmu;
	if (counters->tid == thread->tid && counters->forks == thread->forks)
		return counters;
	BLOCK_SIGNALS_IN_SCOPE();
	for (int i = 0; counters->forks == thread->forks && i < PMU_EVENT_COUNT; i++)
		if (counters->pages[i])
			system_call(SYS_munmap, counters->pages[i], PAGE_BYTES);
	*counters = (struct pmu_counters){ .tid = thread->tid, .forks = thread->forks };
	return counters;
}

// As <linux/perf_event.h> describes it.
static bool read_counter(const volatile struct perf_event_mmap_page *page, uint64_t *value)
{
	uint32_t sequence;
	do {
		sequence = page->lock;
		if (!page->cap_user_rdpmc)
			return false;
		uint32_t index = page->index, unused_bits = 64 - page->pmc_width;
		*value = page->offset;
		if (index)
			*value += (int64_t)(pmu_read(index - 1) << unused_bits) >> unused_bits;
	} while (page->lock != sequence);
	return true;
}

static bool read_pmu(enum reading_kind kind, uint64_t values[3])
{
	static const uint8_t events[PMU_EVENT_COUNT] = {
		PERF_COUNT_HW_CPU_CYCLES,   PERF_COUNT_HW_INSTRUCTIONS,        PERF_COUNT_HW_CACHE_REFERENCES,
		PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PERF_COUNT_HW_BRANCH_MISSES,
	};
	if (local.thread->vfork_parent)
		return false;
	struct pmu_counters *counters = own_counters();
	for (unsigned i = 0, index = 2 * (kind - READING_PMU_CYCLE); i < 2; i++, index++) {
		if (!(counters->tried & 1U << index))
			open_once(counters, index, events[index]);
		if (!counters->pages[index] || !read_counter(counters->pages[index], &values[i]))
			return false;
	}
	return true;
}

bool reading_take(enum reading_kind kind, uint64_t values[3])
{
	return kind == READING_STATM        ? read_statm(values)
	       : kind == READING_PAGE_FAULT ? read_page_faults(values)
					    : read_pmu(kind, values);
}
