// One row per option. The parser, --help, the man pages and shell completion all loop over the rows.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "utils/error.h"

struct option_def;

struct option_type {
	// `text` is NULL for an option without a value; otherwise it outlives the field. The caller
	// puts the option's name in front of an error.
	struct error *(*parse)(const struct option_def *def, const char *text, void *field);
	void (*release)(void *field); // may be NULL; called once a row, so it must leave the field empty
};

// Rows may share a name if they are for different commands and agree on whether there is a value.
struct option_def {
	const char *name;
	const char *alias; // a second long name
	char letter;
	const char *value;   // what --help calls the value; NULL if there is none
	const char *implied; // if set, a value has to follow a '=', and is this without one
	unsigned commands;   // those that it acts on
	const struct option_type *type;
	size_t offset;       // of the field, within the group's struct
	const char *initial; // the default, as a user would type it
	uint64_t min, max;
	const char *const *choices; // ends with NULL
	int constant;               // for option_constant, or a type of the group's own
	const char *needs;          // another option, without which this one does nothing where both apply
	const char *help;
	const char *example;
};

extern const struct option_type option_flag;     // bool: true
extern const struct option_type option_ignored;  // no field: the original's option for what always holds here
extern const struct option_type option_constant; // int or enum: .constant
extern const struct option_type option_repeats;  // uint32_t: how often it was given
extern const struct option_type option_string;   // const char *: not empty
extern const struct option_type option_count;    // uint32_t: from .min to .max
extern const struct option_type option_time;     // uint64_t: nanoseconds
extern const struct option_type option_size;     // uint64_t: bytes, from .min, to .max if that is set
extern const struct option_type option_choice;   // int or enum: the index within .choices
extern const struct option_type option_existing_path;  // const char *
extern const struct option_type option_time_with_unit; // uint64_t: nanoseconds
// GPtrArray * of strings, NULL if never given. Repeats add up, and ';' separates items.
extern const struct option_type option_list;
extern const struct option_type option_word_list;    // the same, and ',' separates items too
extern const struct option_type option_negated_list; // like option_list, with a '!' before each item

#define OPTION_CHOICES(...) ((const char *const[]){ __VA_ARGS__, NULL })

// Finds `text` in `choices`, in any case and with '_' for '-'. The error lists them.
struct error *option_find_choice(const char *const *choices, const char *text, int *index);

// The rows whose fields are in one struct.
struct option_group {
	const char *title;
	const struct option_def *rows;
	size_t count;
	size_t offset; // of that struct, within the struct of all options
};
