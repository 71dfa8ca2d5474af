// The terminal, through curses. All text is escaped, measured in columns and clipped on its way there.
#pragma once

#include "cmds/options.h"

enum ink {
	INK_PLAIN,
	INK_FAINT,
	INK_STRONG,
	INK_ACCENT,
	INK_EVENT,
	INK_SLOW,
	INK_VERY_SLOW,
	INK_MATCH,
	INK_COUNT
};

// Beside characters.
enum key {
	KEY_IS_ENTER = '\n',
	KEY_IS_ESCAPE = 27,
	KEY_IS_NONE = 0x110000, // a timeout, a new size, or a key without a meaning
	KEY_IS_HANGUP,
	KEY_IS_UP,
	KEY_IS_DOWN,
	KEY_IS_LEFT,
	KEY_IS_RIGHT,
	KEY_IS_PAGE_UP,
	KEY_IS_PAGE_DOWN,
	KEY_IS_HOME,
	KEY_IS_END,
	KEY_IS_BACKSPACE,
};

// Writes one line from left to right.
struct pen {
	int y, x;
	int limit; // the column that it stops at
	int skip;  // so many columns of text are passed over first
	bool is_reversed;
};

bool screen_is_available(void);
struct error *screen_open(enum color_setting color);
void screen_close(void);
// Lends the terminal to a program until that ends.
struct error *screen_run(char **command);

int screen_width(void);
int screen_height(void);
void screen_show(void);
void screen_repaint(void); // at the next show: something else may have written to the terminal

int screen_read_key(bool waits);
// Reads a line at the bottom of the screen, for g_free(). NULL if the user cancels.
char *screen_prompt(const char *prompt);

struct pen pen_start(int y, bool is_reversed); // blanks the line
void pen_text(struct pen *pen, enum ink ink, const char *text);
void pen_printf(struct pen *pen, enum ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
// A right-aligned column of ASCII. It is left out, with all after it, unless it fits whole.
void pen_cell(struct pen *pen, enum ink ink, int width, const char *text);
