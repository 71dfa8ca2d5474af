// Starts libmcount, before any constructor of the program or its libraries, libc's included.
#include "libmcount/start.h"

#include <elf.h>

#include "libmcount/clock.h"
#include "libmcount/control.h"
#include "libmcount/memory.h"
#include "libmcount/modules.h"
#include "libmcount/python/python.h"
#include "libmcount/sandbox.h"
#include "libmcount/thread.h"
#include "libmcount/wrappers.h"

static char session_entry[sizeof(SESSION_VARIABLE) + 10];

const char *library_path(void)
{
	return recorder.session->settings.library_path;
}

const char *session_variable(void)
{
	return session_entry;
}

// Takes the recorder's two entries off the end of the environment. They become an auxiliary-vector entry
// to be ignored, because some runtimes look for that vector right after the environment.
static void hide_variables(char **entries)
{
	memset(entries[0], 0, text_length(entries[0]));
	memset(entries[1], 0, text_length(entries[1]));
	entries[0] = NULL;
	entries[1] = (char *)AT_IGNORE;
}

static int parse_number(const char *text)
{
	unsigned number = 0;
	while (*text >= '0' && *text <= '9')
		number = number * 10 + (*text++ - '0');
	return (int)number;
}

static uintptr_t auxiliary_value(const uintptr_t *vector, uintptr_t type)
{
	while (vector[0] != AT_NULL && vector[0] != type)
		vector += 2;
	return vector[1];
}

// A process that we attach to has had no such variable, but the programs that it runs need one.
static void set_session_variable(uint32_t segment_id)
{
	char *digit = session_entry + sizeof(session_entry) - 1;
	memcpy(session_entry, SESSION_VARIABLE, sizeof(SESSION_VARIABLE) - 1);
	for (; digit-- > session_entry + sizeof(SESSION_VARIABLE) - 1; segment_id /= 10)
		*digit = (char)('0' + segment_id % 10);
}

bool join_recording(int segment_id, uintptr_t main_stack_top, uintptr_t vdso)
{
	if (!memory_start() || !recorder_connect(segment_id))
		return false;
	set_session_variable(segment_id);
	clock_start(vdso);
	threads_start(main_stack_top);
	control_start();
	scoped_request request = request_begin(REQUEST_SESSION, 0);
	if (!request || !request_send(request))
		return false;
	recorder.session_id = request->result;
	return true;
}

__attribute__((constructor)) static void start(int argc, char **argv, char **environment)
{
	(void)argc;
	size_t count = 0;
	while (environment && environment[count])
		count++;
	const char *id = count < 2 ? NULL : text_after(environment[count - 2], SESSION_VARIABLE);
	if (!id)
		return;

	BLOCK_SIGNALS_IN_SCOPE();
	int segment_id = parse_number(id);
	hide_variables(environment + count - 2);
	uintptr_t vdso = auxiliary_value((const uintptr_t *)(environment + count + 1), AT_SYSINFO_EHDR);
	if (!join_recording(segment_id, (uintptr_t)argv, vdso))
		return;
	modules_update(UPDATE_PATCH_NEW);
	python_start();
}

long wrap_loader_event(long a, long b, long c, long d, long e, original_function original)
{
	if (recorder.session && !sandbox_forbids_tracing() && modules_are_settled())
		modules_update(UPDATE_PATCH_NEW);
	return original(a, b, c, d, e);
}

// These stand in for gprof's runtime, so that there is no profiling timer and no gmon.out.
EXPORTED void __monstartup(void);
EXPORTED void monstartup(void) __attribute__((alias("__monstartup")));
EXPORTED void _mcleanup(void) __attribute__((alias("__monstartup")));
EXPORTED void moncontrol(void) __attribute__((alias("__monstartup")));

void __monstartup(void)
{
}
