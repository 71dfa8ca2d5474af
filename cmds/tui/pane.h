// An outline on the screen, between a heading and a status line, with the keys that all views share.
#pragma once

#include "cmds/tui/outline.h"
#include "cmds/tui/screen.h"
#include "trace/profile/fields.h"

struct pane;

// Only `label` is required.
struct pane_type {
	bool is_tree;
	const char *label_title;
	const char *hints;
	void (*load)(struct outline *outline, struct outline_row *row);
	// The cells before the tree; their titles if `row` is NULL.
	void (*cells)(const struct pane *pane, const struct outline_row *row, struct pen *pen);
	void (*label)(const struct pane *pane, const struct outline_row *row, struct pen *pen);
	// The name that a search looks at, and the function if there is one.
	struct subject (*subject)(const struct pane *pane, const struct outline_row *row);
	// In place of looking at every row. NULL if nothing matches.
	struct outline_row *(*find)(struct pane *pane, int step);
	void (*clear)(struct pane *pane);
};

// The first member of each view.
struct pane {
	struct outline outline;
	const struct pane_type *type;
	char *title;
	struct outline_row *cursor; // NULL if there are no rows
	struct outline_row *top;
	int scroll; // columns that the labels are moved to the left
};

// Returns `size` bytes that start with a pane and are otherwise zero. Takes the title.
void *pane_create(const struct pane_type *type, size_t size, char *title);
void pane_destroy(struct pane *pane);
DEFINE_SCOPED(pane, pane_destroy)

void pane_draw(struct pane *pane);
// False if the key is not one of the shared ones.
bool pane_handle_key(struct pane *pane, int key);
void pane_go_to(struct pane *pane, struct outline_row *row); // NULL stays put
void pane_go_to_end(struct pane *pane);
void pane_center(struct pane *pane);
struct subject pane_subject(const struct pane *pane); // at the cursor; without a name if there is none
// Unfolds the row and all below it, unless that is more than `limit` rows. False if it stopped short.
bool pane_unfold_all(struct pane *pane, struct outline_row *row, size_t limit);

// The search and the message belong to the screen, so they outlast a change of pane.
bool pane_matches(const char *name);
void pane_say(const char *format, ...) G_GNUC_PRINTF(1, 2); // until the next key
void pane_say_busy(void);                                   // shows at once
void pane_forget(void);

// For pane types.
void pen_name(struct pen *pen, enum ink ink, const char *name); // marks a match
void pen_duration(struct pen *pen, uint64_t ns);
void pen_share(struct pen *pen, double share);
// With no subject, the titles; that of `key` is marked.
void pen_fields(struct pen *pen, const struct field_list *fields, const struct subject *subject,
		const struct field *key);
#define SHARE_WIDTH 6
