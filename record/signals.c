#include "record/signals.h"

#include <signal.h>
#include <string.h>

#include "abi/session.h"

// 0 if it is none.
static int parse_signal(const char *text)
{
	guint64 number = 0;
	if (g_ascii_string_to_unsigned(text, 10, 1, MAX_SIGNAL, &number, NULL))
		return (int)number;
	text += g_ascii_strncasecmp(text, "SIG", 3) ? 0 : 3;
	bool is_from_min = !g_ascii_strncasecmp(text, "RTMIN", 5);
	if (is_from_min || !g_ascii_strncasecmp(text, "RTMAX", 5)) {
		if (text[5] &&
		    (text[5] != (is_from_min ? '+' : '-') ||
		     !g_ascii_string_to_unsigned(text + 6, 10, 0, SIGRTMAX - SIGRTMIN, &number, NULL)))
			return 0;
		return is_from_min ? SIGRTMIN + (int)number : SIGRTMAX - (int)number;
	}
	for (int signal = 1; signal < SIGRTMIN; signal++)
		if (sigabbrev_np(signal) && !g_ascii_strcasecmp(text, sigabbrev_np(signal)))
			return signal;
	return 0;
}

static enum signal_action parse_action(const char *text)
{
	if (g_regex_match_simple("^trace[-_]?on$", text, G_REGEX_CASELESS, 0))
		return SIGNAL_TRACE_ON;
	if (g_regex_match_simple("^trace[-_]?off$", text, G_REGEX_CASELESS, 0))
		return SIGNAL_TRACE_OFF;
	return g_ascii_strcasecmp(text, "finish") ? SIGNAL_NONE : SIGNAL_FINISH;
}

struct error *signal_actions_parse(const GPtrArray *items, uint8_t *actions)
{
	for (guint i = 0; items && i < items->len; i++) {
		const char *item = items->pdata[i];
		g_auto(GStrv) parts = g_strsplit(item, "@", 2);
		int number = parts[0] ? parse_signal(parts[0]) : 0;
		if (!number || number == SIGKILL || number == SIGSTOP)
			return error_create("--signal %s: expected a signal that can be caught, such as "
					    "SIGUSR1 or SIGRTMIN+1",
					    item);
		actions[number] = parts[1] ? parse_action(parts[1]) : SIGNAL_NONE;
		if (actions[number] == SIGNAL_NONE)
			return error_create(
				"--signal %s: expected @trace_on, @trace_off or @finish after the signal",
				item);
	}
	return NULL;
}
