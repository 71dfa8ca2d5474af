// Text files as editors save them: UTF-8, with or without a byte order mark, or UTF-16 with one.
#pragma once

#include "utils/error.h"

// *ret has no byte order mark and no NUL inside; free it with g_free.
struct error *text_file_read(const char *path, char **ret);
struct error *text_decode(const char *bytes, size_t size, char **ret);
