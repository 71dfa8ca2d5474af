// Keeps untrusted bytes (names and strings from a trace) text in whatever carries them. Control
// characters and invalid UTF-8 become a visible \xNN everywhere.
#pragma once

#include <stddef.h>

enum escape {
	ESCAPE_TERMINAL,
	ESCAPE_HTML, // also XML and SVG; safe inside a quoted attribute
	ESCAPE_JSON, // the inside of a string; safe inside <script>
	ESCAPE_DOT,  // the inside of a quoted Graphviz string
};

#define ESCAPE_GROWTH 6 // the most bytes that one byte becomes

// Needs room for size * ESCAPE_GROWTH bytes. Returns the end; adds no NUL.
char *put_escaped(char *to, enum escape escape, const char *text, size_t size);
char *escape_text(enum escape escape, const char *text); // free with g_free
// A whole CSV cell: quoted where needed, and with a "'" before what a spreadsheet would run.
char *escape_csv_cell(const char *text);
// The same for text that is already fit for a terminal. It adds no NUL.
char *put_csv_cell(char *to, const char *printable);

static inline size_t csv_cell_room(size_t size)
{
	return 2 * size + sizeof("\"'\"");
}
