#include "values/dwarf_types.h"

#include <inttypes.h>
#include <string.h>

#include "values/dwarf_class.h"
#include "values/dwarf_util.h"

#define MAX_DEPTH 200
#define MAX_MEMBER_TEXT 8192

struct dwarf_types {
	GHashTable *described;   // where in memory a type's entry is -> struct described
	GHashTable *definitions; // "NAME {BODY}" -> the name that it was given
	GHashTable *name_counts;
	GString *text;
	unsigned depth;
};

struct described {
	struct type_facts facts;
	GArray *members; // struct shown_member: those of bases and of anonymous members included
};

struct shown_member {
	const char *name;
	uint64_t bit_offset;
	uint32_t bit_count; // 0 unless it is a bit field
	const struct type_facts *type;
};

static const struct described unknown_type = {
	.facts = { .spec = { .format = VALUE_MISSING, .size = 1 },
		   .layout = { .alignment = 1, .is_unknown = true } },
};

static void described_destroy(void *pointer)
{
	struct described *described = pointer;
	g_clear_pointer(&described->members, g_array_unref);
	g_free(described);
}

struct dwarf_types *dwarf_types_create(void)
{
	struct dwarf_types *types = g_new0(struct dwarf_types, 1);
	types->described = g_hash_table_new_full(NULL, NULL, NULL, described_destroy);
	types->definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	types->name_counts = g_hash_table_new(g_str_hash, g_str_equal);
	types->text = g_string_new("");
	return types;
}

void dwarf_types_destroy(struct dwarf_types *types)
{
	if (!types)
		return;
	g_hash_table_unref(types->described);
	g_hash_table_unref(types->definitions);
	g_hash_table_unref(types->name_counts);
	g_string_free(types->text, true);
	g_free(types);
}

bool dwarf_types_has_name(const struct dwarf_types *types, const char *name)
{
	return g_hash_table_contains(types->name_counts, name);
}

const char *dwarf_types_text(const struct dwarf_types *types)
{
	return types->text->str;
}

// Up to the template arguments, or to anything else that would confuse the syntax of specs.
static int plain_length(const char *name)
{
	int length = 0;
	while (g_ascii_isalnum(name[length]) || name[length] == '_' || name[length] == '$' ||
	       (unsigned char)name[length] > 0x7f)
		length++;
	return length;
}

// Every unit repeats the types that it uses, and different types may share a name.
static const char *define(struct dwarf_types *types, const char *kind, const char *full_name,
			  const char *body)
{
	g_autofree char *plain = g_strndup(full_name, plain_length(full_name));
	g_autofree char *key = g_strconcat(plain, " {", body, "}", NULL);
	const char *name = g_hash_table_lookup(types->definitions, key);
	if (name)
		return name;

	unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(types->name_counts, plain)) + 1;
	g_hash_table_insert(types->name_counts, (char *)value_name_intern(plain), GUINT_TO_POINTER(count));
	g_autofree char *numbered = g_strdup_printf("%s#%u", plain, count);
	name = value_name_intern(count == 1 && *plain ? plain : numbered);
	g_hash_table_insert(types->definitions, g_steal_pointer(&key), (char *)name);
	if (*body)
		g_string_append_printf(types->text, "%s %s {%s}\n", kind, name, body);
	return name;
}

static uint16_t shifted(uint32_t mask, uint64_t offset)
{
	return offset < LAYOUT_MASK_BYTES ? mask << offset : 0;
}

static struct type_layout scalar_layout(uint64_t size, bool is_float)
{
	uint16_t bytes = shifted(1, size) - 1;
	return (struct type_layout){ .size = size,
				     .alignment = CLAMP(size, 1, 64),
				     .integer_bytes = is_float ? 0 : bytes,
				     .float_bytes = is_float ? bytes : 0,
				     .float_size = is_float ? MIN(size, MIXED_SCALARS) : MIXED_SCALARS,
				     .scalar_starts = size != 0,
				     .scalar_ends = shifted(1, size - 1) };
}

static void add_to_layout(struct type_layout *whole, const struct type_layout *part, uint64_t offset)
{
	whole->alignment = MAX(whole->alignment, part->alignment);
	whole->integer_bytes |= shifted(part->integer_bytes, offset);
	whole->float_bytes |= shifted(part->float_bytes, offset);
	whole->scalar_starts |= shifted(part->scalar_starts, offset);
	whole->scalar_ends |= shifted(part->scalar_ends, offset);
	if (part->float_size && part->float_size != whole->float_size)
		whole->float_size = whole->float_size ? MIXED_SCALARS : part->float_size;
	whole->has_long_double |= part->has_long_double;
	whole->has_wide_float |= part->has_wide_float;
	whole->has_array_or_union |= part->has_array_or_union && part->size;
	whole->is_misaligned |= part->is_misaligned || offset % part->alignment;
	whole->is_pinned |= part->is_pinned;
	whole->is_unknown |= part->is_unknown;
}

static struct value_spec opaque_spec(uint64_t size, const char *name)
{
	return (struct value_spec){ .format = VALUE_STRUCT,
				    .size = MIN(size, STRUCT_MAX_BYTES),
				    .type_name = name };
}

static bool has_x87_unit(Dwarf_Die *die)
{
	GElf_Ehdr header;
	return gelf_getehdr(dwarf_getelf(dwarf_cu_getdwarf(die->cu)), &header) &&
	       header.e_machine == EM_X86_64;
}

static struct type_facts describe_float(Dwarf_Die *type, uint64_t size)
{
	struct type_facts facts = { .spec = { .format = VALUE_FLOAT, .size = size },
				    .layout = scalar_layout(size, true) };
	if (size == VALUE_QUAD_SIZE && !has_x87_unit(type))
		return facts;
	if (size > sizeof(double) && !strstr(die_name(type), "128")) {
		facts.spec.size = VALUE_X87_SIZE;
		facts.layout.has_long_double = true;
	} else if (size != sizeof(float) && size != sizeof(double)) {
		facts.spec = opaque_spec(size, value_name_intern("float"));
		facts.layout.has_wide_float = size > sizeof(double);
	}
	return facts;
}

static struct type_facts describe_complex(struct dwarf_types *types, Dwarf_Die *type, uint64_t size)
{
	struct type_facts half = describe_float(type, size / 2),
			  facts = { .layout = { .size = size, .is_complex = true } };
	add_to_layout(&facts.layout, &half.layout, 0);
	add_to_layout(&facts.layout, &half.layout, size / 2);
	g_autoptr(GString) body = g_string_new("re@0/");
	value_format_append(body, &half.spec);
	g_string_append_printf(body, ",im@%" PRIu64 "/", size / 2);
	value_format_append(body, &half.spec);
	facts.spec = opaque_spec(size, define(types, "struct", "complex", body->str));
	return facts;
}

static bool is_integer_size(uint64_t size)
{
	return size && size <= 2 * VALUE_WORD_SIZE && !(size & (size - 1));
}

static struct type_facts describe_base(struct dwarf_types *types, Dwarf_Die *type, uint64_t size)
{
	const char *name = die_name(type);
	uint64_t encoding = die_number(type, DW_AT_encoding, 0);
	if (encoding == DW_ATE_float)
		return describe_float(type, size);
	if (encoding == DW_ATE_complex_float)
		return describe_complex(types, type, size);

	struct type_facts facts = { .spec = { .format = VALUE_UNSIGNED, .size = size },
				    .layout = scalar_layout(size, encoding == DW_ATE_decimal_float) };
	if (!is_integer_size(size) || encoding == DW_ATE_decimal_float) {
		facts.spec = opaque_spec(size, NULL);
	} else if (size == 1 && !strcmp(name, "char")) {
		facts.spec.format = VALUE_CHAR;
		facts.string = STRING_CHAR;
	} else if (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char) {
		facts.spec.format = VALUE_NUMBER;
	}
	return facts;
}

static struct type_facts describe_enum(struct dwarf_types *types, Dwarf_Die *type, const char *alias,
				       uint64_t size)
{
	g_autoptr(GString) body = g_string_new("");
	FOR_EACH_CHILD (type, child) {
		const char *name = die_name(&child);
		if (dwarf_tag(&child) == DW_TAG_enumerator)
			g_string_append_printf(body, "%s%.*s=%" PRId64, body->len ? "," : "",
					       plain_length(name), name,
					       (int64_t)die_number(&child, DW_AT_const_value, 0));
	}
	if (!is_integer_size(size) || size > VALUE_WORD_SIZE)
		return (struct type_facts){ .spec = opaque_spec(size, NULL),
					    .layout = scalar_layout(size, false) };
	const char *name = define(types, "enum", *die_name(type) ? die_name(type) : alias, body->str);
	return (struct type_facts){ .spec = { .format = VALUE_ENUM, .size = size, .type_name = name },
				    .layout = scalar_layout(size, false) };
}

static const struct described *describe(struct dwarf_types *types, Dwarf_Die *type);

static const struct described *describe_type_of(struct dwarf_types *types, Dwarf_Die *die)
{
	Dwarf_Die type;
	return die_reference(die, DW_AT_type, &type) ? describe(types, &type) : &unknown_type;
}

static uint64_t count_elements(Dwarf_Die *array)
{
	uint64_t count = 1;
	FOR_EACH_CHILD (array, range) {
		count *= die_number(&range, DW_AT_count,
				    die_number(&range, DW_AT_upper_bound, UINT64_MAX) + 1);
	}
	return count;
}

static struct type_facts describe_array(struct dwarf_types *types, Dwarf_Die *type)
{
	const struct type_facts *element = &describe_type_of(types, type)->facts;
	uint64_t count = count_elements(type), stride = element->layout.size;
	struct type_facts facts = {
		.spec = element->spec,
		.layout = { .size = count * stride, .alignment = element->layout.alignment },
		.element_count = MIN(count * MAX(element->element_count, 1), UINT16_MAX)
	};
	for (uint64_t i = 0; i < MIN(count, LAYOUT_MASK_BYTES); i++)
		add_to_layout(&facts.layout, &element->layout, i * stride);
	facts.layout.has_array_or_union = true;

	if (die_flag(type, DW_AT_GNU_vector)) {
		facts.layout = scalar_layout(facts.layout.size, true);
		facts.layout.has_wide_float = facts.layout.size > VALUE_WORD_SIZE;
	}
	// A long double has padding, which its format knows nothing of.
	if (!count || element->layout.has_long_double) {
		facts.spec = opaque_spec(facts.layout.size, NULL);
		facts.element_count = 0;
	}
	return facts;
}

// DWARF 4 counts a bit field from the start of the struct; the older way, from the top of its word.
static uint64_t member_bit_offset(Dwarf_Die *member, uint64_t type_size, uint32_t bit_count)
{
	uint64_t offset = die_number(member, DW_AT_data_member_location, 0) * 8;
	if (!dwarf_hasattr(member, DW_AT_bit_offset))
		return die_number(member, DW_AT_data_bit_offset, offset);
	return offset + die_number(member, DW_AT_byte_size, type_size) * 8 -
	       die_number(member, DW_AT_bit_offset, 0) - bit_count;
}

static void add_member(struct dwarf_types *types, struct described *whole, Dwarf_Die *member, bool is_shown)
{
	const struct described *part = describe_type_of(types, member);
	struct shown_member shown = { .name = die_name(member), .type = &part->facts };
	shown.bit_count = MIN(die_number(member, DW_AT_bit_size, 0), 64);
	shown.bit_offset = member_bit_offset(member, part->facts.layout.size, shown.bit_count);

	struct type_layout layout = part->facts.layout;
	if (shown.bit_count) {
		whole->facts.layout.alignment = MAX(whole->facts.layout.alignment, layout.alignment);
		layout = scalar_layout((shown.bit_offset % 8 + shown.bit_count + 7) / 8, false);
		layout.alignment = 1;
	}
	add_to_layout(&whole->facts.layout, &layout, shown.bit_offset / 8);

	if (!is_shown || die_flag(member, DW_AT_artificial))
		return;
	if (*shown.name)
		g_array_append_val(whole->members, shown);
	for (unsigned i = 0; !*shown.name && part->members && i < MIN(part->members->len, STRUCT_MAX_BYTES);
	     i++) {
		struct shown_member inherited = g_array_index(part->members, struct shown_member, i);
		inherited.bit_offset += shown.bit_offset;
		g_array_append_val(whole->members, inherited);
	}
}

// A Rust enum: a tag, and one struct for each variant.
static void add_variants(struct dwarf_types *types, struct described *whole, Dwarf_Die *variants)
{
	FOR_EACH_CHILD (variants, variant) {
		Dwarf_Die member;
		if (dwarf_tag(&variant) == DW_TAG_member)
			add_member(types, whole, &variant, false);
		else if (!dwarf_child(&variant, &member))
			add_member(types, whole, &member, false);
	}
}

static char *members_text(const GArray *members)
{
	GString *text = g_string_new("");
	for (unsigned i = 0; i < members->len && text->len < MAX_MEMBER_TEXT; i++) {
		const struct shown_member *member = &g_array_index(members, struct shown_member, i);
		g_string_append_printf(text, "%s%.*s@%" PRIu64, i ? "," : "", plain_length(member->name),
				       member->name, member->bit_offset / 8);
		if (member->bit_count)
			g_string_append_printf(text, ".%u.%u", (unsigned)(member->bit_offset % 8),
					       member->bit_count);
		else if (member->type->element_count)
			g_string_append_printf(text, "*%u", member->type->element_count);
		value_format_append(g_string_append_c(text, '/'), &member->type->spec);
		// The first member past the recorded bytes stands for the rest.
		if (member->bit_offset / 8 >= STRUCT_MAX_BYTES)
			break;
	}
	return g_string_free(text, false);
}

static void describe_class(struct dwarf_types *types, Dwarf_Die *type, uint64_t size, struct described *ret)
{
	struct type_facts *facts = &ret->facts;
	bool is_declared_only = die_is_declaration(type);
	ret->members = g_array_new(false, false, sizeof(struct shown_member));
	*facts = (struct type_facts){ .string = dwarf_class_string_kind(type) };
	facts->layout = (struct type_layout){
		.size = size,
		.alignment = CLAMP(die_number(type, DW_AT_alignment, 1), 1, 64),
		.has_array_or_union = dwarf_tag(type) == DW_TAG_union_type,
		// Compilers leave a class to another unit when it has a vtable or its own constructors.
		.is_pinned = is_declared_only || dwarf_class_is_pinned(type),
	};

	FOR_EACH_CHILD (type, child) {
		int tag = dwarf_tag(&child);
		if (tag == DW_TAG_variant_part)
			add_variants(types, ret, &child);
		else if (tag == DW_TAG_inheritance || (tag == DW_TAG_member && !die_is_declaration(&child)))
			add_member(types, ret, &child,
				   !facts->string && !dwarf_hasattr(&child, DW_AT_virtuality));
	}
	if (die_number(type, DW_AT_calling_convention, 0) == DW_CC_pass_by_value)
		facts->layout.is_pinned = false;

	const struct type_layout *layout = &facts->layout;
	bool is_empty = size <= LAYOUT_MASK_BYTES && !layout->integer_bytes && !layout->float_bytes &&
			!layout->is_unknown;
	g_autofree char *body = members_text(ret->members);
	facts->has_members = *body;
	facts->spec = opaque_spec(is_declared_only ? 1
				  : is_empty       ? 0
						   : size,
				  define(types, "struct", die_name(type), body));
}

static struct type_facts describe_pointer(uint64_t size)
{
	return (struct type_facts){ .spec = { .format = VALUE_POINTER, .size = VALUE_WORD_SIZE },
				    .layout = scalar_layout(size, false) };
}

static void describe_peeled(struct dwarf_types *types, Dwarf_Die *type, const char *alias,
			    struct described *ret)
{
	uint64_t size = die_number(type, DW_AT_byte_size, 0);
	Dwarf_Die target;
	switch (dwarf_tag(type)) {
	case DW_TAG_base_type:
		ret->facts = describe_base(types, type, size);
		break;
	case DW_TAG_enumeration_type:
		ret->facts = describe_enum(types, type, alias, size);
		break;
	case DW_TAG_array_type:
		ret->facts = describe_array(types, type);
		break;
	case DW_TAG_union_type: // gcc lists no members for a transparent one, as in connect()
		if (size == VALUE_WORD_SIZE && dwarf_child(type, &target))
			ret->facts = describe_pointer(size);
		else
			describe_class(types, type, size, ret);
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		describe_class(types, type, size, ret);
		break;
	case DW_TAG_ptr_to_member_type: // to a method, it has an adjustment for `this` as well
		size = die_type(type, &target) && dwarf_tag(&target) == DW_TAG_subroutine_type ? 2 : 1;
		ret->facts = describe_pointer(size * VALUE_WORD_SIZE);
		ret->facts.layout.alignment = VALUE_WORD_SIZE;
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		ret->facts = describe_pointer(VALUE_WORD_SIZE);
		break;
	case DW_TAG_unspecified_type:
		if (strstr(die_name(type), "nullptr"))
			ret->facts = describe_pointer(VALUE_WORD_SIZE);
		break;
	default:
		break;
	}
}

static const struct described *describe(struct dwarf_types *types, Dwarf_Die *type)
{
	Dwarf_Die peeled;
	if (!die_peel(type, &peeled) || types->depth == MAX_DEPTH)
		return &unknown_type;
	struct described *entry = g_hash_table_lookup(types->described, peeled.addr);
	if (entry)
		return entry;

	// It stays unknown until it is complete, in case a garbled type contains itself.
	entry = g_memdup2(&unknown_type, sizeof(unknown_type));
	g_hash_table_insert(types->described, peeled.addr, entry);
	struct described result = unknown_type;
	types->depth++;
	describe_peeled(types, &peeled, die_name(type), &result);
	types->depth--;
	*entry = result;
	return entry;
}

const struct type_facts *dwarf_types_describe(struct dwarf_types *types, Dwarf_Die *type)
{
	return &describe(types, type)->facts;
}
