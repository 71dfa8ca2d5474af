#include "symbols/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>

char *demangle(const char *name, enum demangle_mode mode)
{
	int options = mode == DEMANGLE_FULL ? DMGL_PARAMS | DMGL_ANSI : 0;
	char *text = mode == DEMANGLE_NONE ? NULL : cplus_demangle(name, options | DMGL_AUTO);
	return text ? text : g_strdup(name);
}
