// What text.c and dump.c share.
#pragma once

#include "utils/append.h"
#include "values/text.h"

struct printer {
	GString *to;
	const struct value_types *types;
	const struct value_style *style;
	unsigned depth;
	unsigned members_shown;
};

// For text that no kind of escaping changes.
static inline void add_plain(struct printer *printer, const char *text)
{
	append_text(printer->to, text);
}

static inline void add_escaped(struct printer *printer, const void *text, size_t size)
{
	append_escaped(printer->to, printer->style->escape, text, size);
}

static inline void add_text(struct printer *printer, const char *text)
{
	add_escaped(printer, text, strlen(text));
}

static inline void add_signed(struct printer *printer, int64_t number)
{
	char *to = append_reserve(printer->to, 0);
	append_commit(printer->to, number >= 0 ? put_uint(to, number) : put_int(to, number));
}

static inline void add_hex(struct printer *printer, uint64_t number)
{
	char *to = append_reserve(printer->to, 2);
	append_commit(printer->to, put_hex(number ? put_literal(to, "0x") : to, number));
}

static inline void add_type_name(struct printer *printer, const struct value_spec *spec)
{
	if (spec->type_name)
		add_escaped(printer, spec->type_name, strcspn(spec->type_name, "#"));
}

static inline const char *find_symbol(const struct printer *printer, uint64_t address)
{
	const struct value_style *style = printer->style;
	return address && style->find_symbol ? style->find_symbol(style->context, address) : NULL;
}

void printer_add_value(struct printer *printer, const struct value *value);
void printer_add_enumerators(struct printer *printer, const struct value *value);
