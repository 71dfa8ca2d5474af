// Adds a module's markers, SDT probes and profiled branches to its plan.
#pragma once

#include "plan/emit.h"
#include "record/events/branches.h"
#include "record/events/choice.h"
#include "record/events/registry.h"
#include "record/planner/module.h"

struct event_policy {
	struct event_choice *choice;
	struct event_registry *registry;
	struct branches *branches;
};

// Whether placing them takes the module's symbols and a survey of all its code.
bool probes_need_survey(const struct event_policy *policy, const struct module *module);
// Tells the survey of the jumps that markers may make, which the code does not show. Before any layout.
void probes_reveal_jumps(const struct module *module);
// After the entries. Gives the offsets (uint32_t) of the semaphores to raise.
GArray *probes_place(const struct event_policy *policy, const struct module *module, struct layout *layout);
// While tracing is off, no event is wanted, but branches are still counted.
void probes_place_idle(const struct event_policy *policy, const struct module *module, struct layout *layout);
void probes_raise_semaphores(const GArray *semaphores, struct patch *patch);
