// The data inside the page: named lists of numbers or of texts. Each is a line "NAME KIND COUNT SIZE" and
// then SIZE bytes, which are varints or lines. page/payload.js reads them.
#pragma once

#include "cmds/export/protobuf.h"
#include "utils/append.h"
#include "utils/output.h"

struct list {
	GString *bytes;
	uint64_t count;
	bool holds_text;
};

struct payload;

struct payload *payload_create(void);
void payload_destroy(struct payload *payload);
DEFINE_SCOPED(payload, payload_destroy)

// These begin an empty list, in place of any that has the name. Names are "table.column".
struct list *payload_numbers(struct payload *payload, const char *name);
struct list *payload_texts(struct payload *payload, const char *name);
void payload_set_number(struct payload *payload, const char *name, uint64_t value);
// The place of a function's name in the list "functions.name", which gains it if it is new.
uint32_t payload_name(struct payload *payload, uint32_t name);

// Deflated, in base64, so that no byte of a trace can mean anything to the HTML parser.
void payload_write(const struct payload *payload, struct output *out);

static inline void list_add(struct list *list, uint64_t value)
{
	append_commit(list->bytes, put_varint(append_reserve(list->bytes, 0), value));
	list->count++;
}

void list_add_text(struct list *list, const char *text); // untrusted; NULL is ""
