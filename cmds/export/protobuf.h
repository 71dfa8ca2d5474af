// Writes the protocol buffer wire format. put_*() go into reserved memory; proto_*() append to a message.
#pragma once

#include <glib.h>
#include <stdint.h>

#define VARINT_MAX 10

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
};

static inline char *put_varint(char *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = (char)(value | 0x80);
	*to++ = (char)value;
	return to;
}

static inline char *put_tag(char *to, uint32_t field, enum wire_type type)
{
	return put_varint(to, field << 3 | type);
}

static inline char *put_number_field(char *to, uint32_t field, uint64_t value)
{
	return put_varint(put_tag(to, field, WIRE_VARINT), value);
}

void proto_varint(GString *message, uint64_t value); // an element of a packed field
void proto_number(GString *message, uint32_t field, uint64_t value);
void proto_text(GString *message, uint32_t field, const char *text); // untrusted: made printable UTF-8

// What is appended between these two is a nested message, or a packed field.
size_t proto_open(GString *message, uint32_t field);
void proto_close(GString *message, size_t opened);
