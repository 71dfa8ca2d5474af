#include "libmcount/modules.h"

#include <link.h>
#include <linux/limits.h>

#include "libmcount/memory.h"
#include "libmcount/patch.h"
#include "libmcount/recorder.h"
#include "libmcount/samples.h"

// A plan in this process. It stays while the module does, since a thread may be anywhere in its stubs.
struct placement {
	struct placement *next;
	const struct plan *plan;
	uint64_t offset;
	void *stubs;
};

// Hooks read these while the loader's thread changes them. Plans stay mapped, so at worst a hook sees
// a file that has just been unloaded.
struct module {
	uintptr_t base; // of its lowest address
	uintptr_t size; // 0 while it has no plan
	const struct plan *plan;
	const struct plan *site_plan; // the one that lists its functions, if any does
	struct placement *placements;
	const struct link_map *link; // NULL once it is unloaded
	uintptr_t bias;
	uint32_t id;                     // the recorder's, plus 1
	uint64_t plan_offset, plan_size; // the recorder's last answer
	bool is_new;
	bool is_present;
};

const struct site *site_pages[(EVENT_CODE_MASK + 1) / SITES_PER_PAGE];
struct address_map functions_by_address = ADDRESS_MAP_EMPTY;

static struct module modules[MAX_MODULES];
static uint32_t module_count;
static uint32_t counter_count; // of the session's throttled functions, those that have been applied
struct code_table code_table;

static struct module *module_at(uintptr_t address)
{
	for (uint32_t i = 0, count = __atomic_load_n(&module_count, __ATOMIC_ACQUIRE); i < count; i++)
		if (address - modules[i].base < __atomic_load_n(&modules[i].size, __ATOMIC_ACQUIRE))
			return &modules[i];
	return NULL;
}

bool modules_are_same_at(uintptr_t first, uintptr_t second)
{
	return module_at(first) == module_at(second);
}

bool modules_hold_compiled_code(uintptr_t address)
{
	const struct module *module = module_at(address);
	if (!module)
		return false;
	const struct plan_range *ranges = plan_items(module->plan, module->plan->compiled_code);
	for (uint32_t i = 0; i < module->plan->compiled_code.count; i++)
		if (address - module->base >= ranges[i].start && address - module->base <= ranges[i].end)
			return true;
	return false;
}

const struct stub_place *stub_place_at(uintptr_t address, uintptr_t *base)
{
	for (const struct module_code *code = code_table.modules;
	     code < code_table.modules + code_table.count; code++) {
		const struct plan *plan = (const struct plan *)code->applied.plan;
		uintptr_t position = address - code->applied.stubs;
		if (!plan || position >= plan->stubs.count)
			continue;
		*base = code->base;
		return plan_last_up_to(plan, plan->places, sizeof(struct stub_place),
				       offsetof(struct stub_place, stub), position);
	}
	return NULL;
}

bool function_contains(uint32_t function, uintptr_t address)
{
	const struct module *module = module_at(address);
	const struct plan *plan = module ? module->site_plan : NULL;
	if (!plan || function - plan->first_function >= plan->sites.count)
		return false;
	const struct site *site = site_of(function);
	return address - module->base - site->offset <= site->rule.function_size;
}

uintptr_t function_saved_address(uint32_t function, uintptr_t slot, uintptr_t saved, uintptr_t address)
{
	for (const struct module *module = modules; module < modules + module_count; module++) {
		const struct plan *plan = module->size ? module->site_plan : NULL;
		if (plan && function - plan->first_function < plan->sites.count) {
			const struct site *site = site_of(function);
			return address_saved_like(address, saved, slot,
						  (const char *)module->base + site->offset,
						  site->rule.function_size);
		}
	}
	return 0;
}

// A file that is loaded again and again gets the same plan each time, which is mapped once.
static struct placement *map_plan(struct module *module, uint64_t offset, uint64_t size)
{
	struct placement *placement = module->placements;
	while (placement && placement->offset != offset)
		placement = placement->next;
	const struct plan *plan = placement ? NULL : recorder_map_plan(offset, size);
	if (plan && (placement = memory_allocate(sizeof(*placement)))) {
		*placement = (struct placement){ .next = module->placements, .plan = plan, .offset = offset };
		module->placements = placement;
	}
	return placement;
}

// Asks for the plans of those among `count` modules that are wanted. Gives how many it has gone through.
static uint32_t ask_for_plans(struct module *first, uint32_t count, enum request_kind kind)
{
	scoped_request request = request_begin(kind, 0);
	uint32_t asked = 0, done = 0;
	for (; done < count && asked < MAX_PLAN_QUERIES; done++) {
		struct module *module = &first[done];
		if (kind == REQUEST_PLANS && !module->is_new)
			continue;
		module->plan_offset = 0;
		if (request && module->id)
			request->plans[asked++] =
				(struct plan_query){ .link = done, .module = module->id - 1 };
	}
	if (!asked)
		return done;
	request->size = asked;
	if (!request_send(request))
		return done;
	for (const struct plan_query *query = request->plans; query < request->plans + asked; query++) {
		first[query->link].plan_offset = query->offset;
		first[query->link].plan_size = query->size;
	}
	return done;
}

static struct placement *take_plan(struct module *module, enum request_kind kind)
{
	struct placement *placement =
		module->plan_offset ? map_plan(module, module->plan_offset, module->plan_size) : NULL;
	if (!placement)
		return NULL;

	const struct plan *plan = placement->plan;
	const struct site *sites = plan_items(plan, plan->sites);
	for (uint32_t i = 0; i < plan->sites.count; i += SITES_PER_PAGE)
		site_pages[(plan->first_function + i) / SITES_PER_PAGE] = sites + i;
	if (plan->sites.count || kind == REQUEST_SITES)
		module->site_plan = plan;
	return placement;
}

// The last function that starts at or before this address, or 0.
static uint32_t search_sites(const struct module *module, uintptr_t address)
{
	const struct plan *plan = module->site_plan;
	const struct site *site = plan_last_up_to(plan, plan->sites, sizeof(*site),
						  offsetof(struct site, offset), address - module->base);
	return site ? plan->first_function + (site - (const struct site *)plan_items(plan, plan->sites)) : 0;
}

uint32_t function_running_at(uintptr_t address)
{
	const struct module *module = module_at(address);
	uint32_t function = module && module->site_plan ? search_sites(module, address) : 0;
	const struct site *site = function ? site_of(function) : NULL;
	return site && address - module->base - site->offset - 1 < site->rule.function_size ? function : 0;
}

static uintptr_t entry_for(const struct module *module, uintptr_t address)
{
	uint32_t function = search_sites(module, address);
	if (!function || site_of(function)->offset != address - module->base)
		return 0;
	if (site_of(function)->flags & SITE_GENERAL)
		return function | FUNCTION_IS_GENERAL;
	for (uint32_t counter = 0; counter < counter_count; counter++)
		if (recorder.session->throttled[counter] == function)
			return function | FUNCTION_IS_COUNTED | (uintptr_t)counter << FUNCTION_COUNTER_SHIFT;
	return function;
}

static uintptr_t learn_function(uintptr_t address)
{
	BLOCK_SIGNALS_IN_SCOPE();
	LOCK_IN_SCOPE();
	struct module *module = module_at(address);
	// An inlined function's address may be in a library that is not instrumented.
	if (module && !module->site_plan) {
		ask_for_plans(module, 1, REQUEST_SITES);
		take_plan(module, REQUEST_SITES);
	}
	if (!module || !module->site_plan)
		return 0;
	uintptr_t entry = entry_for(module, address);
	address_map_put(&functions_by_address, address, entry ? entry : FUNCTION_IS_GENERAL);
	return entry;
}

uint32_t function_resolve(uintptr_t address)
{
	uintptr_t entry = function_find(address);
	return (entry ? entry : learn_function(address)) & EVENT_CODE_MASK;
}

static struct module *find_module(const struct link_map *link)
{
	for (uint32_t i = 0; i < module_count; i++)
		if (modules[i].link == link && modules[i].bias == link->l_addr)
			return &modules[i];
	return NULL;
}

static void add_module(const struct link_map *link, uint32_t id)
{
	uint32_t index = 0;
	while (index < module_count && (modules[index].link || modules[index].id != id))
		index++;
	if (index == MAX_MODULES) {
		recorder_count_loss(LOSS_MODULE);
		return;
	}
	struct module *module = &modules[index];
	module->link = link;
	module->bias = link->l_addr;
	module->id = id;
	module->is_new = module->is_present = true;
	if (index == module_count)
		__atomic_store_n(&module_count, index + 1, __ATOMIC_RELEASE);
}

static struct module_code *code_of(const struct module *module)
{
	return &code_table.modules[module - modules];
}

static void prepare_module(struct module *module, bool writes_edits)
{
	module->is_new = false;
	struct placement *placement = take_plan(module, REQUEST_PLANS);
	if (!placement)
		return;
	const struct plan *plan = module->plan = placement->plan;
	struct module_code *code = code_of(module);
	code->base = module->base = module->bias + plan->low;
	code->wanted = (struct placed_plan){ 0 };
	code_table.count = module_count;
	__atomic_store_n(&module->size, plan->high - plan->low, __ATOMIC_RELEASE);
	samples_watch_variables(plan, module->base);
	if (!plan->edits.count)
		return;

	if (!placement->stubs)
		placement->stubs = patch_place_stubs(plan, module->base);
	if (!placement->stubs || (writes_edits && !patch_write_edits(plan, module->base, placement->stubs))) {
		recorder_count_loss(LOSS_MODULE);
		return;
	}
	patch_start_counting(plan, placement->stubs, recorder.session->throttled, 0, counter_count);
	code->wanted = (struct placed_plan){ (uintptr_t)plan, (uintptr_t)placement->stubs };
	if (writes_edits)
		code->applied = code->wanted;
}

static void remove_module(struct module *module)
{
	address_map_forget(&functions_by_address, module->base, module->base + module->size);
	*code_of(module) = (struct module_code){ 0 };
	for (struct placement *placement = module->placements; placement; placement = placement->next) {
		if (placement->stubs)
			system_call(SYS_munmap, placement->stubs, placement->plan->stubs.count);
		placement->stubs = NULL;
	}
	module->size = 0;
	module->link = NULL;
}

void modules_release(void)
{
	for (struct module *module = modules; module < modules + module_count; module++) {
		remove_module(module);
		for (struct placement *placement; (placement = module->placements);) {
			module->placements = placement->next;
			memory_free(placement, sizeof(*placement));
		}
		*module = (struct module){ 0 };
	}
	code_table.count = module_count = counter_count = 0;
}

void modules_follow_throttling(void)
{
	uint32_t count = __atomic_load_n(&recorder.session->throttled_count, __ATOMIC_ACQUIRE);
	if (count == __atomic_load_n(&counter_count, __ATOMIC_RELAXED) || count > MAX_COUNTERS)
		return;
	LOCK_IN_SCOPE();
	for (const struct module_code *code = code_table.modules;
	     code < code_table.modules + code_table.count; code++)
		if (code->applied.plan)
			patch_start_counting((const struct plan *)code->applied.plan,
					     (void *)code->applied.stubs, recorder.session->throttled,
					     counter_count, count);
	counter_count = count;
	address_map_forget(&functions_by_address, 0, UINTPTR_MAX);
}

// The loader's own record, as a debugger finds it: a program that names _r_debug has a stale copy.
static const struct r_debug_extended *loader_state(void)
{
	for (const ElfW(Dyn) *entry = _r_debug.r_map->l_ld; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr)
			return (const void *)entry->d_un.d_ptr;
	return (const void *)&_r_debug;
}

static const struct r_debug_extended *next_namespace(const struct r_debug_extended *space)
{
	return space->base.r_version >= 2 ? space->r_next : NULL;
}

// False if the request is full.
static bool add_query(struct request *request, const struct link_map *link)
{
	bool is_executable = !*link->l_name;
	size_t length = is_executable ? PATH_MAX : text_length(link->l_name);
	length = length < PATH_MAX ? length : PATH_MAX;
	if (request->size + sizeof(struct module_query) + length + 1 >= sizeof(request->text))
		return false;
	struct module_query *query = (void *)(request->text + request->size);
	if (is_executable) {
		long size = system_call(SYS_readlinkat, 0, "/proc/self/exe", query->path, length);
		length = size > 0 ? size : 0;
	} else {
		memcpy(query->path, link->l_name, length);
	}
	query->path[length] = '\0';
	query->link = (uintptr_t)link;
	query->bias = link->l_addr;
	query->dynamic = (uintptr_t)link->l_ld;
	query->is_executable = is_executable;
	query->size = sizeof(*query) + payload_words(length + 1) * sizeof(uint64_t);
	request->size += query->size;
	return true;
}

// Tells the recorder of the new files from `link` on. Gives the first that did not fit in the request.
static const struct link_map *mark_present(const struct link_map *link)
{
	scoped_request request = NULL;
	for (; link; link = link->l_next) {
		struct module *module = find_module(link);
		if (module)
			module->is_present = true;
		if (module || link->l_ld == _DYNAMIC ||
		    (!request && !(request = request_begin(REQUEST_MODULES, 0))))
			continue;
		if (!add_query(request, link))
			break;
	}
	if (!request || !request_send(request))
		return link;
	for (size_t at = 0; at < request->size;) {
		const struct module_query *query = (const void *)(request->text + at);
		add_module((const struct link_map *)query->link, query->id);
		at += query->size;
	}
	return link;
}

bool modules_are_settled(void)
{
	for (const struct r_debug_extended *space = loader_state(); space; space = next_namespace(space))
		if (space->base.r_state != RT_CONSISTENT)
			return false;
	return true;
}

void modules_update(enum update_kind kind)
{
	BLOCK_SIGNALS_IN_SCOPE();
	LOCK_IN_SCOPE();
	for (uint32_t i = 0; i < module_count; i++)
		modules[i].is_present = false;
	for (const struct r_debug_extended *space = loader_state(); space; space = next_namespace(space))
		for (const struct link_map *link = space->base.r_map; link;)
			link = mark_present(link);
	for (uint32_t i = 0; i < module_count; i++)
		if (modules[i].link && !modules[i].is_present)
			remove_module(&modules[i]);
	// Plans come last, because each depends on which file defines the functions that it calls.
	for (uint32_t i = 0; kind == UPDATE_PREPARE_ALL && i < module_count; i++)
		modules[i].is_new = modules[i].link;
	for (uint32_t i = 0; i < module_count;)
		i += modules[i].is_new ? ask_for_plans(&modules[i], module_count - i, REQUEST_PLANS) : 1;
	for (uint32_t i = 0; i < module_count; i++)
		if (modules[i].is_new)
			prepare_module(&modules[i], kind == UPDATE_PATCH_NEW);
	if (kind == UPDATE_PREPARE_ALL)
		address_map_forget(&functions_by_address, 0, UINTPTR_MAX);
}
