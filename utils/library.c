#include "utils/library.h"

#include <dlfcn.h>

struct error *library_bind(const char *library, const char *package, const char *const *names, void *table)
{
	// A language's extension modules look for its symbols among the global ones.
	void *handle = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
	if (!handle)
		return error_create("%s; install %s", dlerror(), package);
	for (void **address = table; *names; names++) {
		if (!(*address++ = dlsym(handle, *names)))
			return error_create("%s; install %s", dlerror(), package);
	}
	return NULL;
}
