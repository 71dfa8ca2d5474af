#include "utils/error.h"

#include <errno.h>
#include <stdarg.h>

struct error {
	char *message;
	int status;
};

#define FORMAT_ARGUMENTS(text, format)                        \
	do {                                                  \
		va_list arguments;                            \
		va_start(arguments, format);                  \
		(text) = g_strdup_vprintf(format, arguments); \
		va_end(arguments);                            \
	} while (0)

static struct error *error_take(char *message, int status)
{
	struct error *err = g_new(struct error, 1);
	*err = (struct error){ .message = message, .status = status };
	return err;
}

struct error *error_create(const char *format, ...)
{
	char *text;
	FORMAT_ARGUMENTS(text, format);
	return error_take(text, 1);
}

struct error *error_from_errno(const char *format, ...)
{
	const char *cause = g_strerror(errno);
	g_autofree char *text = NULL;
	FORMAT_ARGUMENTS(text, format);
	return error_create("%s: %s", text, cause);
}

struct error *error_wrap(struct error *err, const char *format, ...)
{
	if (!err || !err->message)
		return err;
	g_autofree char *text = NULL;
	FORMAT_ARGUMENTS(text, format);
	char *wrapped = g_strconcat(text, ": ", err->message, NULL);
	g_free(err->message);
	err->message = wrapped;
	return err;
}

struct error *error_with_status(struct error *err, int status)
{
	if (err)
		err->status = status;
	return err;
}

struct error *error_from_status(int status)
{
	return status ? error_take(NULL, status) : NULL;
}

const char *error_message(const struct error *err)
{
	return err ? err->message : NULL;
}

int error_exit_status(const struct error *err)
{
	return err ? err->status : 0;
}

void error_destroy(struct error *err)
{
	if (err)
		g_free(err->message);
	g_free(err);
}
