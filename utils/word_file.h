// Option files: words split on white space, with '...' and "..." quoting and # comments.
#pragma once

#include "utils/error.h"

// *ret ends with NULL; free it with g_strfreev.
struct error *word_file_read(const char *path, char ***ret);
struct error *word_file_parse(const char *bytes, size_t size, char ***ret);
