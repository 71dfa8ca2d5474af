#include "record/planner/planner_state.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "record/program.h"
#include "record/python/functions.h"
#include "utils/log.h"
#include "utils/parallel.h"

// Storing this many takes longer than starting a thread.
#define MANY_FUNCTIONS 2000

static void entry_destroy(gpointer pointer)
{
	struct entry *entry = pointer;
	hooking_destroy(entry->hooking);
	g_hash_table_unref(entry->plans);
	g_free(entry);
}

static bool filters_can_close(const struct rules *rules)
{
	return rules_settings(rules).depth != FILTER_UNLIMITED_DEPTH ||
	       (rules_possible_flags(rules) & (RULE_FILTER | RULE_NOTRACE | RULE_DEPTH));
}

static struct error *create_policy(const struct job *job, struct elf_file *program, struct policy *policy)
{
	*policy = (struct policy){ .job = job,
				   .choices = choices_create(job->demangle),
				   .events = { .choice = event_choice_create() },
				   .next_function = SITES_PER_PAGE };
	choices_add(policy->choices, job->options->patches, job->filter.syntax);
	policy->patches_executables =
		!job->traces_python && !job->options->force && !job->options->nest_libcall &&
		!choices_patch_anything(policy->choices) && !file_is_instrumented(program);
	struct error *err = rules_create(&job->filter, job->demangle, &policy->rules);
	if (err || (err = event_choice_add(policy->events.choice, job->options->events, job->filter.syntax)))
		return err;
	if (job->traces_python)
		rules_expect_matches(policy->rules);
	policy->mutes_in_stubs = filters_can_close(policy->rules);
	const struct details_config config = { .values = job->values,
					       .rules = policy->rules,
					       .syntax = job->filter.syntax,
					       .demangle = job->demangle,
					       .source_lines = job->source_lines,
					       .with_syms = job->with_syms };
	return details_create(&config, &policy->details);
}

struct error *planner_create(const struct job *job, struct elf_file *program, struct planner **ret)
{
	struct planner *planner = g_new(struct planner, 1);
	*planner =
		(struct planner){ .modules = g_ptr_array_new_with_free_func((GDestroyNotify)module_destroy),
				  .entries = g_ptr_array_new_with_free_func(entry_destroy),
				  .by_file = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
				  .site_pages = g_ptr_array_new(),
				  .retired =
					  g_ptr_array_new_with_free_func((GDestroyNotify)hooking_destroy) };
	struct error *err = create_policy(job, program, &planner->policy);
	if (err)
		planner_destroy(planner);
	else
		*ret = planner;
	return err;
}

void planner_destroy(struct planner *planner)
{
	if (!planner)
		return;
	python_functions_destroy(planner->python);
	g_ptr_array_unref(planner->retired);
	g_ptr_array_unref(planner->site_pages);
	g_hash_table_unref(planner->by_file);
	g_ptr_array_unref(planner->entries);
	g_ptr_array_unref(planner->modules);
	details_destroy(planner->policy.details);
	rules_destroy(planner->policy.rules);
	branches_destroy(planner->policy.events.branches);
	event_choice_destroy(planner->policy.events.choice);
	choices_destroy(planner->policy.choices);
	g_free(planner);
}

static void publish_filter(struct planner *planner)
{
	struct filter_settings settings = rules_settings(planner->policy.rules),
			       *shared = &planner->segment->session->filter;
	if (settings.depth == shared->depth && settings.min_size == shared->min_size &&
	    settings.opt_in == shared->opt_in)
		return;
	*shared = settings;
	segment_call_attention(planner->segment);
}

void planner_connect(struct planner *planner, struct segment *segment, struct store *store,
		     struct event_registry *event_types)
{
	planner->segment = segment;
	planner->store = store;
	planner->policy.events.registry = event_types;
	planner->policy.events.branches = branches_create(segment);
	publish_filter(planner);
}

const struct event_policy *planner_events(const struct planner *planner)
{
	return &planner->policy.events;
}

const struct rules *planner_rules(const struct planner *planner)
{
	return planner->policy.rules;
}

const struct job *planner_job(const struct planner *planner)
{
	return planner->policy.job;
}

const struct module *planner_module(const struct planner *planner, uint32_t id)
{
	return planner->modules->pdata[id];
}

static struct module *add_module(struct planner *planner, struct elf_file *file, bool is_executable)
{
	struct module *module = module_create(file, planner->modules->len, is_executable);
	struct entry *entry = g_new0(struct entry, 1);
	entry->plans =
		g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
	g_ptr_array_add(planner->modules, module);
	g_ptr_array_add(planner->entries, entry);
	return module;
}

// They take the id of a second module of the interpreter's file, which no process loads.
struct python_functions *planner_python_functions(struct planner *planner, const struct module *interpreter)
{
	struct elf_file *file = NULL;
	const char *path = interpreter->facts->path;
	scoped(error) err = planner->python ? NULL : elf_file_open(path, path, &file);
	if (file)
		planner->python = python_functions_create(&planner->policy, planner->segment, planner->store,
							  add_module(planner, file, false)->id);
	return planner->python;
}

// Any file will do to hold the id.
bool planner_reserve_module(struct planner *planner, uint32_t count, uint32_t *module,
			    uint32_t *first_function)
{
	struct elf_file *file = NULL;
	*first_function = planner->policy.next_function;
	scoped(error) err =
		*first_function + count > EVENT_CODE_MASK ? NULL : elf_file_open("/proc/self/exe", "", &file);
	if (!file)
		return false;
	*module = add_module(planner, file, false)->id;
	planner->policy.next_function += count;
	return true;
}

const struct module *planner_open_module(struct planner *planner, int fd, bool is_executable)
{
	struct stat status;
	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return NULL;
	g_autofree char *identity =
		g_strdup_printf("%lx %lx %lx %lx.%lx %d", status.st_dev, status.st_ino, status.st_size,
				status.st_mtim.tv_sec, status.st_mtim.tv_nsec, is_executable);
	struct module *module = g_hash_table_lookup(planner->by_file, identity);
	if (module)
		return module;

	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *path = g_file_read_link(link, NULL);
	struct elf_file *file = NULL;
	scoped(error) err = elf_file_open(link, path ? path : link, &file);
	if (err) {
		log_note("%s", error_message(err));
		return NULL;
	}
	module = add_module(planner, file, is_executable);
	g_hash_table_insert(planner->by_file, g_steal_pointer(&identity), module);
	return module;
}

static void hook_module(struct planner *planner, uint32_t id, bool needs_functions)
{
	struct entry *entry = planner->entries->pdata[id];
	struct module *module = planner->modules->pdata[id];
	if (entry->hooking)
		g_ptr_array_add(planner->retired, entry->hooking);
	entry->hooking = hooking_create(&planner->policy, module, needs_functions);
	log_debug("dynamic", "%s: %u of %u functions hooked", module->facts->path, entry->hooking->patched,
		  entry->hooking->asked);

	g_ptr_array_set_size(planner->site_pages, planner->policy.next_function / SITES_PER_PAGE);
	for (size_t i = 0; i < module->function_count; i += SITES_PER_PAGE)
		planner->site_pages->pdata[(module->first_function + i) / SITES_PER_PAGE] = entry;
}

static struct entry *prepare(struct planner *planner, uint32_t id, bool needs_functions)
{
	struct entry *entry = planner->entries->pdata[id];
	if (!entry->hooking || (needs_functions && !planner_module(planner, id)->symbols)) {
		hook_module(planner, id, needs_functions);
		publish_filter(planner);
	}
	return entry;
}

void planner_set_idle(struct planner *planner, bool is_idle)
{
	planner->policy.is_idle = is_idle;
}

struct error *planner_change(struct planner *planner, const struct filter_options *filter,
			     const GPtrArray *patches, const GPtrArray *events)
{
	struct policy *policy = &planner->policy;
	struct error *err = event_choice_add(policy->events.choice, events, filter->syntax);
	if (err)
		return err;
	err = rules_add(policy->rules, filter);
	if (filter->depth)
		rules_set_depth(policy->rules, filter->depth);
	choices_add(policy->choices, patches, filter->syntax);
	policy->mutes_in_stubs = filters_can_close(policy->rules);
	for (guint id = 0; id < planner->entries->len; id++) {
		struct entry *entry = planner->entries->pdata[id];
		if (!entry->hooking)
			continue;
		g_hash_table_remove_all(entry->plans);
		entry->sites = entry->idle = (struct published_plan){ 0 };
		hook_module(planner, id, false);
	}
	if (policy->job->traces_python)
		rules_expect_matches(policy->rules);
	if (planner->python)
		python_functions_judge_again(planner->python);
	publish_filter(planner);
	return err;
}

static const struct site *site_of(const struct planner *planner, uint32_t function)
{
	const GPtrArray *pages = planner->site_pages;
	const struct entry *entry =
		function / SITES_PER_PAGE < pages->len ? pages->pdata[function / SITES_PER_PAGE] : NULL;
	const struct module *module = entry ? entry->hooking->module : NULL;
	return module && function - module->first_function < module->function_count
		       ? &entry->hooking->sites[function - module->first_function]
		       : NULL;
}

bool planner_can_throttle(void *planner, uint32_t function)
{
	const struct site *site = site_of(planner, function);
	return site && !site->rule.flags && !(site->flags & SITE_GENERAL);
}

char *planner_function_name(const struct planner *planner, uint32_t function)
{
	const char *name = planner->python ? python_function_name(planner->python, function) : NULL;
	if (name || !site_of(planner, function))
		return g_strdup(name ? name : "a call");
	const struct module *module =
		((const struct entry *)planner->site_pages->pdata[function / SITES_PER_PAGE])
			->hooking->module;
	return demangle(module->functions[function - module->first_function].name,
			planner->policy.job->demangle);
}

const struct filter_rule *planner_rule_of(void *context, uint32_t function)
{
	static const struct filter_rule none;
	const struct planner *planner = context;
	const struct filter_rule *rule = planner->python ? python_rule_of(planner->python, function) : NULL;
	if (rule)
		return rule;
	const struct site *site = site_of(planner, function);
	return site ? &site->rule : &none;
}

static enum import_mode resolve_import(struct planner *planner, struct module_function *call,
				       const GArray *scope)
{
	for (guint i = 0; i < scope->len; i++) {
		uint32_t id = g_array_index(scope, uint32_t, i);
		struct module *definer = planner->modules->pdata[id];
		bool is_defined = false;
		struct elf_range range = elf_file_find_export(definer->file, call->name, &is_defined);
		if (!is_defined)
			continue;
		const char *slash = strrchr(definer->facts->path, '/');
		call->library = slash ? slash + 1 : definer->facts->path;
		return hooking_import_mode(prepare(planner, id, false)->hooking, call->name, range);
	}
	return IMPORT_HOOKED;
}

static GBytes *choose_import_modes(struct planner *planner, const struct hooking *hooking,
				   const GArray *scope)
{
	struct module *module = hooking->module;
	uint8_t *modes = g_malloc0(module->function_count + 1);
	for (size_t i = 0; i < module->function_count; i++) {
		struct module_function *function = &module->functions[i];
		if (function->type == 'P' && !(hooking->sites[i].flags & SITE_UNTRACED) &&
		    !runtime_is_hidden_call(function->name))
			modes[i] = resolve_import(planner, function, scope);
		// Under RTLD_DEEPBIND or dlmopen, a library would find libc's hooks, which do nothing.
		if (function->type == 'P' && !module->is_executable && !planner->policy.job->pid &&
		    runtime_explicit_hook(function->name) != HOOK_ENTER) {
			resolve_import(planner, function, scope);
			modes[i] = function->library && g_str_has_prefix(function->library, "libc.")
					   ? IMPORT_TO_OUR_HOOK
					   : IMPORT_SKIPPED;
		}
	}
	return g_bytes_new_take(modes, module->function_count + 1);
}

static struct published_plan plan_idle(struct planner *planner, struct entry *entry)
{
	if (!entry->idle.offset) {
		scoped(patch) patch = hooking_idle_patch(entry->hooking, &planner->policy);
		module_store(entry->hooking->module, planner->store);
		entry->idle = plan_publish(planner->segment, entry->hooking, patch, NULL);
	}
	return entry->idle;
}

struct publication {
	const struct planner *planner;
	const struct hooking *hooking;
	const uint8_t *import_modes;
	struct published_plan plan;
};

// Job 0 makes the plan, and job 1 stores the symbols meanwhile.
static void publish(void *context, unsigned job)
{
	struct publication *work = context;
	if (job) {
		module_store(work->hooking->module, work->planner->store);
		return;
	}
	scoped(patch) patch = hooking_patch(work->hooking, work->import_modes);
	work->plan = plan_publish(work->planner->segment, work->hooking, patch, work->import_modes);
}

struct published_plan planner_plan(struct planner *planner, uint32_t module, const GArray *scope)
{
	if (module >= planner->modules->len)
		return (struct published_plan){ 0 };
	struct entry *entry = prepare(planner, module, false);
	if (planner->policy.is_idle)
		return plan_idle(planner, entry);
	g_autoptr(GBytes) modes = choose_import_modes(planner, entry->hooking, scope);
	const struct published_plan *known = g_hash_table_lookup(entry->plans, modes);
	if (known)
		return *known;

	struct publication publication = { planner, entry->hooking, g_bytes_get_data(modes, NULL) };
	bool is_large = entry->hooking->module->function_count >= MANY_FUNCTIONS;
	bool is_first = !g_hash_table_size(entry->plans);
	if (is_first && !is_large)
		module_store(entry->hooking->module, planner->store);
	parallel_run(1 + (is_first && is_large), publish, &publication);
	struct published_plan plan = publication.plan;
	if (!plan.offset)
		segment_count_loss(planner->segment, LOSS_MODULE);
	g_hash_table_insert(entry->plans, g_steal_pointer(&modes), g_memdup2(&plan, sizeof(plan)));
	return plan;
}

struct published_plan planner_plan_sites(struct planner *planner, uint32_t module)
{
	if (module >= planner->modules->len)
		return (struct published_plan){ 0 };
	struct entry *entry = prepare(planner, module, true);
	if (!entry->sites.offset) {
		module_store(entry->hooking->module, planner->store);
		entry->sites = plan_publish(planner->segment, entry->hooking, NULL, NULL);
	}
	return entry->sites;
}
