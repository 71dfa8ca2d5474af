#include "record/planner/hooking.h"

#include "abi/ring.h"
#include "record/program.h"
#include "record/system/watches.h"
#include "utils/log.h"

// The recorder applies these itself, or they act when the trace is read.
#define RULES_FOR_LATER (RULE_TIME | RULE_TRACE | RULE_CALLER | RULE_BACKTRACE | RULE_SNAPSHOT)
#define RULES_THAT_HIDE (RULE_HIDE | RULE_OUTSIDE)

static bool hooks_imports(const struct policy *policy, const struct module *module)
{
	return !policy->job->filter.no_libcall && !policy->job->traces_python && !runtime_is_loader(module) &&
	       (module->is_executable || policy->job->options->nest_libcall);
}

// With -fno-plt, library calls are all over the code.
static bool may_call_through_got(struct module *module)
{
	size_t count;
	const struct elf_import *imports = elf_file_imports(module->file, &count);
	for (size_t i = 0; i < count; i++)
		if (!imports[i].is_jump_slot && !imports[i].is_data &&
		    !runtime_is_hidden_call(imports[i].name))
			return true;
	return false;
}

// A process that is already running has bound its calls of the hooks to libc's, which do nothing.
static void patch_explicit_routines(GArray *routines)
{
	for (guint i = 0; i < routines->len; i++) {
		struct routine *routine = &g_array_index(routines, struct routine, i);
		if (routine->flags & ROUTINE_EXPLICIT)
			routine->flags = (routine->flags & ~ROUTINE_EXPLICIT) | ROUTINE_PROFILED;
	}
}

static void survey_module(struct hooking *hooking, const struct policy *policy, bool has_hooks)
{
	struct module *module = hooking->module;
	bool has_imports = hooks_imports(policy, module);
	if (module->is_fully_surveyed)
		return;
	if (has_hooks || (has_imports && may_call_through_got(module))) {
		module_survey(module, NULL, true);
		if (policy->job->pid)
			patch_explicit_routines(module->survey->routines);
		return;
	}
	g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct elf_range));
	for (guint i = 0; i < hooking->intercepts->len; i++)
		g_array_append_val(ranges, g_array_index(hooking->intercepts, struct intercept, i).range);
	module_survey(module, ranges, has_imports);
}

static void number_functions(struct policy *policy, struct module *module)
{
	module_list_functions(module);
	uint64_t pages = module->function_count / SITES_PER_PAGE + 1;
	if (policy->next_function + pages * SITES_PER_PAGE > EVENT_CODE_MASK) {
		log_note("%s is not traced: a recording holds at most %u functions", module->facts->path,
			 EVENT_CODE_MASK);
		module->function_count = 0;
		return;
	}
	module->first_function = policy->next_function;
	policy->next_function += pages * SITES_PER_PAGE;
}

static void find_details(const struct policy *policy, struct module *module)
{
	g_autofree struct detail_request *requests = g_new(struct detail_request, module->function_count);
	for (size_t i = 0; i < module->function_count; i++) {
		const struct module_function *function = &module->functions[i];
		const struct routine *routine = function->routine;
		requests[i] = (struct detail_request){
			.name = function->name,
			.address = module->facts->low + function->offset,
			.type = function->type,
			.wants_values =
				function->type == 'P'
					? hooks_imports(policy, module)
					: routine && module->is_fully_surveyed &&
						  !(routine->flags & (ROUTINE_EXPLICIT | ROUTINE_FRAGMENT))
		};
	}
	module->details = details_for_module(policy->details, module->file, requests, module->function_count);
}

struct function_facts hooking_facts(const struct policy *policy, const struct module *module, size_t index,
				    char **name)
{
	const struct module_function *function = &module->functions[index];
	*name = rules_need_names(policy->rules) ? demangle(function->name, policy->job->demangle) : NULL;
	return (struct function_facts){ .name = *name,
					.module_path = module->facts->path,
					.soname = module->facts->soname,
					.source_file = module->details
							       ? module->details->functions[index].source_file
							       : NULL,
					.size = function->type == 'P' ? 16 : function->size,
					.is_plt = function->type == 'P' };
}

static void judge_site(const struct policy *policy, const struct module *module, size_t index,
		       struct site *site)
{
	g_autofree char *name = NULL;
	struct function_facts facts = hooking_facts(policy, module, index, &name);
	rules_judge(policy->rules, &facts, &site->rule, NULL);
	site->rule.function_size = facts.size;
	if (module->details) {
		site->argument_steps = module->details->functions[index].arguments.step_count;
		site->retval_steps = module->details->functions[index].retval.step_count;
	}

	uint32_t flags = site->rule.flags;
	bool sizes_vary = rules_possible_flags(policy->rules) & RULE_SIZE;
	bool is_small = facts.size < policy->job->filter.min_size;
	if (!(flags & ~RULES_THAT_HIDE) && (flags || (is_small && !sizes_vary)))
		site->flags |= SITE_UNTRACED;
	else if (policy->job->system->watches)
		flags = site->rule.flags |= RULE_WATCH;
	if (policy->job->options->estimate_return)
		site->flags |= SITE_KEEPS_RETURN;
	if (!(flags & ~(RULES_FOR_LATER | RULES_THAT_SAMPLE)) && !sizes_vary && !is_small)
		site->flags |= SITE_PLAIN_RULE;
	if (!site_is_plain(site) || (flags & RULES_THAT_SAMPLE) || site->argument_steps || site->retval_steps)
		site->flags |= SITE_GENERAL;
}

static enum patch_status check_routine(const struct hooking *hooking, const struct module_function *function)
{
	uint16_t flags = function->routine->flags;
	if (hooking->module->facts->has_text_relocations)
		return PATCH_TEXT_RELOCATIONS;
	if (runtime_is_loader(hooking->module))
		return PATCH_RUNTIME;
	if (hooking->walked != WALKED_NONE && !(flags & (ROUTINE_HAS_FRAME_ENTRY | ROUTINE_PROFILED)))
		return PATCH_NO_UNWIND_INFO;
	if (flags & ROUTINE_NOT_CALLED)
		return PATCH_NOT_CALLED;
	if (flags & ROUTINE_UNDECODABLE)
		return PATCH_UNDECODABLE;
	if (flags & ROUTINE_OWN_CONVENTION)
		return PATCH_OWN_CONVENTION;
	return flags & ROUTINE_MOVES_RETURN ? PATCH_MOVES_RETURN_ADDRESS : PATCH_DONE;
}

// Sets the function's status as far as it is known before the layout. True if its entry is to be hooked.
static bool choose(struct hooking *hooking, const struct policy *policy, size_t index, bool patches_all)
{
	const struct module *module = hooking->module;
	struct module_function *function = &module->functions[index];
	struct site *site = &hooking->sites[index];
	const struct routine *routine = function->routine;
	function->patch_status = PATCH_NOT_ASKED;
	if (!routine || !module->is_fully_surveyed || (routine->flags & ROUTINE_FRAGMENT) ||
	    module->facts->low + function->offset == module->facts->entry ||
	    runtime_is_start_code(function->name))
		return false;

	enum choice choice = choices_judge(policy->choices, function);
	if (choice == CHOICE_UNPATCH)
		site->flags |= SITE_UNTRACED | SITE_GENERAL;
	bool is_compiled_in = routine->flags & (ROUTINE_PROFILED | ROUTINE_EXPLICIT);
	if ((site->flags & SITE_UNTRACED) || !(is_compiled_in || choice == CHOICE_PATCH || patches_all))
		return false;
	hooking->asked++;
	hooking->was_patched_by_choice |= choice == CHOICE_PATCH || patches_all;
	function->patch_status =
		routine->flags & ROUTINE_EXPLICIT ? PATCH_DONE : check_routine(hooking, function);
	return function->patch_status == PATCH_DONE && !(routine->flags & ROUTINE_EXPLICIT);
}

static const struct intercept *intercept_at(const struct hooking *hooking, uint32_t offset)
{
	for (guint i = 0; i < hooking->intercepts->len; i++) {
		const struct intercept *intercept = &g_array_index(hooking->intercepts, struct intercept, i);
		if (intercept->range.address == hooking->module->facts->low + offset)
			return intercept;
	}
	return NULL;
}

static void place_entries(struct hooking *hooking, GPtrArray *routines)
{
	static const enum patch_status statuses[] = { [ENTRY_PATCHED] = PATCH_DONE,
						      [ENTRY_TOO_SMALL] = PATCH_TOO_SMALL,
						      [ENTRY_BRANCH_TARGET] = PATCH_BRANCH_TARGET,
						      [ENTRY_UNMOVABLE] = PATCH_UNMOVABLE };
	struct module *module = hooking->module;
	for (guint i = 0; !module->facts->has_text_relocations && i < hooking->intercepts->len; i++) {
		const struct intercept *intercept = &g_array_index(hooking->intercepts, struct intercept, i);
		struct routine *routine =
			survey_routine_at(module->survey, intercept->range.address - module->facts->low);
		if (routine && intercept->wrapper != HOOK_ENTER && !g_ptr_array_find(routines, routine, NULL))
			g_ptr_array_add(routines, routine);
	}

	g_autofree uint8_t *results = g_malloc(routines->len);
	layout_add_entries(hooking->layout, (struct routine **)routines->pdata, routines->len, results);
	for (guint i = 0; i < routines->len; i++) {
		uint32_t offset = ((struct routine *)routines->pdata[i])->offset;
		struct module_function *function =
			results[i] == ENTRY_PATCHED ? NULL : module_function_at(module, offset);
		if (function && function->patch_status == PATCH_DONE)
			function->patch_status = statuses[results[i]];
		if (results[i] != ENTRY_PATCHED && intercept_at(hooking, offset))
			log_note("cannot patch the runtime function at %s+%#x; exec, dlopen or longjmp may "
				 "go unseen",
				 module->facts->path, offset);
	}
}

// Any function may be tail-called from a hooked one, and so find a thunk's address on the stack.
static void keep_return_addresses_real(struct hooking *hooking, bool in_all_routines)
{
	const struct module *module = hooking->module;
	const GArray *routines = module->survey->routines;
	for (guint i = 0; !module->facts->has_text_relocations && i < routines->len; i++) {
		const struct routine *routine = &g_array_index(routines, struct routine, i);
		if (!(routine->flags & (ROUTINE_LOADS_RETURN | ROUTINE_USES_RETURN)) ||
		    (routine->flags & (ROUTINE_EXPLICIT | ROUTINE_UNDECODABLE | ROUTINE_NOT_CALLED)) ||
		    (hooking->walked != WALKED_NONE && !(routine->flags & ROUTINE_HAS_FRAME_ENTRY)) ||
		    !(in_all_routines || intercept_at(hooking, routine->offset)))
			continue;
		const struct module_function *function = module_function_at(module, routine->offset);
		if (function && runtime_saves_context(function->name))
			continue;
		if (layout_add_real_return(hooking->layout, routine))
			g_hash_table_add(hooking->sees_real_return, GUINT_TO_POINTER(routine->offset));
		else if (function)
			hooking->sites[function - module->functions].flags |=
				SITE_KEEPS_RETURN | SITE_GENERAL;
	}
}

static bool is_variable(const struct module_function *function)
{
	return function->type == 'D' || function->type == 'd' || function->type == 'v';
}

static void hook_functions(struct hooking *hooking, struct policy *policy, bool patches_all)
{
	struct module *module = hooking->module;
	hooking->sites = g_new0(struct site, module->function_count);
	probes_reveal_jumps(module);
	hooking->layout = layout_create(module->survey);
	g_autoptr(GPtrArray) entries = g_ptr_array_new();
	for (size_t i = 0; i < module->function_count; i++) {
		struct module_function *function = &module->functions[i];
		hooking->sites[i].offset = function->offset;
		if (!is_variable(function))
			judge_site(policy, module, i, &hooking->sites[i]);
		else if (module->is_executable &&
			 watches_include(policy->job, function->name, function->size))
			hooking->sites[i] = (struct site){ .rule.function_size = function->size,
							   .offset = function->offset,
							   .flags = SITE_WATCHED };
		if (function->type == 'P' && !hooks_imports(policy, module))
			hooking->sites[i].flags |= SITE_UNTRACED | SITE_GENERAL;
		if (choose(hooking, policy, i, patches_all))
			g_ptr_array_add(entries, function->routine);
	}
	bool has_entries = entries->len;
	place_entries(hooking, entries);
	keep_return_addresses_real(hooking, has_entries);
	hooking->semaphores = probes_place(&policy->events, module, hooking->layout);

	for (size_t i = 0; i < module->function_count; i++) {
		bool is_patched = module->functions[i].patch_status == PATCH_DONE;
		hooking->patched += is_patched;
		hooking->sites[i].flags |= is_patched ? SITE_HOOKED : 0;
	}
}

struct hooking *hooking_create(struct policy *policy, struct module *module, bool needs_functions)
{
	struct hooking *hooking = g_new0(struct hooking, 1);
	hooking->module = module;
	hooking->sees_real_return = g_hash_table_new(NULL, NULL);
	hooking->may_be_muted = policy->mutes_in_stubs;
	hooking->may_be_counted = policy->job->options->throttle;

	bool is_instrumented = file_is_instrumented(module->file);
	bool patches_all = module->is_executable && policy->patches_executables && !is_instrumented;
	bool has_hooks = choices_enter_module(policy->choices, module) || is_instrumented || patches_all ||
			 probes_need_survey(&policy->events, module);
	// A pointer value is shown by the name of what it points at, in any file.
	if (has_hooks || needs_functions || module->is_executable || hooks_imports(policy, module) ||
	    details_have_values(policy->details))
		module_load_symbols(module, policy->job->with_syms);
	hooking->intercepts = runtime_intercepts(module);
	hooking->walked = has_hooks ? runtime_walked_code(module) : WALKED_NONE;
	survey_module(hooking, policy, has_hooks);
	if (module->symbols && !module->functions)
		number_functions(policy, module);
	if (policy->details && !module->details && (has_hooks || hooks_imports(policy, module)))
		find_details(policy, module);
	hook_functions(hooking, policy, patches_all);
	return hooking;
}

void hooking_destroy(struct hooking *hooking)
{
	if (!hooking)
		return;
	g_array_unref(hooking->intercepts);
	g_hash_table_unref(hooking->sees_real_return);
	g_array_unref(hooking->semaphores);
	layout_destroy(hooking->layout);
	g_free(hooking->sites);
	g_free(hooking);
}

enum import_mode hooking_import_mode(const struct hooking *definer, const char *name, struct elf_range range)
{
	if (!range.size)
		return IMPORT_HOOKED;
	struct module *module = definer->module;
	uint32_t offset = range.address - module->facts->low;
	const struct module_function *function = module_function_at(module, offset);
	// The function records the call itself, and one call must not count twice.
	if (function && function->patch_status == PATCH_DONE)
		return IMPORT_SKIPPED;
	if (runtime_saves_context(name) ||
	    g_hash_table_contains(definer->sees_real_return, GUINT_TO_POINTER(offset)))
		return IMPORT_HOOKED;
	return module_function_uses_return(module, range.address) ? IMPORT_KEEPS_RETURN : IMPORT_HOOKED;
}

struct stub_context {
	const struct hooking *hooking;
	const uint8_t *import_modes; // NULL to hook nothing
};

static struct stub_hooks hooks_for(const struct hooking *hooking, size_t index, bool keeps_return)
{
	const struct site *site = &hooking->sites[index];
	bool is_general = keeps_return || (site->flags & SITE_GENERAL);
	return (struct stub_hooks){ .function = hooking->module->first_function + index,
				    .is_general = is_general,
				    .may_be_muted =
					    hooking->may_be_muted && !keeps_return && site_is_plain(site),
				    .may_be_counted = hooking->may_be_counted && !is_general };
}

static struct stub_hooks hooks_for_entry(void *context, uint32_t offset)
{
	const struct hooking *hooking = ((struct stub_context *)context)->hooking;
	const struct module_function *function = module_function_at(hooking->module, offset);
	const struct intercept *intercept = intercept_at(hooking, offset);
	struct stub_hooks hooks = { 0 };
	if (((struct stub_context *)context)->import_modes && function &&
	    function->patch_status == PATCH_DONE && !(function->routine->flags & ROUTINE_EXPLICIT))
		hooks = hooks_for(hooking, function - hooking->module->functions, false);
	if (intercept) {
		hooks.wrapper = intercept->wrapper;
		hooks.helper = intercept->helper;
	}
	return hooks;
}

static struct stub_hooks hooks_for_import(void *context, const struct import_use *use)
{
	const struct stub_context *stubs = context;
	const struct module *module = stubs->hooking->module;
	const struct module_function *function =
		module_function_at(module, module_import_offset(module, use));
	enum import_mode mode = function && stubs->import_modes
					? stubs->import_modes[function - module->functions]
					: IMPORT_SKIPPED;
	if (mode == IMPORT_SKIPPED || (use->kind != USE_PLT && module->facts->has_text_relocations))
		return (struct stub_hooks){ 0 };
	if (mode == IMPORT_TO_OUR_HOOK)
		return (struct stub_hooks){ .wrapper = runtime_explicit_hook(function->name) };
	return hooks_for(stubs->hooking, function - module->functions, mode == IMPORT_KEEPS_RETURN);
}

struct patch *hooking_patch(const struct hooking *hooking, const uint8_t *import_modes)
{
	struct stub_context context = { hooking, import_modes };
	struct patch *patch = patch_create(
		hooking->layout, &(struct stub_source){ hooks_for_entry, hooks_for_import, &context });
	if (import_modes)
		probes_raise_semaphores(hooking->semaphores, patch);
	return patch;
}

struct patch *hooking_idle_patch(const struct hooking *hooking, const struct policy *policy)
{
	scoped(layout) layout = layout_create(hooking->module->survey);
	g_autoptr(GHashTable) sees_real_return = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) entries = g_ptr_array_new();
	struct hooking idle = *hooking;
	idle.layout = layout;
	idle.sees_real_return = sees_real_return;
	place_entries(&idle, entries);
	// Calls that began before still have their thunks.
	keep_return_addresses_real(&idle, hooking->patched);
	probes_place_idle(&policy->events, hooking->module, layout);
	return hooking_patch(&idle, NULL);
}
