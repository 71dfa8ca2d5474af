// What a file's machine code does that patching must know: where branches go, which calls are
// instrumentation or imports, and which functions look at their return address. Offsets count from the
// file's lowest address.
#pragma once

#include "plan/bitmap.h"
#include "plan/instruction.h"
#include "symbols/eh_frame.h"

// Jumps to this many bytes at the start of a routine are listed in `jumps`.
#define ENTRY_WINDOW 32

enum routine_flag {
	// Given by the caller:
	ROUTINE_UNNAMED = 1 << 0,
	ROUTINE_EXPORTED = 1 << 1,
	ROUTINE_FRAGMENT = 1 << 2, // part of another function. The survey finds the unnamed ones

	ROUTINE_HAS_FRAME_ENTRY = 1 << 3,
	ROUTINE_NOT_CALLED = 1 << 4, // it does not start with a return address on top of the stack
	ROUTINE_UNDECODABLE = 1 << 5,
	ROUTINE_MOVES_RETURN = 1 << 6,
	ROUTINE_USES_RETURN = 1 << 7,  // in a way that cannot be patched
	ROUTINE_LOADS_RETURN = 1 << 8, // see `return_loads`
	ROUTINE_PROFILED = 1 << 9,     // calls mcount or __fentry__
	ROUTINE_EXPLICIT = 1 << 10,    // calls __cyg_profile_func_enter
	ROUTINE_USES_RED_ZONE = 1 << 11,
	ROUTINE_LEAVES = 1 << 12,         // has a return, or a jump to elsewhere
	ROUTINE_READS_RED_ZONE = 1 << 13, // before it writes there
	ROUTINE_OWN_CONVENTION = 1 << 14, // takes or gives values where the hooks do not keep them
	ROUTINE_JUMPS_INDIRECTLY = 1 << 15,
};

struct routine {
	const uint8_t *code;
	uint32_t offset;
	uint32_t size;
	uint32_t available; // bytes at `code`
	uint16_t flags;
	uint8_t padding; // bytes after its end that never run
};

struct branch {
	uint32_t source;
	uint32_t target;
};

enum use_kind {
	USE_PLT,    // the instruction of a PLT entry that reads the slot
	USE_BRANCH, // a call or jump through the slot
	USE_LOAD,   // a load of the slot into a register that is then only called
};

struct import_use {
	uint32_t offset;
	uint32_t import; // index into elf_file_imports()
	uint32_t entry;  // USE_PLT: where the entry starts
	enum use_kind kind;
};

struct return_load {
	uint32_t offset;
	bool is_certain; // otherwise it may be a step of a walk along the frame pointers
};

struct survey {
	struct elf_file *file;
	struct eh_frame *frames;
	uint64_t low;
	GArray *routines;       // in order
	GArray *jumps;          // struct branch, by target: into an entry window, or out of their routine
	GArray *calls;          // struct branch
	GArray *import_uses;    // struct import_use
	GArray *profiler_calls; // uint32_t: the calls of mcount
	GArray *return_loads;   // in order
	struct bitmap targets;  // of direct jumps
	struct bitmap called;
	struct bitmap pinned; // may be reached through a pointer or a table
};

struct survey *survey_create(struct elf_file *file, struct eh_frame *frames);
void survey_destroy(struct survey *survey);
DEFINE_SCOPED(survey, survey_destroy)

// Ignored if the address is not in the file's code.
void survey_add_routine(struct survey *survey, uint64_t address, uint64_t size, unsigned flags);
// `is_complete` says that every routine of the file was added, in order, so its data is read too.
void survey_run(struct survey *survey, bool is_complete, bool finds_imports);

// The one that holds this offset, or NULL.
struct routine *survey_routine_at(const struct survey *survey, uint32_t offset);
// NULL if there is no instruction.
const uint8_t *survey_decode(const struct survey *survey, uint32_t offset, struct instruction *ret);

static inline bool routine_decode(const struct routine *routine, uint32_t offset, struct instruction *ret)
{
	uint32_t position = offset - routine->offset;
	return position < routine->available &&
	       instruction_decode(routine->code + position, routine->available - position, ret);
}

static inline bool instruction_ends_flow(const struct instruction *instruction)
{
	return instruction->flow >= FLOW_JUMP;
}

static inline bool instruction_is_call(const struct instruction *instruction)
{
	return instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL;
}

// For -pg and -finstrument-functions.
bool is_profiler_name(const char *name);
#define EXPLICIT_HOOK_NAME "__cyg_profile_func_enter"

// Whether this function, or one that it ends by jumping to, looks at its return address.
bool function_uses_return_address(struct elf_file *file, struct eh_frame *frames, uint64_t address);
