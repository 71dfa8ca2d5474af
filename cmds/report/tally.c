#include "cmds/report/tally.h"

#include <inttypes.h>

#include "utils/option.h"

// A column as it is printed: under --diff-policy=full, a count has three.
struct shown {
	unsigned column;
	enum side side;
	char *title;
	size_t width;
};

struct printing {
	const struct tally *tally;
	const struct report_options *options;
	struct output *out;
	GArray *keys;             // unsigned: columns
	GArray *shown;            // struct shown
	GHashTable *by_base_name; // the one path that ends in it, or ""
};

void tally_start(struct tally *tally)
{
	tally->rows = g_ptr_array_new_with_free_func(g_free);
	tally->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void tally_clear(struct tally *tally)
{
	g_clear_pointer(&tally->rows, g_ptr_array_unref);
	g_clear_pointer(&tally->by_key, g_hash_table_unref);
}

struct tally_row *tally_row(struct tally *tally, char *key)
{
	struct tally_row *row = g_hash_table_lookup(tally->by_key, key);
	if (!row) {
		row = g_new0(struct tally_row, 1);
		g_ptr_array_add(tally->rows, row);
	}
	g_hash_table_insert(tally->by_key, key, row);
	return row;
}

static int64_t number_of(const struct tally_row *row, unsigned column, enum side side)
{
	if (side != SIDE_CHANGE)
		return row->numbers[side][column];
	int64_t base = row->numbers[SIDE_BASE][column], other = row->numbers[SIDE_OTHER][column];
	return base == TALLY_NONE || other == TALLY_NONE ? TALLY_NONE : (int64_t)((uint64_t)other - base);
}

static int64_t rank_of(const struct report_options *options, const struct tally_row *row, unsigned column)
{
	int64_t number = number_of(row, column, options->diff ? options->sort_column : SIDE_BASE);
	return number == TALLY_NONE || options->diff_policy.keeps_sign ? number : ABS(number);
}

static int compare_numbers(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

static gint compare_rows(gconstpointer left, gconstpointer right, gpointer context)
{
	const struct printing *printing = context;
	const struct tally_row *a = *(struct tally_row *const *)left, *b = *(struct tally_row *const *)right;
	int order = 0;
	for (guint i = 0; !order && i < printing->keys->len; i++) {
		unsigned column = g_array_index(printing->keys, unsigned, i);
		enum tally_kind kind = printing->tally->columns[column].kind;
		if (kind == TALLY_COUNT)
			order = compare_numbers(rank_of(printing->options, b, column),
						rank_of(printing->options, a, column));
		else if (kind == TALLY_NUMBER)
			order = compare_numbers(a->numbers[SIDE_BASE][column], b->numbers[SIDE_BASE][column]);
		else
			order = strcmp(a->texts[column], b->texts[column]);
	}
	return order;
}

static struct error *find_column(const struct tally *tally, const char *word, unsigned *ret)
{
	const char *names[TALLY_MAX_COLUMNS + 1] = { 0 };
	for (unsigned i = 0; tally->columns[i].name; i++) {
		names[i] = tally->columns[i].name;
		if (tally->columns[i].title && !g_ascii_strcasecmp(word, tally->columns[i].title))
			word = names[i];
	}
	int index = 0;
	struct error *err = option_find_choice(names, word, &index);
	*ret = index;
	return err;
}

static struct error *add_key(struct printing *printing, const char *word)
{
	unsigned column;
	struct error *err = find_column(printing->tally, word, &column);
	g_array_append_val(printing->keys, column);
	return error_with_status(error_wrap(err, "--sort"), 255);
}

static struct error *choose_keys(struct printing *printing)
{
	const GPtrArray *words = printing->options->sort_keys;
	struct error *err = NULL;
	for (guint i = 0; !err && words && i < words->len; i++)
		err = add_key(printing, words->pdata[i]);
	for (const char *const *word = printing->tally->default_keys; !err && *word; word++)
		err = add_key(printing, *word);
	return err;
}

static void show_column(struct printing *printing, unsigned column, bool is_json)
{
	static const char *const side_names[] = { "base", "other", "change" };
	const struct tally_column *definition = &printing->tally->columns[column];
	const char *title = is_json || !definition->title ? definition->name : definition->title;
	bool has_change = printing->options->diff && definition->kind == TALLY_COUNT;
	bool has_sides = has_change && (printing->options->diff_policy.is_full || is_json);
	for (enum side side = has_change && !has_sides ? SIDE_CHANGE : SIDE_BASE;
	     side <= (has_change ? SIDE_CHANGE : SIDE_BASE); side++) {
		struct shown shown = { .column = column, .side = side };
		shown.title =
			has_sides ? g_strdup_printf(is_json ? "%s_%s" : "%s (%s)", title, side_names[side])
				  : g_strdup(title);
		g_array_append_val(printing->shown, shown);
	}
}

static struct error *choose_columns(struct printing *printing, const struct common_options *options)
{
	g_auto(GStrv) words = g_strsplit(options->fields ? options->fields : "", ",", 0);
	bool is_json = options->format == FORMAT_JSON;
	for (unsigned column = 0; !*words && printing->tally->columns[column].name; column++)
		if (printing->tally->columns[column].title)
			show_column(printing, column, is_json);
	for (char **word = words; *word; word++) {
		unsigned column;
		struct error *err = find_column(printing->tally, g_strstrip(*word), &column);
		if (err)
			return error_wrap(err, "--output-fields");
		show_column(printing, column, is_json);
	}
	return NULL;
}

static enum tally_kind kind_of(const struct printing *printing, const struct shown *shown)
{
	return printing->tally->columns[shown->column].kind;
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

static void note_path(struct printing *printing, const char *path)
{
	const char *known = g_hash_table_lookup(printing->by_base_name, base_name(path));
	g_hash_table_insert(printing->by_base_name, (char *)base_name(path),
			    (char *)(!known || g_str_equal(known, path) ? path : ""));
}

static char *cell_text(const struct printing *printing, const struct shown *shown,
		       const struct tally_row *row, enum output_format format)
{
	bool is_for_people = format != FORMAT_CSV && format != FORMAT_JSON;
	if (kind_of(printing, shown) <= TALLY_NUMBER) {
		int64_t number = number_of(row, shown->column, shown->side);
		if (number == TALLY_NONE)
			return g_strdup(format == FORMAT_JSON ? "null" : "X");
		return g_strdup_printf("%s%" PRId64,
				       is_for_people && shown->side == SIDE_CHANGE && number >= 0 ? "+" : "",
				       number);
	}
	const char *text = row->texts[shown->column];
	if (format == FORMAT_CSV)
		return escape_csv_cell(text);
	if (is_for_people && kind_of(printing, shown) == TALLY_PATH &&
	    !g_strcmp0(g_hash_table_lookup(printing->by_base_name, base_name(text)), text))
		text = base_name(text);
	return escape_text(is_for_people ? ESCAPE_TERMINAL : ESCAPE_JSON, text);
}

#define FOR_EACH_SHOWN(shown, printing)                                \
	for (struct shown * (shown) = (void *)(printing)->shown->data; \
	     (shown) < &g_array_index((printing)->shown, struct shown, (printing)->shown->len); (shown)++)

static void measure(struct printing *printing)
{
	const GPtrArray *rows = printing->tally->rows;
	FOR_EACH_SHOWN (shown, printing) {
		shown->width = strlen(shown->title);
		for (guint i = 0; kind_of(printing, shown) == TALLY_PATH && i < rows->len; i++)
			note_path(printing, ((struct tally_row *)rows->pdata[i])->texts[shown->column]);
		for (guint i = 0; i < rows->len; i++) {
			g_autofree char *text = cell_text(printing, shown, rows->pdata[i], FORMAT_NORMAL);
			shown->width = MAX(shown->width, (size_t)g_utf8_strlen(text, -1));
		}
	}
}

// `row` is NULL for the heading, and `is_rule` for the line under it.
static void print_line(const struct printing *printing, const struct tally_row *row, bool is_rule)
{
	size_t spaces = 0;
	FOR_EACH_SHOWN (shown, printing) {
		g_autofree char *text = row       ? cell_text(printing, shown, row, FORMAT_NORMAL)
					: is_rule ? g_strnfill(shown->width, '=')
						  : g_strdup(shown->title);
		size_t padding = shown->width - g_utf8_strlen(text, -1);
		bool is_number = kind_of(printing, shown) <= TALLY_NUMBER;
		spaces += 2 + (is_number ? padding : 0);
		if (*text) {
			output_spaces(printing->out, spaces);
			output_name(printing->out, text);
			spaces = 0;
		}
		spaces += is_number ? 0 : padding;
	}
	output_char(printing->out, '\n');
}

static void print_text(struct printing *printing)
{
	measure(printing);
	print_line(printing, NULL, false);
	print_line(printing, NULL, true);
	for (guint i = 0; i < printing->tally->rows->len; i++)
		print_line(printing, printing->tally->rows->pdata[i], false);
}

static void print_csv(const struct printing *printing)
{
	const struct shown *first = (const void *)printing->shown->data;
	FOR_EACH_SHOWN (shown, printing)
		output_printf(printing->out, "%c%s", shown == first ? '#' : ',', shown->title);
	for (guint i = 0; i < printing->tally->rows->len; i++) {
		FOR_EACH_SHOWN (shown, printing) {
			g_autofree char *text =
				cell_text(printing, shown, printing->tally->rows->pdata[i], FORMAT_CSV);
			output_printf(printing->out, "%c%s", shown == first ? '\n' : ',', text);
		}
	}
	output_char(printing->out, '\n');
}

static void print_json(const struct printing *printing)
{
	const struct shown *first = (const void *)printing->shown->data;
	output_printf(printing->out, "{\"%s\":[", printing->tally->list_key);
	for (guint i = 0; i < printing->tally->rows->len; i++) {
		output_text(printing->out, i ? ",\n" : "\n");
		FOR_EACH_SHOWN (shown, printing) {
			g_autofree char *text =
				cell_text(printing, shown, printing->tally->rows->pdata[i], FORMAT_JSON);
			const char *quote = kind_of(printing, shown) <= TALLY_NUMBER ? "" : "\"";
			output_printf(printing->out, "%c\"%s\":%s%s%s", shown == first ? '{' : ',',
				      shown->title, quote, text, quote);
		}
		output_char(printing->out, '}');
	}
	output_text(printing->out, "\n]}\n");
}

static void clear_shown(gpointer shown)
{
	g_free(((struct shown *)shown)->title);
}

struct error *tally_print(struct tally *tally, const struct options *options,
			  const struct recordings *recordings)
{
	g_autoptr(GArray) keys = g_array_new(false, false, sizeof(unsigned));
	g_autoptr(GArray) shown = g_array_new(false, false, sizeof(struct shown));
	g_autoptr(GHashTable) by_base_name = g_hash_table_new(g_str_hash, g_str_equal);
	g_array_set_clear_func(shown, clear_shown);
	struct printing printing = { tally, &options->report, NULL, keys, shown, by_base_name };
	scoped(output) out = NULL;
	struct error *err = choose_keys(&printing);
	if (err || (err = choose_columns(&printing, &options->common)) ||
	    (err = options_open_output(options, &out)))
		return err;
	printing.out = out;
	g_ptr_array_sort_with_data(tally->rows, compare_rows, &printing);

	if (options->common.format == FORMAT_CSV) {
		print_csv(&printing);
	} else if (options->common.format == FORMAT_JSON) {
		print_json(&printing);
	} else {
		if (options->report.diff)
			recordings_print_diff_heading(recordings, out);
		print_text(&printing);
	}
	return output_finish(out);
}
