// Each thread ends the program if being stopped and made to run other code changes what it sees.
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static void *compute(void *unused)
{
	// Every element of z0 counts along with x1.
	__asm__ volatile("ptrue p1.d; mov z0.d, 0; mov x1, 0\n"
			 "1: add z0.d, z0.d, 1; add x1, x1, 1; lastb x2, p1, z0.d; cmp x1, x2; b.eq 1b");
	err(1, "%s", __func__);
	return unused;
}

static void *poll_nothing(void *unused)
{
	epoll_wait(epoll_create1(0), &(struct epoll_event){ 0 }, 1, -1);
	err(1, "%s", __func__);
	return unused;
}

static void *receive_nothing(void *unused)
{
	int ends[2];
	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	setsockopt(ends[1], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = 3600 },
		   sizeof(struct timeval));
	recv(ends[1], ends, 1, 0);
	err(1, "%s", __func__);
	return unused;
}

static void *sleep_on(void *unused)
{
	nanosleep(&(struct timespec){ .tv_sec = 3600 }, NULL);
	err(1, "%s", __func__);
	return unused;
}

__attribute__((noinline)) static void echo(void)
{
	for (int byte; (byte = getchar()) != EOF; fflush(stdout))
		putchar(byte);
}

int main(void)
{
	void *(*routines[])(void *) = { compute, poll_nothing, receive_nothing, sleep_on };
	for (size_t i = 0; i < sizeof(routines) / sizeof(*routines); i++)
		pthread_create(&(pthread_t){ 0 }, NULL, routines[i], NULL);
	echo();
	return 0;
}
