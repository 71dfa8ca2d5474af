#include "utils/pager.h"

#include <signal.h>
#include <sys/wait.h>

#define SHELL_CANNOT_RUN 126

struct pager {
	GPid pid;
	int fd;
	struct sigaction interrupt;
};

static char *pager_command(void)
{
	const char *chosen = g_getenv("PAGER");
	if (chosen)
		return *chosen && !g_str_equal(chosen, "cat") ? g_strdup(chosen) : NULL;
	g_autofree char *path = g_find_program_in_path("pager");
	if (!path)
		path = g_find_program_in_path("less");
	return path ? g_shell_quote(path) : NULL;
}

struct pager *pager_start(void)
{
	g_autofree char *command = pager_command();
	if (!command)
		return NULL;

	// Have less pass colours through, leave short output on the screen and not wrap long lines.
	g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LESS", "FRSX", FALSE);
	const char *words[] = { "/bin/sh", "-c", command, NULL };
	g_autofree struct pager *pager = g_new(struct pager, 1);
	if (!g_spawn_async_with_pipes(NULL, (char **)words, environment, G_SPAWN_DO_NOT_REAP_CHILD, NULL,
				      NULL, &pager->pid, &pager->fd, NULL, NULL, NULL))
		return NULL;
	// Ctrl-C belongs to the pager; if it ended us, the shell and the pager would share the terminal.
	sigaction(SIGINT, &(struct sigaction){ .sa_handler = SIG_IGN }, &pager->interrupt);
	return g_steal_pointer(&pager);
}

int pager_fd(const struct pager *pager)
{
	return pager->fd;
}

struct error *pager_finish(struct pager *pager)
{
	if (!pager)
		return NULL;
	int status = 0;
	close(pager->fd);
	TEMP_FAILURE_RETRY(waitpid(pager->pid, &status, 0));
	sigaction(SIGINT, &pager->interrupt, NULL);
	g_free(pager);
	if (WIFEXITED(status) && (WEXITSTATUS(status) & ~1) == SHELL_CANNOT_RUN)
		return error_create("cannot run the pager; check $PAGER, or use --no-pager");
	return NULL;
}
