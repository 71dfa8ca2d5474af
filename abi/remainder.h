// A stop cuts a blocking transfer short, as a signal would. The recorder then has the thread make a second
// system call for the rest, so that the program sees one whole transfer.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// void uftrace_transfer_remainder(const struct remainder *)
#define REMAINDER_FUNCTION "uftrace_transfer_remainder"
// No transfer reads its last argument, so that holds the address of the struct, for the next stop to find.
#define REMAINDER_ARGUMENT 5

struct remainder {
	uint64_t number;
	uint64_t arguments[REMAINDER_ARGUMENT];
	int64_t done;    // bytes, by the calls before
	uint64_t result; // the address of what the program will see as the result
	// A socket reports a reset once. If we took that, the program's next send would get SIGPIPE.
	bool passes_errors_on;
};
