#include <uftrace/marker.h>

int plugin(int round);

int plugin(int round)
{
	uftrace_mark(plugin, call, "round %d", round);
	if (round) // plugin
		return 1;
	return 0;
}
