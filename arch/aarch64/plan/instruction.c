// The encodings are those of section C4.1 of the Arm Architecture Reference Manual for A-profile.
#include "plan/instruction.h"

#include <string.h>

static int64_t sign_extended(uint32_t value, unsigned count)
{
	int64_t sign = 1LL << (count - 1);
	return (value ^ sign) - sign;
}

static void set_relative(struct instruction *instruction, enum relative relative, unsigned position,
			 unsigned count)
{
	instruction->relative = relative;
	instruction->displacement =
		sign_extended(bits_of(instruction->word, position, count), count) * INSTRUCTION_SIZE;
}

static void set_conditional(struct instruction *instruction, unsigned count)
{
	instruction->flow = FLOW_BRANCH;
	instruction->branch_bits = count;
	set_relative(instruction, RELATIVE_BRANCH, 5, count);
}

static void decode_branch_or_system(struct instruction *ret)
{
	static const enum flow register_flows[] = { FLOW_INDIRECT_JUMP, FLOW_INDIRECT_CALL, FLOW_RETURN,
						    FLOW_STOP };
	uint32_t word = ret->word;
	if ((word & 0x7c000000) == 0x14000000) {
		ret->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
		set_relative(ret, RELATIVE_BRANCH, 0, 26);
	} else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) { // b.cond, cbz
		set_conditional(ret, 19);
	} else if ((word & 0x7e000000) == 0x36000000) { // tbz
		set_conditional(ret, 14);
	} else if ((word & 0x7e000000) == 0x74000000) { // cb<cc>
		set_conditional(ret, 9);
	} else if ((word & 0xfe000000) == 0xd6000000) {
		ret->flow = register_flows[bits_of(word, 21, 2)];
	} else if ((word & 0xffe0001f) == 0xd4200000) { // brk
		ret->flow = FLOW_STOP;
	}
}

bool instruction_decode(const uint8_t *code, size_t available, struct instruction *ret)
{
	uint32_t word;
	if (available < sizeof(word))
		return false;
	memcpy(&word, code, sizeof(word));
	*ret = (struct instruction){ .word = word, .size = INSTRUCTION_SIZE };
	if ((word & 0x1c000000) == 0x14000000) {
		decode_branch_or_system(ret);
	} else if ((word & 0x1f000000) == 0x10000000) {
		ret->relative = word >> 31 ? RELATIVE_PAGE : RELATIVE_ADDRESS;
		ret->displacement =
			sign_extended(address_operand(word), 21) * (word >> 31 ? 1 << ADRP_PAGE_BITS : 1);
	} else if ((word & 0x3b000000) == 0x18000000) {
		set_relative(ret, RELATIVE_LITERAL, 5, 19);
	} else if (!(word >> 16)) { // udf
		ret->flow = FLOW_STOP;
	}
	return true;
}
