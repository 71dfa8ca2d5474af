// `uftrace recv`: listens, and gives each sender a thread.
#pragma once

#include "record/remote/options.h"
#include "utils/error.h"

// Until SIGINT or SIGTERM. Recordings go under `directory`, which is created if need be.
struct error *server_run(const struct remote_options *options, const char *directory);
