#include "utils/pattern.h"

#include <fnmatch.h>
#include <regex.h>
#include <string.h>

#define SPECIAL_CHARACTERS ".?*+-^$|()[]{}"

enum method {
	MATCH_LITERAL,
	MATCH_EVERYTHING,
	MATCH_FRAGMENT,
	MATCH_REGEX,
	MATCH_GLOB,
};

struct pattern {
	enum method method;
	char *text;
	char *fragment; // plain text that every match holds
	bool at_start, at_end;
	regex_t regex;
};

// "^abc", "abc$" and "abc.*" are most of what people type, and regexec() is slow.
static bool compile_fragment(struct pattern *pattern)
{
	const char *text = pattern->text;
	bool at_start = text[0] == '^';
	text += at_start;
	if (g_str_has_prefix(text, ".*")) {
		at_start = false;
		text += 2;
	}
	size_t length = strcspn(text, SPECIAL_CHARACTERS "\\");
	const char *rest = text + length;
	if (*rest && strcmp(rest, "$") != 0 && strcmp(rest, ".*") != 0 && strcmp(rest, ".*$") != 0)
		return false;

	pattern->fragment = g_strndup(text, length);
	pattern->at_start = at_start;
	pattern->at_end = *rest == '$';
	return true;
}

// A module's name has dots, which must not make "+0x10" a regex that also matches "+0x100".
static bool is_module_offset(const char *text)
{
	const char *offset = g_strrstr(text, "+0x");
	return offset && offset > text && offset[3] && !offset[3 + strspn(offset + 3, "0123456789abcdef")] &&
	       !strpbrk(text, "?*^$|()[]{}\\");
}

static enum method compile(struct pattern *pattern, enum pattern_syntax syntax)
{
	const char *text = pattern->text;
	if (!strpbrk(text, SPECIAL_CHARACTERS) || is_module_offset(text))
		return MATCH_LITERAL;
	if (syntax == PATTERN_GLOB)
		return strcmp(text, "*") == 0 ? MATCH_EVERYTHING : MATCH_GLOB;
	if (strcmp(text, ".") == 0 || strcmp(text, ".*") == 0 || strcmp(text, ".+") == 0)
		return MATCH_EVERYTHING;
	if (g_str_has_prefix(text, "operator "))
		return MATCH_LITERAL;
	if (compile_fragment(pattern))
		return MATCH_FRAGMENT;
	return regcomp(&pattern->regex, text, REG_EXTENDED | REG_NOSUB) == 0 ? MATCH_REGEX : MATCH_LITERAL;
}

struct pattern *pattern_create(const char *text, enum pattern_syntax syntax)
{
	struct pattern *pattern = g_new0(struct pattern, 1);
	pattern->text = g_strdup(text);
	pattern->method = compile(pattern, syntax);
	return pattern;
}

void pattern_destroy(struct pattern *pattern)
{
	if (!pattern)
		return;
	if (pattern->method == MATCH_REGEX)
		regfree(&pattern->regex);
	g_free(pattern->fragment);
	g_free(pattern->text);
	g_free(pattern);
}

static bool matches_fragment(const struct pattern *pattern, const char *name)
{
	if (pattern->at_start && pattern->at_end)
		return strcmp(name, pattern->fragment) == 0;
	if (pattern->at_start)
		return g_str_has_prefix(name, pattern->fragment);
	if (pattern->at_end)
		return g_str_has_suffix(name, pattern->fragment);
	return strstr(name, pattern->fragment) != NULL;
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
	if (pattern->method == MATCH_EVERYTHING || strcmp(name, pattern->text) == 0)
		return true;
	switch (pattern->method) {
	case MATCH_FRAGMENT:
		return matches_fragment(pattern, name);
	case MATCH_REGEX:
		return regexec(&pattern->regex, name, 0, NULL, 0) == 0;
	case MATCH_GLOB:
		return fnmatch(pattern->text, name, 0) == 0;
	default:
		return false;
	}
}

bool pattern_is_literal(const struct pattern *pattern)
{
	return pattern->method == MATCH_LITERAL;
}

bool pattern_matches_everything(const struct pattern *pattern)
{
	return pattern->method == MATCH_EVERYTHING;
}

const char *pattern_text(const struct pattern *pattern)
{
	return pattern->text;
}
