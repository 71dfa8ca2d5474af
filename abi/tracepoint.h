// The text of a REQUEST_TRACEPOINT: libmcount describes an LTTng-UST tracepoint that the program has just
// registered. Result: 1 if it is to be recorded.
#pragma once

#include <stdbool.h>

#include "abi/probe.h"

// The layout of providers that libmcount knows: that of LTTng-UST 2.13.
#define TRACEPOINT_PROVIDER_MAJOR 3
#define TRACEPOINT_LIBRARY_FAMILY "liblttng-ust"
#define TRACEPOINT_LIBRARY TRACEPOINT_LIBRARY_FAMILY ".so."
#define TRACEPOINT_LIBRARY_VERSION "1"

enum tracepoint_shape {
	TRACEPOINT_UNKNOWN,
	TRACEPOINT_NUMBER,
	TRACEPOINT_NUMBERS,
	TRACEPOINT_TEXT,
};

struct tracepoint_field {
	uint8_t shape;
	uint8_t size;
	uint8_t base; // 0 for floating point
	bool is_signed;
	bool is_reversed;
};

struct tracepoint_query {
	uint32_t major;       // of the provider. If it is unknown, nothing else is filled in
	uint32_t field_count; // may be more than there is room for
	struct tracepoint_field fields[PROBE_MAX_FIELDS];
	char names[3072]; // the provider's, the tracepoint's and each field's

	// The answer. Of a step, only its use, size and end matter.
	uint64_t add_probe, remove_probe; // the addresses of LTTng's own functions
	uint32_t event;
	uint32_t step_count;
	struct probe_field steps[PROBE_MAX_FIELDS];
};

// void uftrace_update_provider(const struct provider_update *), for a thread that may call into libc. It asks
// anew about the tracepoints of a provider that is loaded already.
#define PROVIDER_UPDATE_FUNCTION "uftrace_update_provider"

struct provider_update {
	uint64_t provider; // 0 to disconnect the tracepoints of all
	uint64_t dlopen, dlclose;
	uint64_t bias;   // of its file
	char path[4096]; // empty for the executable
};
