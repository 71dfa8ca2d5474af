#undef TRACEPOINT_PROVIDER
#define TRACEPOINT_PROVIDER bench
#undef TRACEPOINT_INCLUDE
#define TRACEPOINT_INCLUDE "bench/programs/events_provider.h"

#if !defined(EVENTS_PROVIDER_H) || defined(TRACEPOINT_HEADER_MULTI_READ)
#define EVENTS_PROVIDER_H

#include <lttng/tracepoint.h>

TRACEPOINT_EVENT(bench, tracepoint, TP_ARGS(long, a, int, b),
		 TP_FIELDS(ctf_integer(long, a, a) ctf_integer(int, b, b)))

#endif

#include <lttng/tracepoint-event.h>
