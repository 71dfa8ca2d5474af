// A stop cuts a blocking transfer short, as a signal would. The recorder then has the thread make a second
// system call for the rest, so that the program sees one whole transfer.
#pragma once

#include <stdint.h>
#include <time.h>

// void uftrace_transfer_remainder(const struct remainder *), which starts with signals blocked.
#define REMAINDER_FUNCTION "uftrace_transfer_remainder"
// Its waiting system calls read no last argument. That holds the address of the struct, for the next stop.
#define REMAINDER_ARGUMENT 5

struct remainder {
	uint64_t number;
	uint64_t arguments[REMAINDER_ARGUMENT];
	uint64_t result;         // the address of the count that the program will see
	uint64_t signal_mask;    // the program's
	struct timespec timeout; // the socket's; 0 for none
	int16_t awaited_events;  // as for poll()
	// A socket reports an error once, and that is for the program's next call.
	int16_t final_events;
};
