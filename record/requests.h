// Answers what the traced processes ask, and keeps track of the programs that they run.
#pragma once

#include "record/drain.h"
#include "record/planner/planner.h"

struct requests;

struct requests *requests_create(struct segment *segment, struct planner *planner, struct store *store,
				 struct drain *drain);
void requests_destroy(struct requests *requests);

// All but the commands of another uftrace, which the next two are for.
void requests_serve(struct requests *requests);
bool requests_find_command(const struct requests *requests, unsigned *index, struct request *ret);
void requests_answer(struct requests *requests, unsigned index, const struct request *answer);
// Appends those (uint32_t) that have started a program, whether or not they still run.
void requests_list_processes(const struct requests *requests, GArray *pids);
// The process is about to run a program that will connect.
void requests_expect(struct requests *requests, uint32_t pid);
// Whether any such program may still do so. Those that never did are counted as lost.
bool requests_are_expected(struct requests *requests);
// The kernel saw this many programs start. Those that never connected are counted as lost, also after an
// exec that went past libc.
void requests_account_for_execs(struct requests *requests, uint64_t count);
// Has `function` called once the first plan is made, which is before any of the program's code runs.
void requests_before_first_plan(struct requests *requests, void (*function)(void *context), void *context);
