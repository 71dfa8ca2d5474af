#include "utils/suggest.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SUGGESTIONS 3
#define MAX_COMPARED 128 // longer names are only searched for the wanted text
#define TOO_FAR UINT_MAX
#define EDIT_COST 8 // against one for each extra character of a name that holds the wanted text

struct candidate {
	char *name;
	unsigned distance;
};

struct suggest {
	GString *wanted;
	GString *text;
	struct candidate best[MAX_SUGGESTIONS];
	unsigned count;
};

struct suggest *suggest_create(const char *wanted)
{
	struct suggest *suggest = g_new0(struct suggest, 1);
	suggest->wanted = g_string_new(NULL);
	suggest->text = g_string_new(NULL);
	for (; *wanted; wanted++) {
		if (!strchr(".?*^$\\", *wanted))
			g_string_append_c(suggest->wanted, g_ascii_tolower(*wanted));
	}
	return suggest;
}

void suggest_destroy(struct suggest *suggest)
{
	if (!suggest)
		return;
	for (unsigned i = 0; i < suggest->count; i++)
		g_free(suggest->best[i].name);
	g_string_free(suggest->wanted, true);
	g_string_free(suggest->text, true);
	g_free(suggest);
}

// Insertions, deletions, replacements and swaps of neighbours, whatever the letter case.
static unsigned count_edits(const GString *wanted, const char *name, size_t length, unsigned limit)
{
	unsigned rows[3][MAX_COMPARED + 1];
	for (size_t j = 0; j <= length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= wanted->len; i++) {
		unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
		unsigned least = row[0] = i;
		for (size_t j = 1; j <= length; j++) {
			char letter = g_ascii_tolower(name[j - 1]);
			unsigned replaced = above[j - 1] + (letter != wanted->str[i - 1]);
			row[j] = MIN(replaced, MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && letter == wanted->str[i - 2] &&
			    g_ascii_tolower(name[j - 2]) == wanted->str[i - 1])
				row[j] = MIN(row[j], two_above[j - 2] + 1);
			least = MIN(least, row[j]);
		}
		if (least > limit)
			return TOO_FAR;
	}
	return rows[wanted->len % 3][length];
}

static unsigned measure(const GString *wanted, const char *name)
{
	size_t length = strlen(name);
	if (wanted->len > 1 && strcasestr(name, wanted->str))
		return MIN(length - wanted->len, 2 * EDIT_COST + length / EDIT_COST);

	unsigned limit = MIN(1 + wanted->len / 5, 4);
	if (length > MAX_COMPARED || labs((long)length - (long)wanted->len) > limit || wanted->len <= limit)
		return TOO_FAR;
	unsigned edits = count_edits(wanted, name, length, limit);
	return edits <= limit ? edits * EDIT_COST : TOO_FAR;
}

void suggest_offer(struct suggest *suggest, const char *name)
{
	unsigned distance = measure(suggest->wanted, name);
	if (distance == TOO_FAR)
		return;
	unsigned place = 0;
	for (; place < suggest->count && suggest->best[place].distance <= distance; place++) {
		if (strcmp(suggest->best[place].name, name) == 0)
			return;
	}
	if (place == MAX_SUGGESTIONS)
		return;
	if (suggest->count == MAX_SUGGESTIONS)
		g_free(suggest->best[--suggest->count].name);
	memmove(&suggest->best[place + 1], &suggest->best[place],
		(suggest->count++ - place) * sizeof(struct candidate));
	suggest->best[place] = (struct candidate){ g_strdup(name), distance };
}

const char *suggest_text(struct suggest *suggest)
{
	g_string_truncate(suggest->text, 0);
	for (unsigned i = 0; i < suggest->count; i++) {
		bool is_last = i + 1 == suggest->count;
		const char *separator = is_last ? " or " : ", ";
		g_string_append_printf(suggest->text, "%s'%s'%s", i ? separator : "; did you mean ",
				       suggest->best[i].name, is_last ? "?" : "");
	}
	return suggest->text->str;
}
