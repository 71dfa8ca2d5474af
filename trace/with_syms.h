// --with-syms at analysis: names for the functions of a stripped file.
#pragma once

#include "trace/store.h"

// `path` is an earlier recording, an unstripped ELF file or a directory of them.
struct error *with_syms_apply(struct trace *trace, const char *path);
