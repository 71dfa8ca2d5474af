// Answers one command a line, so that a test decides when its calls happen. Its threads check their own
// results.
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "transparency/traced.h"

DEFINE_LEAF

TRACED static int handle(int number)
{
	volatile int sum = leaf(number) + leaf(number);
	return sum;
}

TRACED static void slow(int milliseconds)
{
	usleep(milliseconds * 1000);
	leaf(0);
}

TRACED static double halve(double value)
{
	return value / 2;
}

static void check(int holds)
{
	if (!holds)
		abort();
}

TRACED static void *compute(void *unused)
{
	for (int i = 0;; i = (i + 1) % 1000000)
		check(handle(i) == 2 * i + 2 && halve(i) * 2 == i);
	return unused;
}

TRACED static void *allocate(void *unused)
{
	for (unsigned size = 1;; size = size * 7 % 100003) {
		void *volatile block = malloc(size);
		free(block);
	}
	return unused;
}

TRACED static void *load(void *unused)
{
	// An emulated machine takes too few looks in a second to find the loader's lock free by chance.
	for (int rests = getenv("EMULATED") != NULL;;) {
		void *library = dlopen("libm.so.6", RTLD_NOW);
		check(library && dlsym(library, "cos") && !dlclose(library));
		if (rests)
			usleep(10000);
	}
	return unused;
}

TRACED static void *wait_for_nothing(void *unused)
{
	struct epoll_event event;
	epoll_wait(epoll_create1(0), &event, 1, -1);
	abort();
	return unused;
}

TRACED static int stay_in_loader(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)info, (void)size;
	puts("locked");
	for (;;)
		pause();
	return unused != NULL;
}

static void *hold_loader_lock(void *unused)
{
	dl_iterate_phdr(stay_in_loader, NULL);
	return unused;
}

// The routine gets the thread that starts it.
static void start(void *(*routine)(void *))
{
	pthread_t thread;
	check(!pthread_create(&thread, NULL, routine, (void *)pthread_self()));
}

TRACED static void serve(void);

static void *serve_alone(void *main_thread)
{
	pthread_join((pthread_t)main_thread, NULL);
	printf("%d\n", getpid());
	serve();
	exit(0);
}

static void obey(const char *command, int number)
{
	if (!strcmp(command, "handle")) {
		while (number--)
			handle(number);
	} else if (!strcmp(command, "slow")) {
		slow(number);
	} else if (!strcmp(command, "crash")) {
		raise(SIGSEGV);
	} else if (!strcmp(command, "child")) {
		if (!fork()) {
			handle(number);
			_exit(raise(number));
		}
		wait(NULL);
	} else if (!strcmp(command, "leave")) {
		start(serve_alone);
		pthread_exit(NULL);
	} else if (!strcmp(command, "lock")) {
		start(hold_loader_lock);
		return;
	} else if (!strcmp(command, "fork") && fork()) {
		wait(NULL);
		exit(0);
	} else if (!strcmp(command, "busy")) {
		start(compute);
		start(compute);
		start(allocate);
		start(load);
		start(wait_for_nothing);
	}
	printf("%d\n", getpid());
}

static void serve(void)
{
	char line[100];
	while (fgets(line, sizeof(line), stdin)) {
		char *number = line + strcspn(line, " \n");
		*number++ = '\0';
		obey(line, (int)strtol(number, NULL, 10));
		memset(line, 0, sizeof(line));
	}
	check(feof(stdin));
}

int main(void)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	serve();
	puts("bye");
	return 0;
}
