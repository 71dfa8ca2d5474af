// Name patterns. Text without any of . ? * + - ^ $ | ( ) [ ] { } must equal the whole name. Other
// text is an unanchored POSIX extended regex, or a glob for the whole name.
#pragma once

#include <stdbool.h>

#include "utils/scoped.h"

enum pattern_syntax {
	PATTERN_REGEX,
	PATTERN_GLOB,
};

struct pattern;

// Never fails: a regex that does not compile, or that begins "operator ", is compared literally.
struct pattern *pattern_create(const char *text, enum pattern_syntax syntax);
void pattern_destroy(struct pattern *pattern);
DEFINE_SCOPED(pattern, pattern_destroy)

// A name that equals the text always matches, so "libc.so.6+0x1f00" or "f(int)" may be pasted.
bool pattern_matches(const struct pattern *pattern, const char *name);
bool pattern_is_literal(const struct pattern *pattern);
// True for "." and the like, so that the caller need not work out the name at all.
bool pattern_matches_everything(const struct pattern *pattern);
const char *pattern_text(const struct pattern *pattern);
