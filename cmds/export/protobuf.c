#include "cmds/export/protobuf.h"

#include "utils/append.h"

void proto_varint(GString *message, uint64_t value)
{
	append_commit(message, put_varint(append_reserve(message, 0), value));
}

void proto_number(GString *message, uint32_t field, uint64_t value)
{
	append_commit(message, put_number_field(append_reserve(message, 0), field, value));
}

// Leaves one byte for the length, which is enough for most.
size_t proto_open(GString *message, uint32_t field)
{
	append_commit(message, put_tag(append_reserve(message, 0), field, WIRE_BYTES) + 1);
	return message->len;
}

void proto_close(GString *message, size_t opened)
{
	char length[VARINT_MAX];
	size_t size = put_varint(length, message->len - opened) - length;
	message->str[opened - 1] = length[0];
	if (size > 1)
		g_string_insert_len(message, opened, length + 1, size - 1);
}

void proto_text(GString *message, uint32_t field, const char *text)
{
	size_t opened = proto_open(message, field);
	append_escaped(message, ESCAPE_TERMINAL, text, strlen(text));
	proto_close(message, opened);
}
