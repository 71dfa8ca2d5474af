// Sorts a list of words into a command, options and arguments, without acting on any of them.
#pragma once

#include "cmds/commands.h"

struct option_use {
	const char *name; // the long name in the table
	const char *value;
};

// Its strings are borrowed from the words.
struct sorted_words {
	const struct command *command; // NULL if none was named
	GArray *uses;                  // struct option_use
	GPtrArray *arguments;
};

// `command` is the one already known, or NULL.
struct error *words_sort(char **words, const struct command *command, struct sorted_words **ret);
void sorted_words_destroy(struct sorted_words *sorted);
DEFINE_SCOPED(sorted_words, sorted_words_destroy)
