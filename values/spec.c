#include "values/spec.h"

#include <inttypes.h>
#include <string.h>

static const struct format_def {
	const char *word;
	enum value_format format;
	uint16_t default_size;
} formats[] = {
	// A word comes before those that it starts with.
	{ "str", VALUE_STR, 0 },
	{ "sv", VALUE_STRING_VIEW, 0 },
	{ "s", VALUE_C_STRING, 0 },
	{ "S", VALUE_STD_STRING, 0 },
	{ "d", VALUE_NUMBER, VALUE_WORD_SIZE },
	{ "i", VALUE_SIGNED, VALUE_WORD_SIZE },
	{ "u", VALUE_UNSIGNED, VALUE_WORD_SIZE },
	{ "x", VALUE_HEX, VALUE_WORD_SIZE },
	{ "o", VALUE_OCTAL, VALUE_WORD_SIZE },
	{ "c", VALUE_CHAR, 1 },
	{ "f", VALUE_FLOAT, sizeof(double) },
	{ "p", VALUE_POINTER, VALUE_WORD_SIZE },
	{ "e", VALUE_ENUM, VALUE_WORD_SIZE },
	{ "t", VALUE_STRUCT, 0 },
	{ "T", VALUE_STRUCT_POINTER, 0 },
	{ "repr", VALUE_REPR, 0 },
	{ "missing", VALUE_MISSING, 1 },
};

static const char *const role_words[] = {
	[ROLE_ARGUMENT] = "arg",
	[ROLE_FLOAT_ARGUMENT] = "fparg",
	[ROLE_RETVAL] = "retval",
};

// Not g_intern_string(), which leaks its table each time that grows.
const char *value_name_intern(const char *name)
{
	static GMutex lock;
	static GStringChunk *names;
	g_mutex_lock(&lock);
	if (!names)
		names = g_string_chunk_new(1 << 12);
	name = g_string_chunk_insert_const(names, name);
	g_mutex_unlock(&lock);
	return name;
}

static bool skip_word(const char **text, const char *word)
{
	if (g_ascii_strncasecmp(*text, word, strlen(word)))
		return false;
	*text += strlen(word);
	return true;
}

static bool take_number(const char **text, uint64_t min, uint64_t max, uint64_t *ret)
{
	if (!g_ascii_isdigit(**text))
		return false;
	*ret = g_ascii_strtoull(*text, (char **)text, 10);
	return *ret >= min && *ret <= max;
}

static bool is_struct(const struct value_spec *spec)
{
	return spec->format == VALUE_STRUCT || spec->format == VALUE_STRUCT_POINTER;
}

static bool take_size(const char **text, struct value_spec *spec)
{
	uint64_t number;
	if (!g_ascii_isdigit(**text))
		return !is_struct(spec);
	if (!take_number(text, 0, UINT16_MAX, &number))
		return false;
	if (is_struct(spec)) {
		spec->size = number;
		return true;
	}

	if (spec->size)
		spec->size = number / 8;
	if (spec->format == VALUE_FLOAT)
		return number == 32 || number == 64 || number == 80 || number == 128;
	return number == 8 || number == 16 || number == 32 || number == 64 ||
	       (number == 128 && strchr("diux", spec->format));
}

bool value_format_parse(const char **text, struct value_spec *spec)
{
	const struct format_def *def = formats;
	while (def < formats + G_N_ELEMENTS(formats) && !g_str_has_prefix(*text, def->word))
		def++;
	if (def < formats + G_N_ELEMENTS(formats)) {
		*text += strlen(def->word);
		spec->format = def->format;
		spec->size = def->default_size;
	} else if (!g_ascii_isdigit(**text)) {
		return false;
	}
	if (!take_size(text, spec))
		return false;

	if ((spec->format == VALUE_ENUM || is_struct(spec)) && skip_word(text, ":")) {
		g_autofree char *name = g_strndup(*text, strcspn(*text, "%,"));
		spec->type_name = value_name_intern(name);
		*text += strlen(name);
	}
	return (!**text || **text == '%' || **text == ',') && (spec->format != VALUE_ENUM || spec->type_name);
}

static bool take_register(const char **text, char name[8])
{
	size_t length = 0;
	for (; g_ascii_isalnum(**text) && length < 7; (*text)++)
		name[length++] = g_ascii_tolower(**text);
	return length;
}

static bool parse_place(const char *text, struct value_place *place)
{
	place->is_indirect = skip_word(&text, "*");
	if (skip_word(&text, "stack")) {
		place->kind = PLACE_STACK;
		skip_word(&text, "+");
		return take_number(&text, 1, VALUE_MAX_INDEX, &place->number) && !*text;
	}
	if (skip_word(&text, "=")) {
		place->kind = PLACE_CONSTANT;
		return take_number(&text, 0, UINT64_MAX, &place->number) && !*text;
	}

	place->kind = PLACE_REGISTERS;
	if (!take_register(&text, place->registers[0]))
		return false;
	if (skip_word(&text, "+")) {
		uint64_t offset = VALUE_WORD_SIZE;
		if (!take_register(&text, place->registers[1]) ||
		    (skip_word(&text, ":") && !take_number(&text, 1, VALUE_QUAD_SIZE, &offset)))
			return false;
		place->second_offset = offset;
	}
	return !*text;
}

static bool take_role(const char **text, enum value_role *role)
{
	for (*role = 0; *role < G_N_ELEMENTS(role_words); (*role)++) {
		if (skip_word(text, role_words[*role]))
			return true;
	}
	return false;
}

bool value_spec_is_word(const char *word)
{
	enum value_role role;
	if (!take_role(&word, &role))
		return false;
	word += strspn(word, "0123456789");
	return !*word || *word == '/' || *word == '%';
}

struct error *value_spec_parse(const char *word, struct value_spec *spec)
{
	const char *text = word;
	uint64_t index = 1;
	*spec = (struct value_spec){ .format = VALUE_NUMBER, .size = VALUE_WORD_SIZE };
	if (!take_role(&text, &spec->role) ||
	    (spec->role != ROLE_RETVAL && !take_number(&text, 1, VALUE_MAX_INDEX, &index)) ||
	    (*text && *text != '/' && *text != '%'))
		return error_create("'%s' is not argN, fpargN or retval, with N from 1 to %d", word,
				    VALUE_MAX_INDEX);
	spec->index = index;

	if (spec->role == ROLE_FLOAT_ARGUMENT)
		spec->format = VALUE_FLOAT;
	if (skip_word(&text, "/") && !value_format_parse(&text, spec))
		return error_create(
			"'%s' has an unknown format; use d, i, u, x, o or p with an optional 8, "
			"16, 32 or 64, or c, s, S, sv, str, f32, f64, f80, f128, e:NAME or tBYTES",
			word);
	if (spec->role == ROLE_FLOAT_ARGUMENT && spec->format != VALUE_FLOAT)
		return error_create("'%s' is a floating argument, so its format is 32, 64, 80 or 128", word);
	if (spec->role == ROLE_ARGUMENT && spec->format == VALUE_FLOAT)
		spec->role = ROLE_FLOAT_ARGUMENT;

	if (skip_word(&text, "%") && !parse_place(text, &spec->place))
		return error_create("'%s' has an unknown location; use %%REG, %%REG+REG or %%stack+N", word);
	return NULL;
}

struct error *value_specs_parse(const char *text, GArray *specs)
{
	g_auto(GStrv) words = g_strsplit(text + (*text == '@'), ",", 0);
	for (char **word = words; *word; word++) {
		struct value_spec spec;
		struct error *err = value_spec_parse(*word, &spec);
		if (err)
			return err;
		g_array_append_val(specs, spec);
	}
	return NULL;
}

void value_format_append(GString *to, const struct value_spec *spec)
{
	const struct format_def *def = formats;
	while (def->format != spec->format)
		def++;
	g_string_append(to, def->word);
	if (is_struct(spec))
		g_string_append_printf(to, "%u", spec->size);
	else if (spec->size != def->default_size)
		g_string_append_printf(to, "%u", spec->size * 8);
	if (spec->type_name)
		g_string_append(g_string_append_c(to, ':'), spec->type_name);
}

static void append_place(GString *to, const struct value_place *place)
{
	if (place->kind == PLACE_DEFAULT)
		return;
	g_string_append(to, place->is_indirect ? "%*" : "%");
	if (place->kind != PLACE_REGISTERS) {
		g_string_append_printf(to, "%s%" PRIu64, place->kind == PLACE_STACK ? "stack+" : "=",
				       place->number);
		return;
	}
	g_string_append(to, place->registers[0]);
	if (*place->registers[1])
		g_string_append_printf(to, "+%s", place->registers[1]);
	if (*place->registers[1] && place->second_offset != VALUE_WORD_SIZE)
		g_string_append_printf(to, ":%u", place->second_offset);
}

char *value_specs_text(const GArray *specs)
{
	GString *text = g_string_new("");
	for (unsigned i = 0; i < specs->len; i++) {
		const struct value_spec *spec = &g_array_index(specs, struct value_spec, i);
		g_string_append(g_string_append(text, i ? "," : ""), role_words[spec->role]);
		if (spec->role != ROLE_RETVAL)
			g_string_append_printf(text, "%u", spec->index);
		value_format_append(g_string_append_c(text, '/'), spec);
		append_place(text, &spec->place);
	}
	return g_string_free(text, false);
}

bool value_places_equal(const struct value_place *left, const struct value_place *right)
{
	return left->kind == right->kind && left->is_indirect == right->is_indirect &&
	       left->second_offset == right->second_offset && left->number == right->number &&
	       !strcmp(left->registers[0], right->registers[0]) &&
	       !strcmp(left->registers[1], right->registers[1]);
}
