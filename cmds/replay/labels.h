// What replay prints for each function, escaped and coloured once.
#pragma once

#include "cmds/options.h"
#include "trace/walk.h"

#define PIECE_STRIDE 32 // a piece may be read in blocks of this size

struct piece {
	const char *bytes;
	size_t size;
};

enum line_shape {
	LINE_OPENING, // f() {
	LINE_CLOSING, // } /* f */
	LINE_WHOLE,   // f();
	LINE_SHAPES
};

struct label {
	struct piece lines[LINE_SHAPES];    // of a call without values, newline included
	struct piece comments[LINE_SHAPES]; // the end of those lines, from where their comment starts
	struct piece name;
	bool has_parentheses; // the name brings its own
};

struct labels {
	const struct options *options;
	struct trace *trace;
	struct walk *walk;
	enum markup markup;
	struct label **by_function;
	uint32_t count;
	GStringChunk *memory;
};

void labels_clear(struct labels *labels);
const struct label *labels_make(struct labels *labels, uint32_t function);
// " /* text */", or "" for NULL or under --no-comment; for g_free().
char *labels_comment(const struct labels *labels, const char *text);
// " /* a.c:6 from a.c:7 */" for a call whose return address was recorded; for g_free().
char *labels_callsite_comment(const struct labels *labels, const struct trace_task *task,
			      const struct event *event);

static inline const struct label *labels_get(struct labels *labels, uint32_t function)
{
	if (G_LIKELY(function < labels->count && labels->by_function[function]))
		return labels->by_function[function];
	return labels_make(labels, function);
}

// Needs room for the piece and PIECE_STRIDE more.
static inline char *put_piece(char *to, struct piece piece)
{
	size_t done = 0;
	do
		memcpy(to + done, piece.bytes + done, PIECE_STRIDE);
	while ((done += PIECE_STRIDE) < piece.size);
	return to + piece.size;
}

static inline void output_piece(struct output *out, struct piece piece)
{
	output_commit(out, put_piece(output_reserve(out, piece.size), piece));
}
