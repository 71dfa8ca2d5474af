#include "values/types.h"

#include <string.h>

struct value_types {
	const struct value_types *fallback;
	GHashTable *enums, *structs; // name -> struct value_type
	GStringChunk *names;
	bool expand_structs;
};

static const char *const kind_words[] = {
	[TYPE_ENUM] = "enum ",
	[TYPE_FLAGS] = "flags ",
	[TYPE_CHOICE] = "choice ",
	[TYPE_STRUCT] = "struct ",
};

static void type_destroy(void *pointer)
{
	struct value_type *type = pointer;
	g_array_unref(type->items);
	g_free(type);
}

struct value_types *value_types_create(const struct value_types *fallback)
{
	struct value_types *types = g_new0(struct value_types, 1);
	types->fallback = fallback;
	types->enums = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, type_destroy);
	types->structs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, type_destroy);
	types->names = g_string_chunk_new(1 << 12);
	return types;
}

void value_types_destroy(struct value_types *types)
{
	if (!types)
		return;
	g_hash_table_unref(types->enums);
	g_hash_table_unref(types->structs);
	g_string_chunk_free(types->names);
	g_free(types);
}

// Cuts `*text` at the next separator, and returns the part before it without its blanks.
static char *next_part(char **text, const char *separators)
{
	char *part = strsep(text, separators);
	return part ? g_strstrip(part) : NULL;
}

static int compare_enumerators(const void *a, const void *b)
{
	const struct enumerator *left = a, *right = b;
	return (left->value > right->value) - (left->value < right->value);
}

static GArray *parse_enumerators(char *body)
{
	g_autoptr(GArray) ascending = g_array_new(false, false, sizeof(struct enumerator));
	uint64_t next_value = 0;
	for (char *item; (item = next_part(&body, ","));) {
		const char *name = next_part(&item, "=");
		if (!*name)
			continue;
		struct enumerator enumerator = { name, item ? g_ascii_strtoull(item, NULL, 0) : next_value };
		next_value = (uint64_t)enumerator.value + 1;
		g_array_append_val(ascending, enumerator);
	}

	// Of two names for one value, uftrace shows the later.
	g_array_sort(ascending, compare_enumerators);
	GArray *descending = g_array_sized_new(false, false, sizeof(struct enumerator), ascending->len);
	for (unsigned i = ascending->len; i--;)
		g_array_append_val(descending, g_array_index(ascending, struct enumerator, i));
	return descending;
}

// Reads the number after `mark`, if that comes next.
static uint32_t take_field(const char **text, char mark, uint32_t max)
{
	if (**text != mark)
		return 0;
	uint64_t number = g_ascii_strtoull(*text + 1, (char **)text, 10);
	return MIN(number, max);
}

static bool parse_member(char *item, struct member *member)
{
	char *at = strchr(item, '@');
	if (!at)
		return false;
	const char *text = at;
	*member =
		(struct member){ .name = item, .spec = { .format = VALUE_NUMBER, .size = VALUE_WORD_SIZE } };
	member->offset = take_field(&text, '@', UINT16_MAX);
	member->first_bit = take_field(&text, '.', 7);
	member->bit_count = take_field(&text, '.', 64);
	member->count = take_field(&text, '*', UINT16_MAX);
	*at = '\0';
	return *text++ == '/' && value_format_parse(&text, &member->spec);
}

static GArray *parse_members(char *body)
{
	GArray *members = g_array_new(false, false, sizeof(struct member));
	for (char *item; (item = next_part(&body, ","));) {
		struct member member;
		if (parse_member(item, &member))
			g_array_append_val(members, member);
	}
	return members;
}

static void add_definition(struct value_types *types, char *text)
{
	types->expand_structs |= !strcmp(text, "expand");
	enum type_kind kind = 0;
	while (kind < G_N_ELEMENTS(kind_words) && !g_str_has_prefix(text, kind_words[kind]))
		kind++;
	if (kind == G_N_ELEMENTS(kind_words))
		return;

	text += strlen(kind_words[kind]);
	char *name = next_part(&text, "{");
	char *body = next_part(&text, "}");
	GHashTable *table = kind == TYPE_STRUCT ? types->structs : types->enums;
	if (!text || g_hash_table_contains(table, name))
		return;
	struct value_type *type = g_new(struct value_type, 1);
	*type = (struct value_type){ kind,
				     kind == TYPE_STRUCT ? parse_members(body) : parse_enumerators(body) };
	g_hash_table_insert(table, name, type);
}

void value_types_add(struct value_types *types, const char *text)
{
	char *rest = g_string_chunk_insert(types->names, text);
	for (char *definition; (definition = next_part(&rest, ";\n"));)
		add_definition(types, definition);
}

void value_types_expand_structs(struct value_types *types)
{
	types->expand_structs = true;
}

const struct value_type *value_types_find(const struct value_types *types, const struct value_spec *spec)
{
	bool is_enum = spec->format == VALUE_ENUM;
	for (; types && spec->type_name; types = types->fallback) {
		const struct value_type *type =
			g_hash_table_lookup(is_enum ? types->enums : types->structs, spec->type_name);
		if (type)
			return is_enum || types->expand_structs ? type : NULL;
	}
	return NULL;
}
