// Capstone, set up once.
#pragma once

#include <capstone.h>
#include <glib.h>

// One thread at a time may use it.
extern GMutex disassembler_lock;
#define LOCK_DISASSEMBLER_IN_SCOPE() \
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&disassembler_lock)

// With details. Valid until the next call; NULL if capstone does not know the bytes.
const cs_insn *disassemble(const uint8_t *code, size_t available);

enum register_use {
	REGISTER_READ = 1 << 0,
	REGISTER_WRITTEN = 1 << 1,
};

// What an instruction does with any part of the general register that has this number in the encoding.
unsigned register_use(const cs_insn *instruction, unsigned number);
bool is_register_operand(const cs_x86_op *operand, unsigned number);

#define REGISTER_RSP 4
#define REGISTER_RBP 5
