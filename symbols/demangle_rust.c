// uftrace's short Rust names.
#include <string.h>

#include "symbols/demangle_internal.h"

#define HASH_LENGTH 17 // "h" and 16 digits

static const struct {
	const char *code;
	const char *text;
} escapes[] = {
	{ "..", "::" },  { "$LT$", "<" }, { "$GT$", ">" }, { "$LP$", "(" }, { "$RP$", ")" },
	{ "$RF$", "&" }, { "$BP$", "*" }, { "$SP$", "@" }, { "$C$", "," },  { ".$GT$", "->" },
};

// Takes a length and that many characters. NULL if they are not there.
static const char *take_component(const char **text, size_t *length)
{
	char *start;
	if (!g_ascii_isdigit(**text))
		return NULL;
	*length = g_ascii_strtoull(*text, &start, 10);
	if (strnlen(start, *length) < *length)
		return NULL;
	*text = start + *length;
	return start;
}

bool demangle_is_rust_legacy(const char *name)
{
	if (!g_str_has_prefix(name, "_ZN") || !strstr(name, G_STRINGIFY(HASH_LENGTH) "h"))
		return false;
	const char *rest = name + strlen("_ZN"), *last = NULL;
	size_t length = 0;
	while (*rest != 'E') {
		last = take_component(&rest, &length);
		if (!last)
			return false;
	}
	return length == HASH_LENGTH && *last == 'h' && strspn(last + 1, "0123456789abcdef") == length - 1 &&
	       (!rest[1] || rest[1] == '.');
}

// Appends the character or escape at `text`, and returns what follows it.
static const char *append_unescaped(GString *to, const char *text, const char *end)
{
	for (size_t i = 0; (*text == '$' || *text == '.') && i < G_N_ELEMENTS(escapes); i++) {
		size_t length = strlen(escapes[i].code);
		if (length <= (size_t)(end - text) && !memcmp(text, escapes[i].code, length)) {
			g_string_append(to, escapes[i].text);
			return text + length;
		}
	}
	if (text[0] == '$' && text[1] == 'u') {
		char *stop;
		uint64_t code = g_ascii_strtoull(text + 2, &stop, 16);
		if (stop < end && *stop == '$' && code && code <= 0x10ffff) {
			g_string_append_unichar(to, code);
			return stop + 1;
		}
	}
	g_string_append_c(to, *text);
	return text + 1;
}

// The '>' that closes the brackets that `text` is in, or the end.
static const char *closing_bracket(const char *text)
{
	for (size_t depth = 0; *text; text++) {
		if (*text == '<')
			depth++;
		else if (*text == '>' && text[-1] != '-' && !depth--)
			break;
	}
	return text;
}

// <T as Trait> becomes <T>. With `is_v0`, f::<T> becomes f<T> and {closure#0} becomes {closure}.
static void shorten(GString *text, bool is_v0)
{
	char *to = text->str;
	for (const char *from = text->str; *from;) {
		if (*from == ' ' && !strncmp(from, " as ", 4))
			from = closing_bracket(from + 4);
		else if (is_v0 && *from == ':' && !strncmp(from, "::<", 3))
			from += 2;
		else if (is_v0 && *from == '#')
			from += 1 + strspn(from + 1, "0123456789");
		else
			*to++ = *from++;
	}
	g_string_truncate(text, to - text->str);
}

void demangle_rust_legacy_simple(const char *name, GString *to)
{
	const char *rest = name + strlen("_ZN"), *component;
	size_t length;
	while ((component = take_component(&rest, &length)) && *rest != 'E') {
		g_string_append(to, to->len ? "::" : "");
		while (component < rest)
			component = append_unescaped(to, component, rest);
	}
	shorten(to, false);
}

void demangle_rust_v0_shorten(GString *text)
{
	shorten(text, true);
}
