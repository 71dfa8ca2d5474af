// Short forms of libdw calls. Attributes are looked for through origins and specifications too.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdint.h>

#define FOR_EACH_CHILD(parent, child)                                                        \
	for (Dwarf_Die child, *more = dwarf_child(parent, &(child)) ? NULL : &(child); more; \
	     more = dwarf_siblingof(&(child), &(child)) ? NULL : more)

static inline bool die_reference(Dwarf_Die *die, unsigned name, Dwarf_Die *ret)
{
	Dwarf_Attribute attribute;
	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), ret);
}

static inline uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t fallback)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? fallback : number;
}

static inline bool die_flag(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	bool flag;
	return !dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) && flag;
}

// Unlike other attributes, a definition does not take this one from its specification.
static inline bool die_is_declaration(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_declaration);
}

static inline const char *die_name(Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	return name ? name : "";
}

// The type without typedefs and qualifiers, and by its definition if that is in a type unit.
static inline bool die_peel(Dwarf_Die *type, Dwarf_Die *ret)
{
	if (dwarf_peel_type(type, ret))
		return false;
	return !dwarf_hasattr(ret, DW_AT_signature) || die_reference(ret, DW_AT_signature, ret);
}

// False for void.
static inline bool die_type(Dwarf_Die *die, Dwarf_Die *ret)
{
	return die_reference(die, DW_AT_type, ret) && die_peel(ret, ret);
}

static inline bool tag_is_reference(int tag)
{
	return tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
}
