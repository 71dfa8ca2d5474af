// A signal handler throws, from a fault in the first instruction of a function.
// expect-calls: load=30 on_fault=30
// flags: -fnon-call-exceptions
// compilers: gcc
#include <csignal>
#include <cstdio>

#include "traced.h"

TRACED static void on_fault(int number)
{
	throw number;
}

TRACED static int load(volatile int *address)
{
	return *address + address[1];
}

int main()
{
	struct sigaction action = {};
	action.sa_handler = on_fault;
	action.sa_flags = SA_NODEFER;
	sigaction(SIGSEGV, &action, nullptr);
	int sum = 0;
	for (int i = 0; i < 30; i++) {
		try {
			load(nullptr);
		} catch (int number) {
			sum += number;
		}
	}
	std::printf("sum %d\n", sum);
}
