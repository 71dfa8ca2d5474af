// dlopen finds a library through the calling object's $ORIGIN runpath.
// expect-calls: plugin_double=5
// flags: -Wl,--enable-new-dtags,-rpath,$ORIGIN
// plugin: yes
#include <dlfcn.h>
#include <stdio.h>

#include "traced.h"

#ifdef PLUGIN
TRACED int plugin_double(int x)
{
	return 2 * x;
}
#else
int main(void)
{
	void *library = dlopen("libplugin1.so", RTLD_NOW);
	if (!library) {
		puts(dlerror());
		return 1;
	}
	int (*twice)(int) = dlsym(library, "plugin_double");
	for (int i = 0; i < 5; i++)
		printf("%d\n", twice(i));
	return 0;
}
#endif
