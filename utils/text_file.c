#include "utils/text_file.h"

#include <stdbool.h>

static bool starts_with(const char *bytes, size_t size, const char *mark)
{
	return size >= strlen(mark) && !memcmp(bytes, mark, strlen(mark));
}

struct error *text_decode(const char *bytes, size_t size, char **ret)
{
	g_autofree char *converted = NULL;
	if (starts_with(bytes, size, "\xff\xfe") || starts_with(bytes, size, "\xfe\xff")) {
		converted = g_convert(bytes, size, "UTF-8", "UTF-16", NULL, &size, NULL);
		bytes = converted;
	}
	if (!bytes || memchr(bytes, '\0', size))
		return error_create("this is not a text file; save it as UTF-8");
	size_t mark_size = starts_with(bytes, size, "\ufeff") ? 3 : 0;
	*ret = g_strndup(bytes + mark_size, size - mark_size);
	return NULL;
}

struct error *text_file_read(const char *path, char **ret)
{
	g_autofree char *bytes = NULL;
	g_autoptr(GError) failure = NULL;
	size_t size;
	if (!g_file_get_contents(path, &bytes, &size, &failure))
		return error_create("cannot read %s%s", path, g_strrstr(failure->message, ": ") ?: "");
	return error_wrap(text_decode(bytes, size, ret), "%s", path);
}
