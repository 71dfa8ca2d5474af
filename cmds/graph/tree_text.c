#include "cmds/graph/tree_text.h"

static size_t column_width(const struct table *table, const struct field *field)
{
	return cell_width(table, field) + (field->kind == FIELD_TID ? strlen("[]") : 0);
}

void tree_print_heading(const struct table *table, const char *name_title)
{
	for (size_t i = 0; i < table->fields.count; i++) {
		const struct field *field = table->fields.fields[i];
		const char *padding = field->kind == FIELD_TID       ? "   "
				      : field->kind == FIELD_ADDRESS ? "  "
								     : "";
		g_autofree char *capitals = g_ascii_strup(field->title, -1);
		g_autofree char *title = g_strconcat(capitals, padding, NULL);
		output_printf(table->out, "%c %*s", i ? ' ' : '#', (int)column_width(table, field), title);
	}
	if (table->fields.count)
		output_printf(table->out, "   %s%s\n", name_title, table->shows_source ? " [SOURCE]" : "");
}

void tree_print_row_start(const struct table *table, const struct ranked_row *row, const GString *lines)
{
	for (size_t i = 0; i < table->fields.count; i++) {
		const struct field *field = table->fields.fields[i];
		if (!row) {
			output_spaces(table->out, 2 + column_width(table, field));
			continue;
		}
		output_text(table->out, field->kind == FIELD_TID ? "  [" : "  ");
		cell_print(table, field, row);
		output_text(table->out, field->kind == FIELD_TID ? "]" : "");
	}
	if (table->fields.count)
		output_text(table->out, " : ");
	output_bytes(table->out, lines->str, lines->len);
}

void tree_print_spacer(const struct table *table, const GString *lines, const char *line)
{
	tree_print_row_start(table, NULL, lines);
	output_text(table->out, line);
	output_char(table->out, '\n');
}
