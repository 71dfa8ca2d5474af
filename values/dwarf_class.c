#include "values/dwarf_class.h"

#include <string.h>

#include "values/dwarf_util.h"

static bool is_same_class(Dwarf_Die *left, Dwarf_Die *right)
{
	return left->addr == right->addr;
}

// A template is never a copy or move constructor, and its name has the arguments in it.
static bool is_copy_or_move_constructor(Dwarf_Die *method, Dwarf_Die *type)
{
	const char *class_name = die_name(type), *name = die_name(method);
	size_t length = strcspn(class_name, "<");
	if (strlen(name) != length || strncmp(name, class_name, length) != 0)
		return false;

	unsigned count = 0;
	bool takes_class = false;
	FOR_EACH_CHILD (method, parameter) {
		if (dwarf_tag(&parameter) != DW_TAG_formal_parameter ||
		    die_flag(&parameter, DW_AT_artificial))
			continue;
		Dwarf_Die reference, target;
		takes_class = die_type(&parameter, &reference) && tag_is_reference(dwarf_tag(&reference)) &&
			      die_type(&reference, &target) && is_same_class(&target, type);
		count++;
	}
	return count == 1 && takes_class;
}

static bool is_user_provided(Dwarf_Die *method)
{
	return !die_flag(method, DW_AT_artificial) && !die_flag(method, DW_AT_deleted) &&
	       die_number(method, DW_AT_defaulted, DW_DEFAULTED_no) != DW_DEFAULTED_in_class;
}

bool dwarf_class_is_pinned(Dwarf_Die *type)
{
	// clang says so; with gcc it follows from the methods.
	uint64_t convention = die_number(type, DW_AT_calling_convention, 0);
	if (convention)
		return convention == DW_CC_pass_by_reference;

	unsigned constructors = 0, deleted = 0;
	FOR_EACH_CHILD (type, child) {
		if (dwarf_hasattr(&child, DW_AT_virtuality) && die_number(&child, DW_AT_virtuality, 0))
			return true;
		if (dwarf_tag(&child) != DW_TAG_subprogram)
			continue;
		bool is_constructor = is_copy_or_move_constructor(&child, type);
		if ((is_constructor || *die_name(&child) == '~') && is_user_provided(&child))
			return true;
		constructors += is_constructor;
		deleted += is_constructor && die_flag(&child, DW_AT_deleted);
	}
	return constructors && deleted == constructors;
}

static bool has_member_at(Dwarf_Die *type, const char *name, uint64_t offset)
{
	FOR_EACH_CHILD (type, child) {
		if (dwarf_tag(&child) == DW_TAG_member && !strcmp(die_name(&child), name))
			return die_number(&child, DW_AT_data_member_location, UINT64_MAX) == offset;
	}
	return false;
}

enum string_kind dwarf_class_string_kind(Dwarf_Die *type)
{
	const char *name = die_name(type);
	if (g_str_has_prefix(name, "basic_string<char,")) {
		if (die_is_declaration(type))
			return STRING_DECLARED;
		return has_member_at(type, "_M_string_length", VALUE_WORD_SIZE) ? STRING_STD : STRING_NONE;
	}
	if (g_str_has_prefix(name, "basic_string_view<char,")) {
		if (has_member_at(type, "_M_str", VALUE_WORD_SIZE))
			return STRING_VIEW;
		// libc++ has the two the other way round.
		return has_member_at(type, "__size", VALUE_WORD_SIZE) ||
				       has_member_at(type, "__size_", VALUE_WORD_SIZE)
			       ? STRING_STR
			       : STRING_NONE;
	}
	bool is_str = !strcmp(name, "&str") || !strcmp(name, "&mut str");
	return is_str && has_member_at(type, "length", VALUE_WORD_SIZE) ? STRING_STR : STRING_NONE;
}
