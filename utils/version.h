#pragma once

#define UFTRACE_VERSION "1.1"
// As --version and `info` show it: the version, then the architecture and the features.
#define UFTRACE_VERSION_TEXT \
	"v" UFTRACE_VERSION " ( " UFTRACE_ARCH " dwarf perf sched dynamic" UFTRACE_FEATURES " )"
