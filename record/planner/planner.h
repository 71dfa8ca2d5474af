// Knows every file that the traced processes have loaded, and makes the plans for them.
#pragma once

#include "record/planner/plan.h"

struct planner;

// Fails on a malformed filter or value option. `program` is the executable that is run first.
struct error *planner_create(const struct job *job, struct elf_file *program, struct planner **ret);
void planner_destroy(struct planner *planner);
// Before any of the calls below.
void planner_connect(struct planner *planner, struct segment *segment, struct store *store,
		     struct event_registry *event_types);

// NULL if it cannot be read. The same file gives the same module.
const struct module *planner_open_module(struct planner *planner, int fd, bool is_executable);
// `scope` lists the ids (uint32_t) of the process's modules, in the order in which symbols are looked up.
struct published_plan planner_plan(struct planner *planner, uint32_t module, const GArray *scope);
struct published_plan planner_plan_sites(struct planner *planner, uint32_t module);

const struct module *planner_module(const struct planner *planner, uint32_t id);
// The same for every interpreter. NULL if there is no room for them.
struct python_functions *planner_python_functions(struct planner *planner, const struct module *interpreter);

// Ids for a module that no process loads, and for `count` functions. False if there are none left.
bool planner_reserve_module(struct planner *planner, uint32_t count, uint32_t *module,
			    uint32_t *first_function);

const struct job *planner_job(const struct planner *planner);
const struct event_policy *planner_events(const struct planner *planner);
// These two change the plans that are made from now on. Only the filter's items and depth are used.
void planner_set_idle(struct planner *planner, bool is_idle);
struct error *planner_change(struct planner *planner, const struct filter_options *filter,
			     const GPtrArray *patches, const GPtrArray *events);

// For struct throttle.
bool planner_can_throttle(void *planner, uint32_t function);
char *planner_function_name(const struct planner *planner, uint32_t function);
const struct rules *planner_rules(const struct planner *planner);
// For struct prune_settings.
const struct filter_rule *planner_rule_of(void *planner, uint32_t function);

// These say on stderr how many functions were patched, and which patterns matched nothing.
void planner_report_patches(const struct planner *planner);
void planner_report_unmatched(struct planner *planner);
