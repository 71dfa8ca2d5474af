#include "cmds/export/protobuf.h"

#include "utils/escape.h"

void proto_varint(GString *message, uint64_t value)
{
	char bytes[VARINT_MAX];
	g_string_append_len(message, bytes, put_varint(bytes, value) - bytes);
}

void proto_number(GString *message, uint32_t field, uint64_t value)
{
	char bytes[2 * VARINT_MAX];
	g_string_append_len(message, bytes, put_number_field(bytes, field, value) - bytes);
}

size_t proto_open(GString *message, uint32_t field)
{
	char bytes[VARINT_MAX];
	return g_string_append_len(message, bytes, put_tag(bytes, field, WIRE_BYTES) - bytes)->len;
}

void proto_close(GString *message, size_t opened)
{
	char bytes[VARINT_MAX];
	g_string_insert_len(message, opened, bytes, put_varint(bytes, message->len - opened) - bytes);
}

void proto_bytes(GString *message, uint32_t field, const char *bytes, size_t size)
{
	proto_open(message, field);
	proto_varint(message, size);
	g_string_append_len(message, bytes, size);
}

void proto_text(GString *message, uint32_t field, const char *text)
{
	g_autofree char *printable = escape_text(ESCAPE_TERMINAL, text);
	proto_bytes(message, field, printable, strlen(printable));
}
