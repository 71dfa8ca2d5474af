/* A program's own functions on its markers. Link with libuftrace-probes: `pkg-config --libs uftrace-probes`.
 * Any thread may call these, but no signal handler. They give 0, or a negative errno. */
#ifndef UFTRACE_PROBE_H
#define UFTRACE_PROBE_H

#include <stdarg.h>

#ifdef __cplusplus
extern "C" {
#endif

struct uftrace_marker {
	const char *provider;
	const char *name;
	const char *format;
	const char *file;
	unsigned line;
};

/* Runs on the thread that hit the marker. It may throw, but must not leave by longjmp. */
typedef void uftrace_probe(const struct uftrace_marker *marker, void *data, va_list arguments);

/* Switches on every marker with this name, also in libraries that are loaded later. A marker's probes run
 * in the order in which they were attached. Unless `format` is NULL, markers with another are left out.
 * -EINVAL: there are markers with this name, and none has that format. -EEXIST: attached already. */
int uftrace_probe_attach(const char *provider, const char *name, const char *format, uftrace_probe *probe,
			 void *data);

/* Waits until no thread is in the probe, so `data` may then be freed.
 * -ENOENT: not attached. -EDEADLK: called from within a probe. */
int uftrace_probe_detach(const char *provider, const char *name, uftrace_probe *probe, void *data);

/* Visits each loaded marker once, until `visit` gives something other than 0, which is then the result.
 * The markers stay valid for ever. */
int uftrace_markers_visit(int (*visit)(const struct uftrace_marker *marker, void *data), void *data);

/* Each file with markers calls this when it is loaded. */
void uftrace_markers_loaded_(void);

#ifdef __cplusplus
}
#endif

#endif
