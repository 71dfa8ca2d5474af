#define _SDT_HAS_SEMAPHORES 1 // NOLINT: the name is sdt.h's
#include <stdio.h>
#include <sys/sdt.h>

#define SEMAPHORE(name) \
	__attribute__((section(".probes"), used)) volatile unsigned short demo_##name##_semaphore

SEMAPHORE(numbers);
SEMAPHORE(memory);
SEMAPHORE(text);
SEMAPHORE(loop);

struct pair {
	long first;
	short second;
};

int global = 41;
long table[] = { 10, 20, 30 };

static __attribute__((noinline)) void show(const struct pair *pair, long index, signed char small,
					   double real)
{
	STAP_PROBE4(demo, numbers, small, -5, index, real);
	STAP_PROBE4(demo, memory, pair->first, pair->second, global, table[index]);
}

int main(int argc, char **argv)
{
	struct pair pair = { argc, (short)-argc };
	long sum = 0;
	(void)argv;
	show(&pair, argc + 1, (signed char)(-2 * argc), argc / 2.0);
	if (demo_text_semaphore)
		STAP_PROBE1(demo, text, &"on"[0]);
	for (int i = 0; i < 3 * argc; i++) {
		STAP_PROBE1(demo, loop, i);
		sum += i;
	}
	printf("%ld %d\n", sum, demo_text_semaphore);
	return 0;
}
