#include "cmds/tui/screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <locale.h>
#include <signal.h>
#include <wchar.h>

#include "utils/progress.h"

#define ESCAPE_DELAY_MS 25
#define CELL_GAP 2
#define CONTROL(letter) ((letter) - 'A' + 1)

static const struct {
	attr_t attributes;
	short color; // 0 for the terminal's own
} inks[INK_COUNT] = {
	[INK_FAINT] = { A_DIM, 0 },
	[INK_STRONG] = { A_BOLD, 0 },
	[INK_ACCENT] = { A_NORMAL, COLOR_CYAN },
	[INK_EVENT] = { A_NORMAL, COLOR_GREEN },
	[INK_SLOW] = { A_NORMAL, COLOR_YELLOW },
	[INK_VERY_SLOW] = { A_NORMAL, COLOR_RED },
	[INK_MATCH] = { A_BOLD | A_UNDERLINE, COLOR_MAGENTA },
};

static SCREEN *screen;
static bool uses_color;

bool screen_is_available(void)
{
	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

static void start_colors(enum color_setting color)
{
	const char *refusal = g_getenv("NO_COLOR");
	bool is_wanted = color == COLOR_ON || (color == COLOR_AUTO && !(refusal && *refusal));
	uses_color = is_wanted && has_colors() && start_color() == OK && use_default_colors() == OK;
	for (int ink = 1; uses_color && ink < INK_COUNT; ink++)
		init_pair(ink, inks[ink].color ? inks[ink].color : -1, -1);
}

struct error *screen_open(enum color_setting color)
{
	progress_disable();
	setlocale(LC_CTYPE, "");
	screen = newterm(NULL, stdout, stdin);
	if (!screen || !tigetstr("cup")) {
		screen_close();
		const char *name = g_getenv("TERM");
		return error_create("cannot draw on a terminal of type '%s'; set TERM, for one to xterm",
				    name ? name : "");
	}
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	start_colors(color);
	return NULL;
}

void screen_close(void)
{
	if (!screen)
		return;
	endwin();
	g_clear_pointer(&screen, delscreen);
}

static void ignore_signal(int number G_GNUC_UNUSED)
{
}

struct error *screen_run(char **command)
{
	// Ctrl-C is the program's. Unlike SIG_IGN, a handler is not handed on to it.
	struct sigaction previous;
	sigaction(SIGINT, &(struct sigaction){ .sa_handler = ignore_signal }, &previous);
	endwin();
	g_autoptr(GError) failure = NULL;
	g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL,
		     NULL, NULL, NULL, &failure);
	sigaction(SIGINT, &previous, NULL);
	refresh();
	return failure ? error_create("%s", failure->message) : NULL;
}

int screen_width(void)
{
	return COLS;
}

int screen_height(void)
{
	return LINES;
}

void screen_show(void)
{
	refresh();
}

void screen_repaint(void)
{
	clearok(stdscr, TRUE);
}

static int translate_function_key(wint_t key)
{
	static const int pairs[][2] = {
		{ KEY_UP, KEY_IS_UP },         { KEY_DOWN, KEY_IS_DOWN },
		{ KEY_LEFT, KEY_IS_LEFT },     { KEY_RIGHT, KEY_IS_RIGHT },
		{ KEY_PPAGE, KEY_IS_PAGE_UP }, { KEY_NPAGE, KEY_IS_PAGE_DOWN },
		{ KEY_HOME, KEY_IS_HOME },     { KEY_END, KEY_IS_END },
		{ KEY_ENTER, KEY_IS_ENTER },   { KEY_BACKSPACE, KEY_IS_BACKSPACE },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
		if (pairs[i][0] == (int)key)
			return pairs[i][1];
	}
	return KEY_IS_NONE;
}

int screen_read_key(bool waits)
{
	nodelay(stdscr, !waits);
	wint_t key = 0;
	int kind = get_wch(&key);
	if (kind == ERR)
		return isatty(STDIN_FILENO) ? KEY_IS_NONE : KEY_IS_HANGUP;
	if (kind == KEY_CODE_YES)
		return translate_function_key(key);
	if (key == CONTROL('L'))
		screen_repaint();
	return key == 127 || key == '\b' ? KEY_IS_BACKSPACE : (int)key;
}

char *screen_prompt(const char *prompt)
{
	g_autoptr(GString) text = g_string_new(NULL);
	curs_set(1);
	int key;
	do {
		struct pen pen = pen_start(LINES - 1, false);
		pen.skip = MAX((int)(strlen(prompt) + text->len) + 1 - COLS, 0);
		pen_text(&pen, INK_STRONG, prompt);
		pen_text(&pen, INK_PLAIN, text->str);
		move(pen.y, pen.x);
		key = screen_read_key(true);
		if (key == KEY_IS_BACKSPACE && text->len)
			g_string_truncate(text, g_utf8_prev_char(text->str + text->len) - text->str);
		else if (key == CONTROL('U'))
			g_string_truncate(text, 0);
		else if (key < KEY_IS_NONE && g_unichar_isprint(key))
			g_string_append_unichar(text, key);
	} while (key != KEY_IS_ENTER && key != KEY_IS_ESCAPE && key != KEY_IS_HANGUP);
	curs_set(0);
	return key == KEY_IS_ENTER ? g_strdup(text->str) : NULL;
}

struct pen pen_start(int y, bool is_reversed)
{
	mvhline(y, 0, ' ' | (is_reversed ? A_REVERSE : A_NORMAL), COLS);
	return (struct pen){ .y = y, .limit = COLS, .is_reversed = is_reversed };
}

// For a character that the locale lacks.
static wchar_t stand_in_for(wchar_t character)
{
	static const wchar_t drawn[] = L"│├└─▸▾█·";
	const wchar_t *found = wcschr(drawn, character);
	return found ? L"||`-+-#-"[found - drawn] : L'?';
}

static void put_character(struct pen *pen, wchar_t character)
{
	if (wcwidth(character) < 0)
		character = stand_in_for(character);
	int width = wcwidth(character);
	if (pen->skip) {
		// Half of a wide character is left blank.
		pen->x += MAX(width - pen->skip, 0);
		pen->skip = MAX(pen->skip - width, 0);
	} else if (pen->x + MAX(width, 1) > pen->limit) {
		pen->x = pen->limit;
	} else {
		mvaddnwstr(pen->y, pen->x, &character, 1);
		pen->x += width;
	}
}

void pen_text(struct pen *pen, enum ink ink, const char *text)
{
	g_autofree char *safe = escape_text(ESCAPE_TERMINAL, text);
	if (pen->is_reversed)
		attr_set(A_REVERSE | (inks[ink].attributes & ~A_DIM), 0, NULL);
	else
		attr_set(inks[ink].attributes, uses_color ? ink : 0, NULL);
	for (const char *at = safe; *at && pen->x < pen->limit; at = g_utf8_next_char(at))
		put_character(pen, g_utf8_get_char(at));
	attr_set(A_NORMAL, 0, NULL);
}

void pen_printf(struct pen *pen, enum ink ink, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	pen_text(pen, ink, text);
}

void pen_cell(struct pen *pen, enum ink ink, int width, const char *text)
{
	if (pen->x + width + CELL_GAP > pen->limit)
		pen->limit = pen->x;
	pen_printf(pen, ink, "%*.*s%*s", width, width, text, CELL_GAP, "");
}
