// Capstone takes a microsecond for an instruction, and a large program has ten million. But the bytes up
// to the ModRM byte decide all that matters here, so each such shape goes to capstone once and is then
// found in a trie.
#include "plan/instruction.h"

#include <glib.h>
#include <string.h>

#include "plan/disassembler.h"

struct shape {
	uint8_t flow;
	uint8_t effect;
	uint8_t key_size;       // ends with the ModRM byte, if there is one
	uint8_t immediate_size; // all that follows the memory operand
	uint8_t reg;
	uint8_t flags;
};

enum shape_flag {
	SHAPE_MEMORY = 1 << 0, // the ModRM byte names memory
	SHAPE_RELATIVE = 1 << 1,
	SHAPE_HIGH_BASE = 1 << 2,  // REX.B
	SHAPE_HIGH_INDEX = 1 << 3, // REX.X
	SHAPE_SEGMENT = 1 << 4,
	SHAPE_READS_FLAGS = 1 << 5,
	SHAPE_KEEPS_FLAGS = 1 << 6,
};

// Threads read the trie with no lock, so an entry is one word.
union entry {
	int64_t word;
	struct node *node; // NULL until it is needed
	struct {
		struct shape shape;
		uint16_t is_shape; // all ones, which makes the word negative
	};
};

static struct node {
	union entry entries[256];
} root;

struct prefixes {
	unsigned size;
	uint8_t rex;
	uint8_t flags;
	bool is_locked;
};

static struct prefixes read_prefixes(const uint8_t *code)
{
	struct prefixes prefixes = { 0 };
	for (; prefixes.size < MAX_INSTRUCTION_SIZE - 1; prefixes.size++) {
		uint8_t byte = code[prefixes.size];
		if ((byte & 0xf0) != 0x40 &&
		    !(byte && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", byte)))
			break;
		prefixes.rex = (byte & 0xf0) == 0x40 ? byte : 0;
		prefixes.is_locked |= byte == 0xf0;
		prefixes.flags |= byte == 0x64 || byte == 0x65 ? SHAPE_SEGMENT : 0;
	}
	prefixes.flags |=
		(prefixes.rex & 1 ? SHAPE_HIGH_BASE : 0) | (prefixes.rex & 2 ? SHAPE_HIGH_INDEX : 0);
	return prefixes;
}

// The SIB byte and the displacement, which follow the ModRM byte.
static unsigned address_size(const uint8_t *modrm, unsigned *displacement_size)
{
	unsigned mode = modrm[0] >> 6, has_sib = (modrm[0] & 7) == 4;
	bool has_no_base = mode == 0 && (modrm[has_sib] & 7) == 5;
	*displacement_size = mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0;
	return has_sib + *displacement_size;
}

// Capstone 4 lacks many vector instructions and a few system ones. They all have a regular form (Intel's
// manual, volume 2, sections 2.3 and 2.7), and none of them branches.
static bool read_regular_shape(const uint8_t *code, unsigned at, struct shape *shape)
{
	unsigned map, opcode_at;
	if (code[at] == 0xc5) {
		map = 1;
		opcode_at = at + 2;
	} else if (code[at] == 0xc4 || code[at] == 0x62) {
		map = code[at + 1] & 7;
		opcode_at = at + (code[at] == 0xc4 ? 3 : 4);
		shape->flags |= (code[at + 1] & 0x20 ? 0 : SHAPE_HIGH_BASE) |
				(code[at + 1] & 0x40 ? 0 : SHAPE_HIGH_INDEX);
	} else if (code[at] == 0x0f && (code[at + 1] == 0x38 || code[at + 1] == 0x3a)) {
		map = code[at + 1] == 0x38 ? 2 : 3;
		opcode_at = at + 2;
	} else if (code[at] == 0x0f && code[at + 1] && strchr("\x01\x1c\x1e\xae\xb9\xc7", code[at + 1])) {
		map = 0;
		opcode_at = at + 1;
		shape->flow = code[at + 1] == 0xb9 ? FLOW_STOP : FLOW_NEXT;
		shape->effect = code[at + 1] == 0x1e && code[at + 2] == 0xfa ? EFFECT_NOP : EFFECT_OTHER;
	} else {
		return false;
	}
	uint8_t opcode = code[opcode_at];
	bool has_modrm = !(map == 1 && opcode == 0x77);
	shape->key_size = opcode_at + 1 + has_modrm;
	shape->immediate_size =
		map == 3 || (map == 1 && opcode && strchr("\x70\x71\x72\x73\xc2\xc4\xc5\xc6", opcode));
	shape->flags |= has_modrm && code[opcode_at + 1] < 0xc0 ? SHAPE_MEMORY : 0;
	return map != 4 && map != 7; // APX, whose immediates vary
}

static bool is_in_group(const cs_insn *instruction, uint8_t group)
{
	return memchr(instruction->detail->groups, group, instruction->detail->groups_count);
}

static enum flow flow_of(const cs_insn *instruction)
{
	bool is_direct = instruction->detail->x86.operands[0].type == X86_OP_IMM;
	switch (instruction->id) {
	case X86_INS_CALL:
		return is_direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
	case X86_INS_JMP:
		return is_direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
	case X86_INS_RET:
		return FLOW_RETURN;
	case X86_INS_LOOP:
	case X86_INS_LOOPE:
	case X86_INS_LOOPNE:
	case X86_INS_JECXZ:
	case X86_INS_JRCXZ:
	case X86_INS_XBEGIN:
		return FLOW_COUNTED;
	case X86_INS_UD2:
	case X86_INS_HLT:
	case X86_INS_LJMP:
		return FLOW_STOP;
	default:
		return is_in_group(instruction, CS_GRP_JUMP) ? FLOW_BRANCH : FLOW_NEXT;
	}
}

static enum effect effect_of(const cs_insn *instruction, bool is_locked)
{
	const cs_x86_op *first = &instruction->detail->x86.operands[0], *second = first + 1;
	bool sets_stack = instruction->detail->x86.op_count == 2 && is_register_operand(first, REGISTER_RSP);
	switch (instruction->id) {
	case X86_INS_NOP:
		return EFFECT_NOP;
	case X86_INS_INT3:
		return EFFECT_TRAP;
	case X86_INS_PUSH:
	case X86_INS_PUSHFQ:
		return EFFECT_PUSH;
	case X86_INS_POP:
	case X86_INS_POPFQ:
		return EFFECT_POP;
	case X86_INS_LEAVE:
		return EFFECT_SET_STACK;
	case X86_INS_ADD:
	case X86_INS_SUB:
		if (sets_stack && second->type == X86_OP_IMM)
			return instruction->id == X86_INS_SUB ? EFFECT_GROW_STACK : EFFECT_SHRINK_STACK;
		break;
	case X86_INS_CMP:
		return EFFECT_OTHER;
	default:
		break;
	}
	if (sets_stack)
		return EFFECT_SET_STACK;
	if (instruction->id == X86_INS_LEA)
		return EFFECT_ADDRESS;
	if (is_locked || (instruction->id == X86_INS_OR && second->type == X86_OP_IMM))
		return EFFECT_TOUCH;
	if (instruction->id != X86_INS_MOV)
		return EFFECT_OTHER;
	if (is_register_operand(second, REGISTER_RBP))
		return EFFECT_COPY_FRAME;
	if (first->type == X86_OP_MEM)
		return EFFECT_STORE;
	return second->type == X86_OP_MEM && first->size == 8 ? EFFECT_LOAD : EFFECT_OTHER;
}

#define IS_NAMED(instruction, ...) \
	has_prefix((instruction)->mnemonic, (const char *const[]){ __VA_ARGS__, NULL })

static bool has_prefix(const char *mnemonic, const char *const *prefixes)
{
	while (*prefixes && !g_str_has_prefix(mnemonic, *prefixes))
		prefixes++;
	return *prefixes;
}

// pushf only saves them.
static enum shape_flag use_of_flags(const cs_insn *instruction, enum flow flow)
{
	if (flow == FLOW_BRANCH ||
	    IS_NAMED(instruction, "set", "cmov", "fcmov", "adc", "sbb", "rcl", "rcr", "lahf"))
		return SHAPE_READS_FLAGS;
	return IS_NAMED(instruction, "mov", "lea", "push", "nop", "endbr", "xchg", "cvt", "pxor", "xorp",
			"not", "bswap", "cdq") ||
			       instruction->id == X86_INS_POP
		       ? SHAPE_KEEPS_FLAGS
		       : 0;
}

static bool learn_shape(const uint8_t *code, struct shape *shape)
{
	struct prefixes prefixes = read_prefixes(code);
	*shape = (struct shape){ .flags = prefixes.flags };
	if (read_regular_shape(code, prefixes.size, shape))
		return shape->key_size <= MAX_INSTRUCTION_SIZE;
	const cs_insn *instruction = disassemble(code, MAX_INSTRUCTION_SIZE);
	if (!instruction)
		return false;

	unsigned modrm_at = instruction->detail->x86.encoding.modrm_offset, address = 0, displacement;
	*shape = (struct shape){ .flow = flow_of(instruction),
				 .effect = effect_of(instruction, prefixes.is_locked),
				 .key_size = modrm_at ? modrm_at + 1
						      : prefixes.size + 1 + (code[prefixes.size] == 0x0f),
				 .reg = (code[modrm_at] >> 3 & 7) | (prefixes.rex & 4) << 1,
				 .flags = prefixes.flags };
	shape->flags |= use_of_flags(instruction, shape->flow);
	if (modrm_at && code[modrm_at] < 0xc0) {
		shape->flags |= SHAPE_MEMORY;
		address = address_size(code + modrm_at, &displacement);
	}
	if (shape->key_size + address > instruction->size)
		return false;
	shape->immediate_size = instruction->size - shape->key_size - address;
	if (shape->flow == FLOW_NEXT || shape->flow == FLOW_INDIRECT_CALL || shape->flow > FLOW_JUMP)
		return true;
	shape->flags |= SHAPE_RELATIVE;
	return shape->immediate_size == 1 || shape->immediate_size == 4;
}

__attribute__((noinline)) static union entry add_shape(const uint8_t *code)
{
	LOCK_DISASSEMBLER_IN_SCOPE();
	union entry learnt = { .is_shape = UINT16_MAX };
	if (!learn_shape(code, &learnt.shape))
		return (union entry){ 0 };
	union entry *entry = &root.entries[code[0]];
	for (unsigned i = 1; i < learnt.shape.key_size && !entry->is_shape; i++) {
		if (!entry->node)
			__atomic_store_n(&entry->node, g_new0(struct node, 1), __ATOMIC_RELEASE);
		entry = &entry->node->entries[code[i]];
	}
	__atomic_store_n(&entry->word, learnt.word, __ATOMIC_RELEASE);
	return learnt;
}

static union entry find_shape(const uint8_t *code)
{
	union entry entry = { .node = &root };
	for (const uint8_t *byte = code; entry.word > 0; byte++)
		entry.word = __atomic_load_n(&entry.node->entries[*byte].word, __ATOMIC_ACQUIRE);
	return entry.word ? entry : add_shape(code);
}

static int32_t read_signed(const uint8_t *bytes, unsigned size)
{
	int32_t value;
	memcpy(&value, bytes, sizeof(value));
	return size == 4 ? value : size == 1 ? (int8_t)value : 0;
}

static enum base base_of(const struct shape *shape, const uint8_t *modrm)
{
	unsigned number = modrm[0] & 7;
	if (modrm[0] < 0x40 && number == REGISTER_RBP)
		return BASE_RIP;
	if (number == REGISTER_RSP) {
		number = modrm[1] & 7;
		if ((modrm[1] & 0x38) != 0x20 || (shape->flags & SHAPE_HIGH_INDEX) ||
		    (modrm[0] < 0x40 && number == REGISTER_RBP))
			return BASE_OTHER;
	}
	if (shape->flags & (SHAPE_SEGMENT | SHAPE_HIGH_BASE))
		return shape->flags & SHAPE_SEGMENT ? BASE_OTHER : BASE_REGISTER;
	return number == REGISTER_RSP ? BASE_RSP : number == REGISTER_RBP ? BASE_RBP : BASE_REGISTER;
}

bool instruction_decode(const uint8_t *code, size_t available, struct instruction *ret)
{
	uint8_t padded[2 * MAX_INSTRUCTION_SIZE];
	if (G_UNLIKELY(available < sizeof(padded)))
		code = memcpy(memset(padded, 0, sizeof(padded)), code, available);
	const union entry entry = find_shape(code);
	const struct shape *shape = &entry.shape;
	if (!entry.word)
		return false;

	*ret = (struct instruction){ .size = shape->key_size + shape->immediate_size,
				     .flow = shape->flow,
				     .effect = shape->effect,
				     .reg = shape->reg,
				     .immediate_size = shape->immediate_size,
				     .reads_flags = shape->flags & SHAPE_READS_FLAGS,
				     .keeps_flags = shape->flags & SHAPE_KEEPS_FLAGS };
	if (shape->flags & SHAPE_MEMORY) {
		const uint8_t *modrm = code + shape->key_size - 1;
		unsigned displacement_size, size = address_size(modrm, &displacement_size);
		ret->size += size;
		ret->base = base_of(shape, modrm);
		ret->displacement_at = shape->key_size + size - displacement_size;
		ret->displacement = read_signed(code + ret->displacement_at, displacement_size);
	} else if (shape->flags & SHAPE_RELATIVE) {
		ret->relative_size = shape->immediate_size;
		ret->displacement_at = shape->key_size;
		ret->displacement = read_signed(code + shape->key_size, shape->immediate_size);
	}
	return ret->size <= available && ret->size <= MAX_INSTRUCTION_SIZE;
}

int32_t instruction_immediate(const struct instruction *instruction, const uint8_t *code)
{
	uint8_t bytes[sizeof(uint64_t)] = { 0 };
	unsigned size = MIN(instruction->immediate_size, sizeof(bytes));
	memcpy(bytes, code + instruction->size - size, size);
	return read_signed(bytes, size == 8 ? 4 : size);
}
