#include "values/dwarf_signature.h"

#include <string.h>

#include "values/dwarf_class.h"
#include "values/dwarf_location.h"
#include "values/dwarf_util.h"

#define MAX_PARAMETERS 256
#define MAX_ORIGINS 8

struct reader {
	struct dwarf_types *types;
	struct signature_request *request;
};

// False unless the type is a string class. The parameter is one, or a reference to one.
static bool use_string_format(const struct reader *reader, enum string_kind kind, struct parameter *parameter)
{
	// Only the function's name tells libstdc++'s present string from its older one and from libc++'s.
	if (kind == STRING_STD || (kind == STRING_DECLARED && strstr(reader->request->symbol, "cxx11")))
		parameter->spec = (struct value_spec){ .format = VALUE_STD_STRING };
	else if (kind == STRING_VIEW || kind == STRING_STR)
		parameter->spec =
			(struct value_spec){ .format = kind == STRING_VIEW ? VALUE_STRING_VIEW : VALUE_STR };
	else
		return false;
	return true;
}

static bool is_class(Dwarf_Die *type)
{
	int tag = dwarf_tag(type);
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

// Only what may be shown is described, so that the recording does not define every struct there is.
static void look_behind_pointer(const struct reader *reader, Dwarf_Die *pointer, struct parameter *parameter)
{
	Dwarf_Die target;
	if (!die_type(pointer, &target))
		return;
	if (dwarf_tag(&target) == DW_TAG_base_type) {
		if (dwarf_types_describe(reader->types, &target)->string != STRING_CHAR)
			return;
		parameter->spec = (struct value_spec){ .format = VALUE_C_STRING };
		return;
	}
	if (!is_class(&target))
		return;

	bool is_reference = tag_is_reference(dwarf_tag(pointer)) || *die_name(pointer) == '&';
	if (is_reference && use_string_format(reader, dwarf_class_string_kind(&target), parameter)) {
		parameter->follows_pointer = parameter->spec.format != VALUE_STD_STRING;
	} else if (reader->request->expand_structs) {
		const struct type_facts *facts = dwarf_types_describe(reader->types, &target);
		if (facts->has_members) {
			parameter->spec = facts->spec;
			parameter->spec.format = VALUE_STRUCT_POINTER;
		}
	}
}

// False for void.
static bool read_type(const struct reader *reader, Dwarf_Die *die, struct parameter *parameter)
{
	Dwarf_Die declared, type;
	if (!die_reference(die, DW_AT_type, &declared) || !die_peel(&declared, &type))
		return false;
	const struct type_facts *facts = dwarf_types_describe(reader->types, &declared);
	*parameter = (struct parameter){ .spec = facts->spec, .layout = facts->layout };

	int tag = dwarf_tag(&type);
	if (facts->element_count) // a vector
		parameter->spec = (struct value_spec){ .format = VALUE_STRUCT,
						       .size = MIN(facts->layout.size, LAYOUT_MASK_BYTES) };
	else if (tag != DW_TAG_pointer_type && !tag_is_reference(tag))
		use_string_format(reader, facts->string, parameter);
	else if (!die_flag(die, DW_AT_artificial) || dwarf_tag(die) == DW_TAG_subprogram)
		look_behind_pointer(reader, &type, parameter);
	return true;
}

// The entry that an out-of-line or optimised copy was made from; otherwise the entry itself.
static Dwarf_Die origin_of(Dwarf_Die die)
{
	for (int i = 0; i < MAX_ORIGINS && dwarf_hasattr(&die, DW_AT_abstract_origin); i++) {
		Dwarf_Die origin;
		if (!die_reference(&die, DW_AT_abstract_origin, &origin))
			break;
		die = origin;
	}
	return die;
}

struct parameter_list {
	unsigned count;
	Dwarf_Die dies[MAX_PARAMETERS];
};

static void add_if_parameter(struct parameter_list *list, Dwarf_Die *die)
{
	if (dwarf_tag(die) == DW_TAG_formal_parameter && list->count < MAX_PARAMETERS)
		list->dies[list->count++] = *die;
}

static void add_pack(struct parameter_list *list, Dwarf_Die *pack)
{
	FOR_EACH_CHILD (pack, child) {
		add_if_parameter(list, &child);
	}
}

static void list_parameters(Dwarf_Die *function, struct parameter_list *list)
{
	list->count = 0;
	FOR_EACH_CHILD (function, child) {
		if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
			add_pack(list, &child);
		else
			add_if_parameter(list, &child);
	}
}

static Dwarf_Die *find_copy(struct parameter_list *copies, Dwarf_Die *declared)
{
	for (unsigned i = 0; i < copies->count; i++) {
		if (origin_of(copies->dies[i]).addr == declared->addr)
			return &copies->dies[i];
	}
	return NULL;
}

// gcc describes all variants of a constructor or destructor at once, and only some take these.
static bool is_optional(Dwarf_Die *parameter)
{
	return !strcmp(die_name(parameter), "__in_chrg") || !strcmp(die_name(parameter), "__vtt_parm");
}

// The order is the origin's, because a copy lists the parameters that it lost last.
static void read_parameters(const struct reader *reader, GArray *parameters)
{
	struct signature_request *request = reader->request;
	struct parameter_list declared, copies;
	Dwarf_Die origin = origin_of(request->die);
	list_parameters(&origin, &declared);
	list_parameters(&request->die, &copies);

	g_array_set_size(parameters, 0);
	for (unsigned i = 0; i < declared.count; i++) {
		Dwarf_Die *copy = origin.addr == request->die.addr ? &declared.dies[i]
								   : find_copy(&copies, &declared.dies[i]);
		struct parameter parameter;
		if (!copy && is_optional(&declared.dies[i]))
			continue;
		if (!read_type(reader, &declared.dies[i], &parameter))
			return;
		if (copy)
			parameter.location = dwarf_location_at_entry(&request->die, copy, request->address,
								     parameter.layout.size);
		g_array_append_val(parameters, parameter);
	}
}

// A Rust closure that captures variables takes them first, in a parameter that DWARF leaves out.
static bool has_hidden_environment(Dwarf_Die *function)
{
	Dwarf_Die origin = origin_of(*function), type;
	if (*die_name(function) != '{')
		return false;
	FOR_EACH_CHILD (&origin, child) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			return *die_name(&child) || !die_type(&child, &type) ||
			       !strstr(die_name(&type), "_env#");
	}
	return false;
}

// gcc renames a function whose parameters it changes. LLVM does not, but changes only local ones.
static enum convention_trust judge_trust(struct signature_request *request, Dwarf_Die *unit, bool is_rust)
{
	const char *symbol = request->symbol;
	if (strstr(symbol, ".isra") || strstr(symbol, ".constprop") || strstr(symbol, ".part") ||
	    (is_rust && has_hidden_environment(&request->die)) ||
	    die_number(&request->die, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal)
		return CONVENTION_CHANGED;
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_producer, &attribute));
	if (producer && g_str_has_prefix(producer, "GNU "))
		return CONVENTION_KEPT;
	return request->is_local || is_rust ? CONVENTION_DOUBTFUL : CONVENTION_KEPT;
}

void dwarf_signature_read(struct dwarf_types *types, struct signature_request *request,
			  struct signature *signature)
{
	struct reader reader = { types, request };
	Dwarf_Die unit;
	dwarf_diecu(&request->die, &unit, NULL, NULL);

	// A Rust function whose name is not mangled is there for C to call.
	signature->is_rust =
		dwarf_srclang(&unit) == DW_LANG_Rust &&
		(g_str_has_prefix(request->symbol, "_ZN") || g_str_has_prefix(request->symbol, "_R"));
	signature->trust = judge_trust(request, &unit, signature->is_rust);
	signature->has_result = read_type(&reader, &request->die, &signature->result);
	read_parameters(&reader, signature->parameters);
}
