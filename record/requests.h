// Answers what the traced processes ask, and keeps track of the programs that they run.
#pragma once

#include "record/drain.h"
#include "record/execs.h"
#include "record/planner/planner.h"

struct requests;

struct requests *requests_create(struct segment *segment, struct planner *planner, struct store *store,
				 struct drain *drain, struct execs *execs);
void requests_destroy(struct requests *requests);

// All but the commands of another uftrace, which the next two are for.
void requests_serve(struct requests *requests);
bool requests_find_command(const struct requests *requests, unsigned *index, struct request *ret);
void requests_answer(struct requests *requests, unsigned index, const struct request *answer);
// Appends those (uint32_t) that have started a program, whether or not they still run.
void requests_list_processes(const struct requests *requests, GArray *pids);
// Has `function` called once the first plans are made, which is before any of the program's code runs.
void requests_before_first_plan(struct requests *requests, void (*function)(void *context), void *context);
