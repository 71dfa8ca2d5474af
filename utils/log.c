#include "utils/log.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#include "utils/escape.h"
#include "utils/progress.h"

static FILE *log_file;
static __thread GString *collected;
static bool debug_everything;
static char **debug_domains;

static struct error *select_domains(const char *domains)
{
	static const char *const known[] = { "uftrace", "symbol", "demangle", "filter",  "fstack",
					     "session", "kernel", "mcount",   "plthook", "dynamic",
					     "event",   "script", "dwarf",    "wrap",    NULL };
	g_strfreev(debug_domains);
	debug_domains = g_strsplit_set(domains, ",;", -1);
	for (char **domain = debug_domains; *domain; domain++) {
		if (g_strv_contains(known, g_strdelimit(*domain, ":", '\0')))
			continue;
		g_autofree char *list = g_strjoinv(", ", (char **)known);
		return error_create("--debug-domain: '%s' is not one of %s", *domain, list);
	}
	return NULL;
}

struct error *log_configure(unsigned verbosity, const char *domains, const char *path)
{
	debug_everything = verbosity && !domains;
	if (path && !log_file && !(log_file = fopen(path, "ae")))
		return error_from_errno("cannot open the log file %s", path);
	return domains ? select_domains(domains) : NULL;
}

static void write_line(FILE *file, const char *prefix, const char *text)
{
	g_autofree char *visible = escape_text(ESCAPE_TERMINAL, text);
	progress_clear();
	fprintf(file ? file : stderr, "%s%s\n", prefix, visible);
	if (file)
		fflush(file);
}

GString *log_collect_notes(GString *lines)
{
	GString *before = collected;
	collected = lines;
	return before;
}

void log_note(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (collected)
		g_string_append_printf(collected, "%s\n", g_strdelimit(text, "\n", ' '));
	else
		write_line(log_file, "uftrace: ", text);
}

void log_debug(const char *domain, const char *format, ...)
{
	if (!debug_everything && !(debug_domains && g_strv_contains((const char **)debug_domains, domain)))
		return;
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	log_note("%s: %s", domain, text);
}

void log_fatal(const char *message)
{
	g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
	for (char **line = lines; *line; line++)
		write_line(NULL, line == lines ? "uftrace: " : "  ", *line);
}
