// Two libraries are loaded and unloaded in turn, so their functions share one address.
// expect-calls: plugin_red=9 plugin_tan=15
// plugin: yes
// plugin-variants: 2
#include <dlfcn.h>
#include <stdio.h>

#include "traced.h"

#if PLUGIN == 1
TRACED int plugin_red(int x)
{
	return x + 3;
}
#elif PLUGIN == 2
TRACED int plugin_tan(int x)
{
	return x + 5;
}
#else
static int use(const char *path, const char *name, int calls)
{
	void *library = dlopen(path, RTLD_NOW);
	if (!library)
		return -1;
	int (*function)(int) = dlsym(library, name);
	int value = 0;
	while (calls--)
		value = function(value);
	dlclose(library);
	return value;
}

int main(void)
{
	for (int round = 0; round < 3; round++) {
		printf("red %d\n", use("./libplugin1.so", "plugin_red", 3));
		printf("tan %d\n", use("./libplugin2.so", "plugin_tan", 5));
	}
	return 0;
}
#endif
