// One way for calls not to nest simply, chosen by the first argument.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct Guard {
	~Guard() {}
	int operator()(int n) { return n; }
};

static jmp_buf landing;
static pthread_barrier_t meeting;

extern "C" {
int leaf(int n) { return n + 1; }
int mid(int n) { return leaf(n) + leaf(n + 1); }
void hop() { mid(1); longjmp(landing, 1); }
void via() { hop(); }
void boom() { throw 1; }
void pass() { Guard guard; guard(1); boom(); }
void quit() { mid(1); exit(0); }
void crash() { mid(1); abort(); }
void handle(int) { mid(3); }
int descend(int n) { return n ? descend(n - 1) + 1 : leaf(0); }

void *work(void *)
{
	mid(1);
	pthread_barrier_wait(&meeting);
	mid(2);
	usleep(200);
	return nullptr;
}

void threads()
{
	pthread_t ids[3];
	pthread_barrier_init(&meeting, nullptr, 3);
	for (pthread_t &id : ids)
		pthread_create(&id, nullptr, work, nullptr);
	for (pthread_t id : ids)
		pthread_join(id, nullptr);
}

void spawn(const char *program)
{
	if (fork())
		wait(nullptr);
	else if (program)
		execl(program, program, "plain", nullptr);
	mid(4);
}
}

int main(int, char **argv)
{
	switch (argv[1][0]) {
	case 'l': if (!setjmp(landing)) via(); break;
	case 'u': try { pass(); } catch (int) {} break;
	case 'q': quit(); break;
	case 'c': crash(); break;
	case 's': signal(SIGUSR1, handle); raise(SIGUSR1); break;
	case 'd': descend(30); break;
	case 't': threads(); break;
	case 'f': spawn(nullptr); break;
	case 'e': spawn(argv[0]); break;
	}
	mid(5);
	return 0;
}
