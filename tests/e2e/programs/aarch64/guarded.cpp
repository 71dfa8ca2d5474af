// Built as a library with landing pads and signed return addresses, and with -DMAIN as its user.
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <dlfcn.h>
#include <execinfo.h>

#ifdef MAIN
extern "C" int outer(int);
extern "C" int leaf(int);

static sigjmp_buf trapped;

int main()
{
	int (*volatile call)(int) = outer;
	for (int i = 0; i < 3; i++)
		printf("%d\n", call(i));

	signal(SIGILL, [](int) { siglongjmp(trapped, 1); });
	call = (int (*)(int))((char *)dlsym(RTLD_DEFAULT, "leaf") + 4);
	if (sigsetjmp(trapped, 1))
		puts("guarded");
	else
		call(0);
}
#else
#define FUNCTION extern "C" __attribute__((noinline))

FUNCTION int leaf(int number)
{
	return number + 1;
}

FUNCTION int inner(int number)
{
	void *frames[16];
	int depth = backtrace(frames, 16);
	if (number == 1)
		throw depth;
	return number ? depth : frames[1] == __builtin_return_address(0);
}

FUNCTION int middle(int number)
{
	return leaf(inner(number));
}

FUNCTION int outer(int number)
{
	try {
		return middle(number);
	} catch (int depth) {
		return -depth;
	}
}
#endif
