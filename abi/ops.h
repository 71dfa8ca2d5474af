// The kinds of event. libmcount's buffers and the chunks on disk share these codes and payloads.
#pragma once

#include <stdint.h>

enum op {
	OP_LEAVE,
	OP_UNWOUND,  // left by longjmp, an exception or cancellation
	OP_INFERRED, // left at some point since the previous event; the time is an estimate
	OP_PAUSE,    // tracing was switched off; an OP_RESTACK follows if it comes back on

	OP_FIRST_PAYLOAD = 8,
	OP_ARGUMENTS = OP_FIRST_PAYLOAD, // values of the entry that comes next
	OP_RETVAL,                       // value of the exit that comes next
	OP_CALLSITE,                     // uint64_t: return address of the entry that comes next
	OP_SUSPEND,                      // op_fiber: the top `count` frames are set aside
	OP_RESUME,                       // op_fiber: they are put back, maybe on another thread
	OP_RESTACK,                      // op_restack: calls began and ended out of sight
	OP_WAIT,                         // uint64_t: the tracer held the thread for this long, until now
	OP_LOST,                         // uint64_t: this many calls were not recorded here
	OP_EVENT,                        // uint32_t event id, then the event's fields
	OP_COUNT,                        // op_count: calls that were only counted

	// In a buffer, a code from here up is a function id. In a chunk it indexes the dictionary.
	OP_FIRST_ENTER = 32,
};

// In a chunk, OP_RESUME is followed by `count` frame records unless the OP_SUSPEND is in that chunk.
struct op_fiber {
	uint32_t fiber; // unique within the process
	uint32_t count;
};

// The stack is cut to `keep` frames, whose exits were not seen. Then the `count` frame records that
// follow are pushed, whose entries were not seen: they add time, but no calls. A forked child, an
// attached thread and a thread that finds tracing back on all start with one.
struct op_restack {
	uint32_t keep;
	uint32_t count;
};

struct op_count {
	uint64_t calls;
	uint32_t function;
	uint32_t reserved;
};
