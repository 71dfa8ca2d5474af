#include "record/events/probes.h"

#include "plan/probes.h"
#include "record/events/recipe.h"
#include "utils/log.h"
#include "values/spec.h"

#define FOR_EACH_SITE(site, module)                                                                         \
	for (const struct event_site *(site) = (const void *)(module)->event_sites->data;                   \
	     (site) &&                                                                                      \
	     (site) < &g_array_index((module)->event_sites, struct event_site, (module)->event_sites->len); \
	     (site)++)

struct placing {
	const struct event_policy *policy;
	const struct module *module;
	struct layout *layout;
	const struct event_site *site;
	GHashTable *notes; // those that have been printed
};

bool probes_need_survey(const struct event_policy *policy, const struct module *module)
{
	FOR_EACH_SITE (site, module)
		if (site->kind == SITE_SDT &&
		    event_choice_matches(policy->choice, site->provider, site->name, NULL))
			return true;
	return false;
}

void probes_reveal_jumps(const struct module *module)
{
	struct survey *survey = module->survey;
	FOR_EACH_SITE (site, module) {
		struct instruction nop;
		if (site->kind != SITE_GATE || !survey_decode(survey, site->offset, &nop))
			continue;
		bitmap_set(&survey->pinned, site->target);
		bitmap_set(&survey->pinned, site->offset + nop.size);
		// In a stripped file, the cold part of a function looks like a function.
		struct routine *from = survey_routine_at(survey, site->offset),
			       *to = survey_routine_at(survey, site->target);
		if (from && to && from != to && !(from->flags & ROUTINE_FRAGMENT) &&
		    (to->flags & ROUTINE_UNNAMED) && !bitmap_get(&survey->called, to->offset))
			to->flags |= ROUTINE_FRAGMENT;
	}
}

static void note_once(struct placing *placing, const char *what, const char *why)
{
	const struct event_site *site = placing->site;
	char *note = g_strdup_printf("%s:%s %s: %s", site->provider, site->name, what, why);
	if (g_hash_table_add(placing->notes, note))
		log_note("%s", note);
}

static bool place(struct placing *placing, struct probe probe, const struct probe_recipe *recipe)
{
	const struct module *module = placing->module;
	probe.offset = placing->site->offset;
	if (!module->facts->has_text_relocations && layout_add_probe(placing->layout, probe, recipe))
		return true;
	if (probe.kind == PROBE_SHUT_GATE || probe.kind == PROBE_COUNTS)
		return false;
	g_autofree char *where =
		g_strdup_printf("is not recorded at %s+%#x", module->facts->path, probe.offset);
	note_once(placing, where,
		  module->facts->has_text_relocations ? "the loader rewrites that file's code"
						      : "no jump fits there");
	return false;
}

// Of two variables with one name, there is no telling which is meant.
static bool find_symbol(void *context, const char *name, int64_t *distance)
{
	const struct placing *placing = context;
	size_t count = 0, found = 0;
	const struct symbol *symbols = symbol_table_symbols(placing->module->symbols, &count);
	for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
		if (!g_str_equal(symbol->name, name))
			continue;
		*distance = (int64_t)(symbol->address - placing->module->facts->low - placing->site->offset);
		found++;
	}
	return found == 1;
}

static bool place_event(struct placing *placing)
{
	const struct event_site *site = placing->site;
	g_autoptr(GArray) specs = value_specs_create();
	if (!event_choice_matches(placing->policy->choice, site->provider, site->name, specs))
		return false;
	scoped_recipe recipe = { 0 };
	if (site->kind == SITE_MARKER)
		recipe_from_format(&recipe, site->text);
	else
		recipe_from_operands(&recipe, site->text, specs, find_symbol, placing);
	if (recipe.problem)
		note_once(placing, "lacks values", recipe.problem);

	struct event_type type = { site->provider, site->name, site->kind == SITE_MARKER ? site->text : "",
				   recipe.fields, recipe.field_count };
	struct elf_range constants = elf_file_section(placing->module->file, ".rodata");
	recipe.steps->constants_start =
		(int32_t)(constants.address - placing->module->facts->low - site->offset);
	recipe.steps->constants_size = constants.size;
	recipe.steps->event = event_registry_add(placing->policy->registry, &type);
	return place(placing,
		     (struct probe){ .kind = PROBE_RECORDS, .is_just_called = site->kind == SITE_MARKER },
		     recipe.steps);
}

static void place_gate(struct placing *placing)
{
	const struct event_site *site = placing->site;
	bool is_open = event_choice_matches(placing->policy->choice, site->provider, site->name, NULL);
	place(placing,
	      (struct probe){ .kind = is_open ? PROBE_OPEN_GATE : PROBE_SHUT_GATE,
			      .target = site->target,
			      .flag = site->variable },
	      NULL);
}

static void place_branches(struct placing *placing)
{
	const GArray *sites = placing->module->event_sites;
	const struct branch_block *block = branches_of(placing->policy->branches, sites);
	unsigned failures = 0;
	for (guint i = 0; block && i < sites->len; i++) {
		placing->site = &g_array_index(sites, struct event_site, i);
		if (placing->site->kind != SITE_BRANCH)
			continue;
		struct probe_recipe recipe;
		branch_block_recipe(block, i, &recipe);
		failures += !place(placing, (struct probe){ .kind = PROBE_COUNTS }, &recipe);
	}
	if (failures)
		log_note("%u branch counters in %s cannot be patched, and stay 0", failures,
			 placing->module->facts->path);
}

static void add_semaphore(GArray *semaphores, uint32_t offset)
{
	for (guint i = 0; semaphores && i < semaphores->len; i++)
		if (g_array_index(semaphores, uint32_t, i) == offset)
			return;
	g_array_append_val(semaphores, offset);
}

static void check_lttng(const struct event_policy *policy, const struct module *module)
{
	if (event_choice_is_empty(policy->choice) || !module_is_named(module, TRACEPOINT_LIBRARY))
		return;
	if (!module_is_named(module, TRACEPOINT_LIBRARY TRACEPOINT_LIBRARY_VERSION))
		log_note("the tracepoints of %s are not recorded: only the ABI of LTTng-UST 2.13 (%s) is "
			 "known",
			 module->facts->path, TRACEPOINT_LIBRARY TRACEPOINT_LIBRARY_VERSION);
}

// SDT probes go first, since their detours may take in other no-ops. Those have to be placed in any case.
GArray *probes_place(const struct event_policy *policy, const struct module *module, struct layout *layout)
{
	GArray *semaphores = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GHashTable) notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct placing placing = { .policy = policy, .module = module, .layout = layout, .notes = notes };
	FOR_EACH_SITE (site, module) {
		placing.site = site;
		if (site->kind == SITE_SDT && place_event(&placing) && site->variable)
			add_semaphore(semaphores, site->variable);
	}
	FOR_EACH_SITE (site, module) {
		placing.site = site;
		if (site->kind == SITE_MARKER)
			place_event(&placing);
		else if (site->kind == SITE_GATE)
			place_gate(&placing);
	}
	place_branches(&placing);
	check_lttng(policy, module);
	return semaphores;
}

void probes_place_idle(const struct event_policy *policy, const struct module *module, struct layout *layout)
{
	scoped(event_choice) nothing = event_choice_create();
	struct event_policy idle = *policy;
	idle.choice = nothing;
	g_array_unref(probes_place(&idle, module, layout));
}

// A semaphore counts the tracers that want its probe, in 16 bits.
void probes_raise_semaphores(const GArray *semaphores, struct patch *patch)
{
	for (guint i = 0; i < semaphores->len; i++) {
		struct edit edit = { .offset = g_array_index(semaphores, uint32_t, i),
				     .size = sizeof(uint16_t),
				     .code = { 1 } };
		g_array_append_val(patch->edits, edit);
	}
}
