// Does one thing that the kernel can tell about, as its argument says.
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void nap(unsigned microseconds)
{
	usleep(microseconds);
}

static void *worker(void *unused)
{
	prctl(PR_SET_NAME, "renamed");
	nap(20000);
	return unused;
}

static void family(char *self)
{
	pthread_t thread;
	pthread_create(&thread, NULL, worker, NULL);
	pthread_join(thread, NULL);
	if (!fork()) {
		nap(20000);
		execl(self, self, "nap", "20000", NULL);
	}
	wait(NULL);
}

static void files(long count)
{
	close(open("/no/such/file", O_RDONLY));
	for (long i = 0; i < count; i++)
		getppid();
}

static void list_descriptors(void)
{
	DIR *listing = opendir("/proc/self/fd");
	for (const struct dirent *entry; (entry = readdir(listing));)
		puts(entry->d_name);
	closedir(listing);
}

int main(int argc, char **argv)
{
	long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	if (!strcmp(argv[1], "nap"))
		nap(number);
	for (long i = 0; !strcmp(argv[1], "naps") && i < number; i++)
		nap(1);
	if (!strcmp(argv[1], "family"))
		family(argv[0]);
	if (!strcmp(argv[1], "files"))
		files(number);
	if (!strcmp(argv[1], "descriptors"))
		list_descriptors();
	return 0;
}
