// Answers what the traced processes ask, and keeps track of the programs that they run.
#pragma once

#include "record/drain.h"
#include "record/planner/planner.h"

struct requests;

struct requests *requests_create(struct segment *segment, struct planner *planner, struct store *store,
				 struct drain *drain);
void requests_destroy(struct requests *requests);

void requests_serve(struct requests *requests);
// The process is about to run a program that will connect.
void requests_expect(struct requests *requests, uint32_t pid);
// Whether any such program may still do so. Those that never did are counted as lost.
bool requests_are_expected(struct requests *requests);
