#include "cmds/tui/report.h"

struct report_pane {
	struct pane pane;
	struct field_list fields;
	const struct field *key;
};

static struct subject subject_of(const struct pane *pane G_GNUC_UNUSED, const struct outline_row *row)
{
	return *row_subject(row->item);
}

static void draw_cells(const struct pane *pane, const struct outline_row *row, struct pen *pen)
{
	const struct report_pane *report = (const struct report_pane *)pane;
	pen_fields(pen, &report->fields, row ? row_subject(row->item) : NULL, report->key);
}

static void draw_label(const struct pane *pane G_GNUC_UNUSED, const struct outline_row *row, struct pen *pen)
{
	const struct subject *subject = row_subject(row->item);
	pen_name(pen, function_is_off_cpu(subject->function) ? INK_EVENT : INK_PLAIN, subject->name);
	pen_text(pen, INK_FAINT, subject->stats->counted ? " (counted)" : "");
}

static const struct pane_type report_type = {
	.label_title = "Function",
	.hints = "Enter slowest call  g callers  s sort  f fields  ? help",
	.cells = draw_cells,
	.label = draw_label,
	.subject = subject_of,
};

struct pane *report_pane_create(const struct trace *trace, const struct profile *profile,
				const struct field_list *fields, const struct ranking *ranking)
{
	const struct field *key = ranking->keys.fields[0];
	struct report_pane *report = pane_create(
		&report_type, sizeof(*report),
		g_strdup_printf("report: %zu functions by %s", profile->count, key ? key->name : "name"));
	report->fields = *fields;
	report->key = key;

	GArray *array = rows_of_profile(trace, profile);
	rows_sort(array, ranking);
	struct outline *outline = &report->pane.outline;
	const struct ranked_row *ranked = outline_keep(outline, g_array_free(array, FALSE));
	struct outline_row *rows = outline_add_children(outline, &outline->root, profile->count);
	for (size_t i = 0; i < profile->count; i++)
		rows[i].item = &ranked[i];
	return &report->pane;
}

struct outline_row *report_pane_find(struct pane *pane, const char *name)
{
	struct outline_row *root = &pane->outline.root;
	for (uint32_t i = 0; i < root->child_count; i++) {
		if (g_str_equal(row_subject(root->children[i].item)->name, name))
			return &root->children[i];
	}
	return NULL;
}
