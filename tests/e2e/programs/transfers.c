// Each thread is in the middle of one large blocking transfer until stdin ends. It must come out whole.
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define SIZE (1 << 20)
#define FIRST_PART 1000

enum kind {
	WRITE,
	WRITEV,
	SEND,
	SENDMSG,
	RECEIVE,
	KINDS,
};

static char sent[SIZE], received[KINDS][SIZE];
static int ends[KINDS][2];

static void check(int holds)
{
	if (!holds)
		abort();
}

__attribute__((noinline)) static ssize_t transfer(enum kind kind)
{
	struct iovec parts[] = { { sent, 10 }, { sent + 10, SIZE - 30 }, { sent + SIZE - 20, 20 } };
	int end = ends[kind][1];
	switch (kind) {
	case WRITE:
		return write(end, sent, SIZE);
	case WRITEV:
		return writev(end, parts, 3);
	case SEND:
		return send(end, sent, SIZE, MSG_NOSIGNAL);
	case SENDMSG:
		return sendmsg(end, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 3 }, 0);
	default:
		return recv(end, received[kind], SIZE, MSG_WAITALL);
	}
}

static void *run(void *kind)
{
	check(transfer((long)kind) == SIZE);
	return NULL;
}

static void *let_them_finish(void *unused)
{
	for (int kind = 0; kind < RECEIVE; kind++)
		poll(&(struct pollfd){ .fd = ends[kind][0], .events = POLLIN }, 1, -1);
	for (int unread = 1; unread; usleep(1000))
		ioctl(ends[RECEIVE][1], FIONREAD, &unread);
	printf("%d\n", getpid());
	fflush(stdout);
	getchar();
	check(write(ends[RECEIVE][0], sent + FIRST_PART, SIZE - FIRST_PART) == SIZE - FIRST_PART);
	for (int kind = 0; kind < RECEIVE; kind++)
		check(fread(received[kind], SIZE, 1, fdopen(ends[kind][0], "r")) == 1);
	return unused;
}

int main(void)
{
	pthread_t threads[KINDS];
	for (int i = 0; i < SIZE; i++)
		sent[i] = (char)(i % 251);
	for (int kind = 0; kind < KINDS; kind++)
		check(!(kind < SEND ? pipe(ends[kind]) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends[kind])));
	check(write(ends[RECEIVE][0], sent, FIRST_PART) == FIRST_PART);
	for (long kind = 0; kind < KINDS; kind++)
		check(!pthread_create(&threads[kind], NULL, kind == WRITE ? let_them_finish : run,
				      (void *)kind));
	run((void *)WRITE);
	for (int kind = 0; kind < KINDS; kind++)
		pthread_join(threads[kind], NULL);
	for (int kind = 0; kind < KINDS; kind++)
		check(!memcmp(received[kind], sent, SIZE));
	puts("whole");
	return 0;
}
