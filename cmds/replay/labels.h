// What replay prints for each function, escaped and coloured once.
#pragma once

#include "cmds/fragments.h"
#include "cmds/options.h"
#include "trace/walk.h"

// Each line is that of a call without values, newline included.
enum label_kind {
	LINE_OPENING, // f() {
	LINE_CLOSING, // } /* f */
	LINE_WHOLE,   // f();
	LABEL_NAME,   // f
	LABEL_KINDS
};

struct labels {
	const struct options *options;
	struct trace *trace;
	struct walk *walk;
	enum markup markup;
	struct fragments texts[LABEL_KINDS]; // by function
};

void labels_clear(struct labels *labels);
const struct fragment *labels_make(struct labels *labels, uint32_t function, enum label_kind kind);
// " /* text */", or "" for NULL or under --no-comment; for g_free().
char *labels_comment(const struct labels *labels, const char *text);
// " /* a.c:6 from a.c:7 */" for a call whose return address was recorded; for g_free().
char *labels_callsite_comment(const struct labels *labels, const struct trace_task *task,
			      const struct event *event);

static inline struct fragment labels_get(struct labels *labels, uint32_t function, enum label_kind kind)
{
	const struct fragment *known = fragment_find(&labels->texts[kind], function);
	return *(known ? known : labels_make(labels, function, kind));
}

// A plain line cut apart, so that values can go in between. Not for time off the CPU.
struct line_parts {
	struct fragment name;    // or the closing brace
	struct fragment comment; // with the newline
	bool lacks_parentheses;  // a fully demangled name brings its own
};

static inline struct line_parts labels_get_parts(struct labels *labels, uint32_t function,
						 enum label_kind kind)
{
	struct fragment line = labels_get(labels, function, kind);
	size_t name_size = kind == LINE_CLOSING ? strlen("}") : labels_get(labels, function, LABEL_NAME).size;
	bool lacks_parentheses = line.text[name_size] == '(';
	size_t comment = name_size + (lacks_parentheses ? strlen("()") : 0) +
			 (kind == LINE_OPENING ? strlen(" {")
			  : kind == LINE_WHOLE ? strlen(";")
					       : 0);
	return (struct line_parts){ { line.text, name_size },
				    { line.text + comment, line.size - comment },
				    lacks_parentheses };
}
