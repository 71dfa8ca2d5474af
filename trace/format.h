// The layout of our data directory; doc/data-format.md explains it. Integers are little-endian and
// times are nanoseconds on the recording's clock.
#pragma once

#include <stdint.h>

#define FORMAT_VERSION 1

#define DEFAULT_DIRECTORY "uftrace.data"
#define INFO_FILE "info"
#define NEW_INFO_FILE "info.new" // while INFO_FILE is being replaced
#define BLOCKS_FILE "blocks"
// The first line of INFO_FILE is this and the version. "key=value" lines follow.
#define INFO_MAGIC "uftrace-recording "

#define BLOCK_MAGIC 0x6b6c42f5U
#define BLOCK_MAX_SECTIONS 8
#define BLOCK_MAX_SIZE (1U << 30) // stored, and again unpacked

enum block_type {
	BLOCK_MODULE = 1,
	BLOCK_SESSION,
	BLOCK_MAPPING,
	BLOCK_TASK,
	BLOCK_CHUNK,
	BLOCK_EVENT,
	BLOCK_BRANCHES,
	BLOCK_SYSTEM,
};

enum block_flag {
	BLOCK_HAS_FIBERS = 1 << 0,  // the chunk has OP_SUSPEND or OP_RESUME
	BLOCK_ENDS_THREAD = 1 << 1, // BLOCK_SYSTEM: a later block with this tid is another thread's
};

// Followed by `section_count` section headers, then each section's bytes.
struct block_header {
	uint32_t magic;
	uint8_t type;
	uint8_t flags;
	uint16_t section_count;
	uint32_t size; // of all that follows this header
	uint32_t task; // chunks only, like the next four: task_record.id
	uint64_t first_time;
	uint64_t last_time;
	uint32_t sequence; // counts the task's chunks from 0
	uint32_t calls;
	uint32_t payload_checksum; // low half of XXH3-64
	uint32_t header_checksum;  // the same, of the bytes before this field
};

struct section_header {
	uint32_t size;
	uint32_t stored_size; // equal to `size`: stored as it is. Otherwise one zstd frame
};

// Blocks other than chunks start with a record and a string section. A string is an offset into
// that section, and offset 0 is the empty string.
enum {
	SECTION_RECORD,
	SECTION_STRINGS,
	SECTION_SYMBOLS, // modules only, like the next: symbol_record[], in address order
	SECTION_DETAILS, // detail_record[], in symbol order
};

// Symbol i of a module has the function id `first_function + i`.
#define FUNCTION_UNKNOWN 0
#define FIRST_FUNCTION 32

// One ELF file, however many processes loaded it. A later block with the same id replaces it.
struct module_record {
	uint32_t id;
	uint32_t first_function;
	uint32_t path;
	uint32_t build_id; // hex
	uint32_t types;    // the enums and structs that its value specs name, as text
	uint32_t
		first_symbol; // if not 0, the block adds to the earlier ones: its symbols start at this index
	uint64_t size;        // of its address range
};

// What became of a function that was asked for; `info --patches` shows the text.
#define PATCH_STATUSES(X)                                                              \
	X(PATCH_NOT_ASKED, "not selected")                                             \
	X(PATCH_DONE, "traced")                                                        \
	X(PATCH_NOT_CALLED, "is entered without a call")                               \
	X(PATCH_NO_UNWIND_INFO, "has no unwind information")                           \
	X(PATCH_UNDECODABLE, "holds bytes that are not known instructions")            \
	X(PATCH_TOO_SMALL, "is too small, with no free bytes nearby")                  \
	X(PATCH_BRANCH_TARGET, "has a jump into its first bytes that cannot be moved") \
	X(PATCH_UNMOVABLE, "starts with an instruction that cannot be moved")          \
	X(PATCH_TEXT_RELOCATIONS, "is in a file whose code the loader rewrites")       \
	X(PATCH_RUNTIME, "runs while the thread or process is being set up")           \
	X(PATCH_MOVES_RETURN_ADDRESS, "moves or changes its return address")           \
	X(PATCH_OWN_CONVENTION, "passes values in the flags or below the stack pointer")

enum patch_status {
#define X(name, text) name,
	PATCH_STATUSES(X)
#undef X
	PATCH_STATUS_COUNT
};

enum symbol_record_flag {
	SYMBOL_RECORD_UNNAMED = 1 << 0, // the name is made up: module+0xoffset
};

struct symbol_record {
	uint64_t offset; // from the module's lowest address
	uint32_t size;
	uint32_t name; // mangled
	char type;     // T t w: global, local, weak function; P: library call; D d v: data
	uint8_t flags;
	uint8_t patch_status;
	uint8_t reserved;
	uint32_t library; // type P: the base name of the file that defines it, where known
};

struct detail_record {
	uint32_t symbol; // index
	uint32_t source_file;
	uint32_t source_line;
	uint32_t arguments; // value specs as text: they describe the payload of OP_ARGUMENTS
	uint32_t retval;    // likewise for OP_RETVAL
};

// One program image: it starts at an exec, and forked children share it.
struct session_record {
	uint64_t time;
	uint64_t cookie; // random; shown as the session id
	uint32_t id;
	uint32_t pid;
	uint32_t executable; // module id
	uint32_t reserved;
};

// From `time` on, this module is at `base` in this session.
struct mapping_record {
	uint64_t time;
	uint64_t base; // of the module's lowest address
	uint32_t session;
	uint32_t module;
};

enum task_flag {
	TASK_FORKED = 1 << 0,        // the first thread of a forked process
	TASK_BEGINS_SESSION = 1 << 1 // the first thread after an exec
};

// One thread within one session: after an exec, the same tid goes on as a new task. Ids count from
// 0. A later block with the same id replaces it, as when the thread is renamed.
struct task_record {
	uint64_t time;
	uint32_t id;
	uint32_t session;
	uint32_t tid;
	uint32_t pid;
	uint32_t parent_tid; // TASK_FORKED: the thread that forked
	uint32_t flags;
	uint32_t name;
	uint32_t reserved;
};

// A kind of event, which OP_EVENT names by its id. The block's third section is field_record[].
#define SECTION_FIELDS 2

struct event_record {
	uint32_t id;
	uint32_t provider;
	uint32_t name;
	uint32_t format; // as the program wrote it
};

enum event_field_kind {
	EVENT_FIELD_SIGNED,
	EVENT_FIELD_UNSIGNED,
	EVENT_FIELD_HEX,
	EVENT_FIELD_OCTAL,
	EVENT_FIELD_CHAR,
	EVENT_FIELD_FLOAT, // IEEE 754
	EVENT_FIELD_WORD,  // unsigned, or a pointer
	EVENT_FIELD_KIND_COUNT
};

enum event_field_flag {
	EVENT_FIELD_BIG_ENDIAN = 1 << 0,
	EVENT_FIELD_SEQUENCE =
		1 << 1, // a uint16_t size in bytes, then the elements. Of EVENT_FIELD_CHAR: a string
};

// Fields follow the event's id in order, each at the next multiple of its alignment.
struct field_record {
	uint32_t name;
	uint8_t kind;
	uint8_t size; // of the number, or of each element: 1, 2, 4 or 8
	uint8_t alignment;
	uint8_t flags;
};

// The path of the module that holds system calls and the kernel's functions.
#define KERNEL_MODULE "[kernel]"
// Their offsets and sizes are made up.
#define KERNEL_FUNCTION_SIZE 16ULL

// A run of the kernel's events for one thread. In the header, `task` is the tid, and the times are set.
enum {
	SYSTEM_RECORDS,  // system_record[]
	SYSTEM_DELTAS,   // uint64_t[]: one for each; ns since the one before, or since first_time
	SYSTEM_PAYLOADS, // each record's bytes, one after another
	SYSTEM_SECTION_COUNT
};

enum system_kind {
	SYSTEM_NOTICE, // `value` is an event id, and the payload its fields. A switch in follows each switch
		       // out
	SYSTEM_ENTER, // `value` is a function id, and the payload its arguments
	SYSTEM_LEAVE, // the payload is the result
};

struct system_record {
	uint32_t value;
	uint16_t size; // of the payload
	uint16_t cpu;
	uint8_t kind;
	uint8_t reserved[3];
};

// The counts of one file's profiled branches. A later block with the same id replaces it. The block's
// third section is branch_record[].
#define SECTION_BRANCHES 2

struct branch_block_record {
	uint32_t id;
};

enum branch_kind {
	BRANCH_IF,
	BRANCH_LIKELY,
	BRANCH_UNLIKELY,
};

struct branch_record {
	uint64_t counts[2]; // how often the condition failed, and held
	uint32_t function;
	uint32_t file;
	uint32_t line;
	uint16_t ordinal; // among those of its kind on the line
	uint8_t kind;
	uint8_t reserved;
};

// A chunk is a run of one task's events, in columns.
enum {
	CHUNK_STACK,      // chunk_stack, then frame_record[]: the innermost open calls, outermost first
	CHUNK_DICTIONARY, // uint32_t[]: the function id of each op from OP_FIRST_ENTER
	CHUNK_OPS,        // uint16_t[]: one for each event
	CHUNK_DELTAS,     // uint8_t[]: one for each event; ns since the one before, or since first_time
	CHUNK_WIDE,       // one ULEB128 for each DELTA_WIDE: the delta itself
	CHUNK_PAYLOADS,   // for each op from OP_FIRST_PAYLOAD up to OP_FIRST_ENTER: ULEB128 size, bytes
	CHUNK_SECTION_COUNT
};

#define DELTA_WIDE 255
#define CHUNK_MAX_EVENTS (1U << 20)
// A chunk lists the open calls that it closes and at least this many more, or all of them.
#define CHUNK_STACK_CONTEXT 1024

struct chunk_stack {
	uint32_t depth; // open calls at the start of the chunk, listed or not
	uint32_t reserved;
};

struct frame_record {
	uint64_t start;
	uint32_t function;
	uint32_t reserved;
};
