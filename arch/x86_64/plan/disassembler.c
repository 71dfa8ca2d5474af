#include "plan/disassembler.h"

#define NUMBERED(n)                                                             \
	{                                                                       \
		X86_REG_R##n, X86_REG_R##n##D, X86_REG_R##n##W, X86_REG_R##n##B \
	}

static const x86_reg register_parts[16][5] = {
	{ X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH },
	{ X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH },
	{ X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH },
	{ X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH },
	{ X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL },
	{ X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL },
	{ X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL },
	{ X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL },
	NUMBERED(8),
	NUMBERED(9),
	NUMBERED(10),
	NUMBERED(11),
	NUMBERED(12),
	NUMBERED(13),
	NUMBERED(14),
	NUMBERED(15),
};

GMutex disassembler_lock;
static csh handle;

const cs_insn *disassemble(const uint8_t *code, size_t available)
{
	static cs_insn *instruction;
	if (!instruction) {
		if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle) != CS_ERR_OK)
			return NULL;
		cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
		instruction = cs_malloc(handle);
	}
	uint64_t address = 0;
	return cs_disasm_iter(handle, &code, &available, &address, instruction) ? instruction : NULL;
}

static bool lists_register(const uint16_t *list, unsigned count, unsigned number)
{
	for (unsigned i = 0; i < count; i++)
		for (size_t part = 0; part < G_N_ELEMENTS(register_parts[0]); part++)
			if (list[i] != X86_REG_INVALID && list[i] == register_parts[number][part])
				return true;
	return false;
}

unsigned register_use(const cs_insn *instruction, unsigned number)
{
	cs_regs read, written;
	uint8_t read_count, written_count;
	if (cs_regs_access(handle, instruction, read, &read_count, written, &written_count) != CS_ERR_OK)
		return REGISTER_READ;
	return (lists_register(read, read_count, number) ? REGISTER_READ : 0) |
	       (lists_register(written, written_count, number) ? REGISTER_WRITTEN : 0);
}

bool is_register_operand(const cs_x86_op *operand, unsigned number)
{
	return operand->type == X86_OP_REG && operand->reg == register_parts[number][0];
}
