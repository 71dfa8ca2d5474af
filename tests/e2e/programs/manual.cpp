// Stands in for the programs that the documents' examples name, with the functions, variables and markers
// that those mention. With an argument, it serves until its input ends.
#include <algorithm>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <zlib.h>

#include <uftrace/branch.h>
#include <uftrace/marker.h>

int level, errors;

static void log_failure(void)
{
	errors++;
}

static int mid(int depth)
{
	return level = std::max(depth, level);
}

static int parse(const char *text, int flags)
{
	return likely(text[0]) ? mid(flags) : 0;
}

static void parse_request(int id)
{
	try {
		if (parse("a=1", id) == 2)
			throw id;
	} catch (int) {
		log_failure();
	}
}

static void getCommand(int id)
{
	uftrace_mark(shop, sale, "item %d", id);
}

static void call(int id)
{
	getCommand(id);
}

static void handle(int id)
{
	uftrace_mark(shop, tick);
	call(id);
}

static void handle_request(int id)
{
	parse_request(id);
	handle(id);
}

static bool load(void)
{
	free(malloc(crc32(0, NULL, 0) + !getenv("HOME")));
	return write(open("/dev/null", O_WRONLY), "x", 1) == 1;
}

int main(int argc, char **)
{
	for (int id = 0; id < 4; id++)
		handle_request(id);
	if (argc == 1)
		return !load() || usleep(12000);
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	for (struct pollfd input = { STDIN_FILENO, POLLIN, 0 }; poll(&input, 1, 5) <= 0;)
		handle_request(0);
}
