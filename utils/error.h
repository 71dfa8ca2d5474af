// Errors are values: NULL is success. The code that finds a fault names its cause and the next
// step, callers add what they were doing, and main() prints it.
#pragma once

#include "utils/scoped.h"

struct error;

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

struct error *error_create(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
// Appends ": " and the text of the current errno.
struct error *error_from_errno(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
// Puts the text and ": " in front of the message. Passes NULL through.
struct error *error_wrap(struct error *err, const char *format, ...) PRINTF_LIKE(2);
// Replaces the exit status, which is 1 at first. Passes NULL through.
struct error *error_with_status(struct error *err, int status);
// An exit status with nothing to print, such as the traced program's. NULL for 0.
struct error *error_from_status(int status);

const char *error_message(const struct error *err); // NULL if there is nothing to print
int error_exit_status(const struct error *err);     // 0 for NULL
void error_destroy(struct error *err);
DEFINE_SCOPED(error, error_destroy)
