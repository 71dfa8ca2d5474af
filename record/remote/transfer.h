// Receives one recording, from a sender of ours or of uftrace's, into a new directory. Nothing on the wire
// is trusted.
#pragma once

#include "record/remote/options.h"
#include "utils/error.h"

// `*path` gets the directory, for g_free(), as soon as there is one: also if the transfer fails later.
struct error *transfer_receive(int socket, const struct remote_options *options, const char *parent,
			       char **path);
