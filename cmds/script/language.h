// What a scripting language has to provide. Each loads its library only when a script needs it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "utils/error.h"

#define SCRIPT_CALLBACKS(X)                \
	X(CALLBACK_BEGIN, "uftrace_begin") \
	X(CALLBACK_ENTRY, "uftrace_entry") \
	X(CALLBACK_EXIT, "uftrace_exit")   \
	X(CALLBACK_EVENT, "uftrace_event") \
	X(CALLBACK_END, "uftrace_end")

enum callback {
#define X(name, text) name,
	SCRIPT_CALLBACKS(X)
#undef X
	CALLBACK_COUNT
};

extern const char *const callback_names[CALLBACK_COUNT];

#define PATTERNS_VARIABLE "UFTRACE_FUNCS"

enum datum_kind {
	DATUM_NONE,
	DATUM_BOOLEAN,
	DATUM_SIGNED,
	DATUM_UNSIGNED,
	DATUM_WORD, // 64 bits: unsigned where the language's numbers can hold that, else signed
	DATUM_FLOAT,
	DATUM_TEXT,
	DATUM_LIST, // of the `size` data that follow
	DATUM_MAP,  // likewise, each under its key
};

// A tree of values is an array of these, each container before its items.
struct datum {
	enum datum_kind kind;
	const char *key; // in a map
	size_t size;
	union {
		uint64_t bits;
		double real;
		const char *text;
	};
};

// What the entry, exit and event callbacks get.
struct context {
	uint32_t tid;
	int32_t depth;
	uint64_t timestamp;
	uint64_t duration;
	uint64_t address;
	const char *name;
	uint32_t name_id;            // stands for this name alone; 0 if it has none
	const struct datum *further; // a map of more keys, or NULL
};

// Starts each language's own struct.
struct interpreter {
	bool defines[CALLBACK_COUNT];
	GPtrArray *patterns; // PATTERNS_VARIABLE
	bool has_stopped;    // by an error, whose traceback has been printed, or at the script's wish
	int exit_status;
};

struct language {
	// Runs the script's top level. `words` are its arguments.
	struct error *(*load)(const char *path, const char *source, char **words, struct interpreter **ret);
	// For begin and end. `argument` may be NULL.
	void (*call)(struct interpreter *interpreter, enum callback callback, const struct datum *argument);
	// For the others. The call may be put off until the next call() or flush().
	void (*notify)(struct interpreter *interpreter, enum callback callback,
		       const struct context *context);
	void (*flush)(struct interpreter *interpreter);
	// Gives the exit status.
	int (*destroy)(struct interpreter *interpreter);
};

extern const struct language python_language, lua_language;
