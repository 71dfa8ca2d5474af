#include "libmcount/clock.h"

#include <time.h>

// The vDSO is built like the kernel, so it leaves the vector registers alone too.
static int (*vdso_clock_gettime)(clockid_t, struct timespec *);

void clock_start(uintptr_t vdso)
{
	uint64_t offset = recorder.session->settings.vdso_clock_offset;
	vdso_clock_gettime = vdso && offset ? (void *)(vdso + offset) : NULL;
}

uint64_t clock_kernel_stamp(void)
{
	const struct session_settings *settings = &recorder.session->settings;

	struct timespec now = { 0 };
	if (vdso_clock_gettime)
		vdso_clock_gettime(settings->clock_id, &now);
	else
		system_call(SYS_clock_gettime, settings->clock_id, &now);
	return event_word(now.tv_sec * 1000000000ULL + now.tv_nsec, 0);
}
