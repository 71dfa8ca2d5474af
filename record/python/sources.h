// Tells a Python program's own code from its libraries.
#pragma once

#include "abi/python.h"

struct sources;

struct sources *sources_create(void);
void sources_destroy(struct sources *sources);

// For each interpreter that starts. `pid` is 0 if it is not known.
void sources_add_program(struct sources *sources, const struct python_program *program, uint32_t pid);
// `*path` gets the file's full path, which lives as long as `sources`.
bool sources_hold(struct sources *sources, const struct python_function *function, const char **path);
// The program's main module, also as multiprocessing's children import it.
bool module_is_main(const char *module);
