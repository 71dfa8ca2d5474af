// A directory that is filled by appending to its files, in any order, with none of them kept open.
#pragma once

#include "utils/error.h"

struct file_set;

struct error *file_set_create(const char *path, struct file_set **ret);
// The file's pending bytes, to append to. The pointer lives as long as the set.
GString *file_set_open(struct file_set *files, const char *format, ...) PRINTF_LIKE(2);
struct error *file_set_flush(struct file_set *files);
struct error *file_set_finish(struct file_set *files); // only now does the directory get its name
void file_set_destroy(struct file_set *files);
DEFINE_SCOPED(file_set, file_set_destroy)
