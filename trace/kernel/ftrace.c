#include "trace/kernel/ftrace.h"

#include <string.h>

#include "utils/library.h"

struct tracefs_library ftrace;

struct error *ftrace_load(void)
{
	static const char *const names[] = {
#define X(name) #name,
		TRACEFS_FUNCTIONS(X)
#undef X
			NULL
	};
	return library_bind("libtracefs.so.1", "libtracefs1", names, &ftrace);
}

struct tep_event *ftrace_parse_format(struct tep_handle *parser, const char *group, const char *text)
{
	struct tep_event *event = NULL;
	// We need only the fields, and the library cannot parse every kernel's print formats.
	const char *print = text ? strstr(text, "\nprint fmt:") : NULL;
	g_autofree char *fields =
		print ? g_strdup_printf("%.*s\nprint fmt: \"\"\n", (int)(print - text), text) : NULL;
	return fields && !ftrace.tep_parse_format(parser, &event, fields, strlen(fields), group) ? event
												 : NULL;
}

uint64_t ftrace_number(const struct tep_format_field *field, const uint8_t *event, size_t size)
{
	uint64_t number = 0;
	if (field->offset >= 0 && field->size >= 0 && (size_t)field->offset + field->size <= size)
		memcpy(&number, event + field->offset, MIN((size_t)field->size, sizeof(number)));
	return number;
}

static struct event_field describe_field(const struct tep_format_field *format)
{
	bool is_array = format->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC);
	struct event_field field = { .name = format->name,
				     .kind = format->flags & TEP_FIELD_IS_POINTER  ? EVENT_FIELD_HEX
					     : format->flags & TEP_FIELD_IS_SIGNED ? EVENT_FIELD_SIGNED
										   : EVENT_FIELD_UNSIGNED,
				     .size = MIN(is_array ? format->elementsize : (unsigned)format->size,
						 UINT8_MAX),
				     .alignment = 1,
				     .flags = is_array ? EVENT_FIELD_SEQUENCE : 0 };
	// The library takes any array of bytes for a string.
	if (is_array && field.size == 1 && !(format->flags & TEP_FIELD_IS_POINTER) &&
	    strstr(format->type, "char") && !strstr(format->type, "unsigned"))
		field.kind = EVENT_FIELD_CHAR;
	if (!event_field_is_valid(&field))
		field = (struct event_field){ format->name, EVENT_FIELD_HEX, 1, 1, EVENT_FIELD_SEQUENCE };
	return field;
}

GArray *ftrace_describe_fields(const struct tep_event *format)
{
	GArray *fields = g_array_new(false, false, sizeof(struct event_field));
	for (const struct tep_format_field *field = format->format.fields; field; field = field->next) {
		struct event_field described = describe_field(field);
		g_array_append_val(fields, described);
	}
	return fields;
}

static void append_field(GByteArray *payload, const struct tep_format_field *format,
			 const struct event_field *field, const uint8_t *event, size_t event_size)
{
	// A size of 0 stands for all the rest.
	uint32_t start = format->offset, size = format->size ? (uint32_t)format->size : UINT32_MAX;
	if (format->flags & TEP_FIELD_IS_DYNAMIC) {
		uint32_t location = ftrace_number(format, event, event_size);
		start = (location & UINT16_MAX) + (format->flags & TEP_FIELD_IS_RELATIVE ? start + size : 0);
		size = location >> 16;
	}
	start = MIN(start, event_size);
	uint16_t length = MIN(size, event_size - start);
	if (field->kind == EVENT_FIELD_CHAR)
		length = strnlen((const char *)event + start, length);
	if (field->flags & EVENT_FIELD_SEQUENCE)
		g_byte_array_append(payload, (const void *)&length, sizeof(length));
	g_byte_array_append(payload, event + start, length);
}

void ftrace_append_fields(const struct tep_event *format, const struct event_field *fields,
			  const uint8_t *event, size_t size, GByteArray *payload)
{
	for (const struct tep_format_field *field = format->format.fields; field; field = field->next)
		append_field(payload, field, fields++, event, size);
}

bool ftrace_find_call_format(struct tep_event *event, struct call_format *format)
{
	if (!event)
		return false;
	struct call_format found = { event->id, ftrace.tep_find_any_field(event, "common_type"),
				     ftrace.tep_find_any_field(event, "common_pid"),
				     ftrace.tep_find_any_field(event, "func"),
				     ftrace.tep_find_any_field(event, "depth") };
	if (!found.type || !found.tid || !found.address || !found.depth)
		return false;
	*format = found;
	return true;
}
