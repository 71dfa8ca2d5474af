#include "values/dwarf_location.h"

#include <string.h>

#include "values/dwarf_util.h"

static const struct entry_location unknown = { .kind = LOCATION_UNKNOWN };

struct expression {
	Dwarf_Attribute *attribute;
	Dwarf_Op *ops;
	size_t count;
};

static bool has_cfa_frame_base(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	return !dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base, &attribute), &ops, &count) &&
	       count == 1 && ops->atom == DW_OP_call_frame_cfa;
}

static struct entry_location decode_register(const Dwarf_Op *op)
{
	struct entry_location location = { .kind = LOCATION_REGISTERS };
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31) {
		location.registers[0] = op->atom - DW_OP_reg0;
	} else if (op->atom == DW_OP_regx) {
		location.registers[0] = op->number;
	} else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31 && !op->number) {
		location.registers[0] = op->atom - DW_OP_breg0;
		location.is_indirect = true;
	} else {
		return unknown;
	}
	return location;
}

// `op` is followed by DW_OP_stack_value.
static struct entry_location decode_computed(Dwarf_Attribute *attribute, Dwarf_Op *op)
{
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return (struct entry_location){ .kind = LOCATION_CONSTANT, .number = op->atom - DW_OP_lit0 };
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return (struct entry_location){ .kind = LOCATION_CONSTANT, .number = op->number };

	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;
	if ((op->atom == DW_OP_entry_value || op->atom == DW_OP_GNU_entry_value) &&
	    !dwarf_getlocation_attr(attribute, op, &inner) && !dwarf_getlocation(&inner, &ops, &count) &&
	    count == 1)
		return decode_register(ops);
	return unknown;
}

static struct entry_location decode_pair(const Dwarf_Op ops[4])
{
	struct entry_location first = decode_register(&ops[0]), second = decode_register(&ops[2]);
	if (first.kind != LOCATION_REGISTERS || second.kind != LOCATION_REGISTERS || first.is_indirect ||
	    second.is_indirect || !ops[1].number || ops[1].number > VALUE_WORD_SIZE)
		return unknown;
	first.registers[1] = second.registers[0];
	first.second_offset = ops[1].number;
	return first;
}

static struct entry_location decode(Dwarf_Die *function, struct expression expression, uint64_t size)
{
	Dwarf_Op *ops = expression.ops;
	if (expression.count == 1 && ops->atom == DW_OP_fbreg) {
		// Below the frame address are the copies that the prologue has yet to make.
		bool is_passed_there = (int64_t)ops->number >= 0 && has_cfa_frame_base(function);
		return is_passed_there
			       ? (struct entry_location){ .kind = LOCATION_FRAME, .number = ops->number }
			       : unknown;
	}
	if (expression.count == 1 ||
	    (expression.count == 2 && ops[1].atom == DW_OP_piece && ops[1].number >= size))
		return decode_register(ops);
	if (expression.count == 2 && ops[1].atom == DW_OP_stack_value)
		return decode_computed(expression.attribute, ops);
	if (expression.count == 4 && ops[1].atom == DW_OP_piece && ops[3].atom == DW_OP_piece)
		return decode_pair(ops);
	return unknown;
}

static struct entry_location decode_constant(Dwarf_Attribute *attribute)
{
	struct entry_location location = { .kind = LOCATION_CONSTANT };
	Dwarf_Block block;
	if (!dwarf_formudata(attribute, &location.number))
		return location;
	if (dwarf_formblock(attribute, &block) || block.length > sizeof(location.number))
		return (struct entry_location){ .kind = LOCATION_ABSENT };
	memcpy(&location.number, block.data, block.length);
	return location;
}

struct entry_location dwarf_location_at_entry(Dwarf_Die *function, Dwarf_Die *parameter, uint64_t entry,
					      uint64_t size)
{
	Dwarf_Attribute attribute;
	if (dwarf_attr(parameter, DW_AT_const_value, &attribute))
		return decode_constant(&attribute);
	if (!dwarf_attr(parameter, DW_AT_location, &attribute))
		return (struct entry_location){ .kind = LOCATION_ABSENT };

	// The range may be empty, when the first instruction already overwrites the register.
	struct expression expression = { .attribute = &attribute };
	Dwarf_Addr base, start, end;
	for (ptrdiff_t next = 0; (next = dwarf_getlocations(&attribute, next, &base, &start, &end,
							    &expression.ops, &expression.count)) > 0;) {
		if (start == entry || (start < entry && entry < end))
			return decode(function, expression, size);
	}
	return unknown;
}
