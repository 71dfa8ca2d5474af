#include "utils/word_file.h"

#include <stdbool.h>

#include "utils/text_file.h"

// Counts the no-break space too, which comes along when options are copied from a web page.
static size_t space_length(const char *text)
{
	if (g_ascii_isspace(*text))
		return 1;
	return g_str_has_prefix(text, "\u00a0") ? 2 : 0;
}

// Backslashes stay as they are: they belong to the patterns.
static const char *read_word(const char *text, GString *word)
{
	while (*text && !space_length(text)) {
		if (*text != '\'' && *text != '"') {
			g_string_append_c(word, *text++);
			continue;
		}
		const char *end = strchr(text + 1, *text);
		if (!end)
			return NULL;
		g_string_append_len(word, text + 1, end - text - 1);
		text = end + 1;
	}
	return text;
}

static struct error *split_words(const char *text, char ***ret)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autoptr(GString) word = g_string_new(NULL);
	unsigned line = 1;
	while (*text) {
		if (space_length(text)) {
			line += *text == '\n';
			text += space_length(text);
		} else if (*text == '#') {
			text += strcspn(text, "\r\n");
		} else if ((text = read_word(text, g_string_truncate(word, 0)))) {
			g_strv_builder_add(words, word->str);
		} else {
			return error_create("line %u: a quote is not closed", line);
		}
	}
	*ret = g_strv_builder_end(words);
	return NULL;
}

struct error *word_file_parse(const char *bytes, size_t size, char ***ret)
{
	g_autofree char *text = NULL;
	struct error *err = text_decode(bytes, size, &text);
	return err ? err : split_words(text, ret);
}

struct error *word_file_read(const char *path, char ***ret)
{
	g_autofree char *text = NULL;
	struct error *err = text_file_read(path, &text);
	return err ? err : error_wrap(split_words(text, ret), "%s", path);
}
