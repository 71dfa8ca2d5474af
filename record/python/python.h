// Answers libmcount's questions about Python (abi/python.h).
#pragma once

#include "record/planner/planner.h"

struct python;

struct python *python_create(struct planner *planner, struct segment *segment);
void python_destroy(struct python *python);

// The files that the asking process has loaded.
struct process_files {
	const GArray *scope; // uint32_t: module ids, in the order in which symbols are looked up
	GHashTable *bases;   // module id -> its lowest address
};

// Gives the result.
uint64_t python_answer(struct python *python, struct request *request, const struct process_files *files);
