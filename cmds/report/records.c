#include "cmds/report/table.h"

static bool is_json(const struct table *table)
{
	return table->format == FORMAT_JSON;
}

static bool shows_both_sides(const struct table *table, const struct field *field)
{
	return table->diff && table->diff->is_full && field_has_change(field);
}

static void print_csv_titles(const struct table *table, const struct record_shape *shape)
{
	output_text(table->out, shape->is_tree ? "#Id,Parent," : "#");
	for (size_t i = 0; i < table->fields.count; i++) {
		const char *title = table->fields.fields[i]->title;
		if (shows_both_sides(table, table->fields.fields[i]))
			output_printf(table->out, "%s (base),%s (other),%s (diff),", title, title, title);
		else
			output_printf(table->out, "%s,", title);
	}
	output_printf(table->out, "%s%s%s\n", shape->has_counted ? "Counted," : "", shape->name_title,
		      table->shows_source ? ",Source" : "");
}

void records_begin(const struct table *table, const struct record_shape *shape)
{
	if (is_json(table))
		output_printf(table->out, "{\"time_unit\":\"ns\",\"%s\":[", shape->list_key);
	else
		print_csv_titles(table, shape);
}

void records_end(const struct table *table)
{
	if (is_json(table))
		output_text(table->out, "\n]}\n");
}

static void print_key(const struct table *table, const char *name)
{
	if (!is_json(table))
		return;
	char *to = put_literal(output_reserve(table->out, strlen(name)), "\"");
	for (; *name; name++)
		*to++ = *name == '-' ? '_' : *name;
	output_commit(table->out, put_literal(to, "\":"));
}

static void print_number(const struct table *table, const char *key, uint64_t value)
{
	print_key(table, key);
	output_uint(table->out, value);
	output_char(table->out, ',');
}

static void print_string(const struct table *table, const char *key, const char *text)
{
	g_autofree char *escaped = is_json(table) ? escape_text(ESCAPE_JSON, text) : escape_csv_cell(text);
	print_key(table, key);
	output_printf(table->out, is_json(table) ? "\"%s\"" : "%s", escaped);
}

// Timestamps and addresses are strings in JSON, whose readers would round them.
static void print_value(const struct table *table, const struct field *field, const char *key, int64_t value)
{
	char text[2 * PUT_MAX];
	if (field->kind == FIELD_TIMESTAMP || field->kind == FIELD_ADDRESS) {
		*(field->kind == FIELD_ADDRESS ? put_hex(put_literal(text, "0x"), value)
					       : put_timestamp(text, value, 0)) = '\0';
		print_string(table, key, text);
	} else if (field->kind == FIELD_PERCENT) {
		print_key(table, key);
		output_printf(table->out, "%.2f", (double)value / PERCENT_SCALE);
	} else {
		print_key(table, key);
		output_commit(table->out, put_int(output_reserve(table->out, 0), value));
	}
	output_char(table->out, ',');
}

static void print_percent(const struct table *table, const struct field *field, const struct ranked_row *row)
{
	print_key(table, "percent");
	if (row_has_percent(row, field))
		output_printf(table->out, "%.2f", row_change_percent(row, field));
	else if (is_json(table))
		output_text(table->out, "null");
}

static void print_sides(const struct table *table, const struct field *field, const struct ranked_row *row)
{
	print_value(table, field, "base", row_value(row, SIDE_BASE, field));
	print_value(table, field, "other", row_value(row, SIDE_OTHER, field));
}

static void print_field(const struct table *table, const struct field *field, const struct ranked_row *row)
{
	if (field->text) {
		g_autofree char *text = field_cpu_text(field, row_subject(row));
		print_string(table, field->name, text);
		output_char(table->out, ',');
	} else if (!table->diff || !field_has_change(field)) {
		print_value(table, field, field->name, field->get(row_subject(row)));
	} else if (is_json(table)) {
		print_key(table, field->name);
		output_char(table->out, '{');
		print_sides(table, field, row);
		print_value(table, field, "change", row_change(row, field));
		print_percent(table, field, row);
		output_text(table->out, "},");
	} else {
		if (shows_both_sides(table, field))
			print_sides(table, field, row);
		if (table->diff->by_percent && field->kind == FIELD_DURATION) {
			print_percent(table, field, row);
			output_char(table->out, ',');
		} else {
			print_value(table, field, NULL, row_change(row, field));
		}
	}
}

void records_add(const struct table *table, const struct record_shape *shape, struct record_place place,
		 const struct ranked_row *row)
{
	if (is_json(table))
		output_text(table->out, place.id > 1 ? ",\n{" : "\n{");
	if (shape->is_tree) {
		print_number(table, "id", place.id);
		print_number(table, "parent", place.parent_id);
	}
	for (size_t i = 0; i < table->fields.count; i++)
		print_field(table, table->fields.fields[i], row);
	if (shape->has_counted)
		print_number(table, "counted", row_counted(row));
	print_string(table, "name", row_subject(row)->name);
	if (table->shows_source) {
		g_autofree char *source =
			trace_function_source(row_subject(row)->trace, row_subject(row)->function);
		output_char(table->out, ',');
		print_string(table, "source", source ? source : "");
	}
	output_char(table->out, is_json(table) ? '}' : '\n');
}
