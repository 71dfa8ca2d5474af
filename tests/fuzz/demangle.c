#include <glib.h>
#include <stdint.h>

#include "symbols/demangle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *name = g_strndup(size ? (const char *)data : "", size);
	g_free(demangle(name, DEMANGLE_SIMPLE));
	g_free(demangle(name, DEMANGLE_FULL));
	return 0;
}
