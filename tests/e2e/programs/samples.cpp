#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace shop {
short stock = 1;
}
long level;
char too_big[9];

// Maps and touches 1000 pages of 4 KB at each depth.
extern "C" int touch(int depth)
{
	const size_t size = 4096000;
	char *memory = (char *)mmap(nullptr, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < size; i += 4096)
		memory[i] = 1;
	if (!depth)
		throw depth;
	try {
		return touch(depth - 1);
	} catch (int) {
		return 7;
	}
}

extern "C" void set_level(long value)
{
	level = value;
}

extern "C" void sell()
{
	shop::stock--;
}

extern "C" int split()
{
	return fork();
}

extern "C" void move_to(int cpu)
{
	cpu_set_t set;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

int main()
{
	touch(2);
	set_level(10);
	set_level(10);
	set_level(-1);
	sell();
	cpu_set_t allowed;
	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed))
			move_to(cpu);
	if (split())
		wait(nullptr);
	return 0;
}
