// The input is specs, a NUL, types, a NUL, and a payload.
#include "values/legacy.h"
#include "values/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *take_text(const uint8_t **data, size_t *size)
{
	char *text = g_strndup(*size ? (const char *)*data : "", *size);
	size_t taken = MIN(strlen(text) + 1, *size);
	*data += taken;
	*size -= taken;
	return text;
}

static void resolve_as_legacy(const char *specs)
{
	g_autofree char *item = g_strconcat("f@", specs, NULL);
	struct legacy_value_lines lines = {
		.argspec = item, .retauto = item, .auto_args = true, .syntax = PATTERN_GLOB
	};
	scoped(legacy_values) values = legacy_values_create(&lines);
	const char *arguments, *retval;
	legacy_values_resolve(values, &(struct legacy_function){ .symbol = "f", .module_path = "/m" },
			      &arguments, &retval);
	g_autofree struct value_list *list = value_list_parse(arguments, NULL);
	g_assert_true(list || !arguments);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *specs = take_text(&data, &size);
	g_autofree char *definitions = take_text(&data, &size);
	resolve_as_legacy(specs);
	scoped(value_types) types = value_types_create(NULL);
	value_types_add(types, definitions);
	g_autofree struct value_list *list = value_list_parse(specs, types);
	if (!list)
		return 0;

	uint64_t argument;
	g_assert_true(value_payload_size(list, data, size) <= (ssize_t)size);
	value_payload_argument(list, data, size, 1, &argument);
	g_autoptr(GString) text = g_string_new("");
	value_text_append(text, list, data, size, &(struct value_style){ .escape = ESCAPE_TERMINAL });
	value_dump_append(text, list, data, size, &(struct value_style){ .escape = ESCAPE_TERMINAL });
	g_assert_true(g_utf8_validate(text->str, (gssize)text->len, NULL) && !strchr(text->str, '\033'));
	return 0;
}
