#include "libmcount/patch.h"

#include <sys/mman.h>

#include "edit.h"
#include "libmcount/hooks.h"
#include "libmcount/memory.h"
#include "libmcount/probe.h"
#include "libmcount/thread.h"
#include "libmcount/wrappers.h"
#include "runtime/counter_stub.h"

#define PLACEMENT_STEP page_round_up(STUB_REACH / 1024)

void enter_trampoline(void);
void enter_general_trampoline(void);
void real_return_trampoline(void);
void vfork_trampoline(void);
void clone_trampoline(void);
void syscall_trampoline(void);

static const void *const hooks[HOOK_COUNT] = {
	[HOOK_ENTER] = enter_trampoline,
	[HOOK_ENTER_GENERAL] = enter_general_trampoline,
	[HOOK_PROBE] = probe_trampoline,
	[HOOK_REAL_RETURN] = real_return_trampoline,
	[HOOK_EXECVE] = wrap_execve,
	[HOOK_EXECVEAT] = wrap_execveat,
	[HOOK_FEXECVE] = wrap_fexecve,
	[HOOK_FORK] = wrap_fork,
	[HOOK_EXIT] = wrap_exit,
	[HOOK_VFORK] = vfork_trampoline,
	[HOOK_LOADER] = wrap_loader_event,
	[HOOK_LONGJMP] = wrap_longjmp,
	[HOOK_LANDED] = wrap_landing,
	[HOOK_THREAD_END] = wrap_thread_end,
	[HOOK_BACKTRACE] = wrap_backtrace,
	[HOOK_LIBUNWIND_THROW] = wrap_libunwind_throw,
	[HOOK_FRAME_ADDRESS] = wrap_frame_address,
	[HOOK_FIND_OBJECT] = wrap_find_object,
	[HOOK_PRCTL] = wrap_prctl,
	[HOOK_EXPLICIT_ENTER] = __cyg_profile_func_enter,
	[HOOK_EXPLICIT_LEAVE] = __cyg_profile_func_exit,
	[HOOK_CLONE] = clone_trampoline,
	[HOOK_SYSCALL] = syscall_trampoline,
	[HOOK_PROVIDER_ADDED] = wrap_provider_added,
	[HOOK_PROVIDER_REMOVED] = wrap_provider_removed,
};

// Below the module if possible, and otherwise as far above it as can be, to leave the heap its room.
static uint8_t *map_near(uintptr_t low, uintptr_t high, size_t size)
{
	uint8_t *area = memory_map(0, size, 0);
	if (!area || ((uintptr_t)area + STUB_REACH > high && (uintptr_t)area + size < low + STUB_REACH))
		return area;
	system_call(SYS_munmap, area, size);

	for (uintptr_t at = low - size; at < low && at >= STUB_LOWEST_ADDRESS && at + STUB_REACH > high;
	     at -= PLACEMENT_STEP)
		if ((area = memory_map(at, size, MAP_FIXED_NOREPLACE)))
			return area;
	for (uintptr_t at = low + STUB_REACH - size; at >= high && at > PLACEMENT_STEP; at -= PLACEMENT_STEP)
		if ((area = memory_map(at, size, MAP_FIXED_NOREPLACE)))
			return area;
	return NULL;
}

static void apply_fixups(uint8_t *stubs, const struct plan *plan, struct plan_array fixups, uintptr_t addend)
{
	const uint32_t *positions = plan_items(plan, fixups);
	for (uint32_t i = 0; i < fixups.count; i++)
		distance_add(stubs + positions[i], addend);
}

void *patch_place_stubs(const struct plan *plan, uintptr_t base)
{
	size_t size = page_round_up(plan->stubs.count);
	// NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): read on some processors only
	const struct plan_range *text = plan_items(plan, plan->text);
	uint8_t *stubs = STUB_REACH_LIMITS_DATA ? map_near(base, base + plan->high - plan->low, size)
						: map_near(base + text[0].start,
							   base + text[plan->text.count - 1].end, size);
	if (!stubs)
		return NULL;
	system_call(SYS_madvise, stubs, size, MADV_POPULATE_WRITE);
	memcpy(stubs, plan_items(plan, plan->stubs), plan->stubs.count);
	memcpy(stubs, hooks, sizeof(hooks));
	apply_fixups(stubs, plan, plan->module_fixups, base - (uintptr_t)stubs);
	apply_fixups(stubs, plan, plan->thread_fixups, (uintptr_t)&local.stubs - thread_pointer());
	code_written(stubs, plan->stubs.count);
	if (!system_call(SYS_mprotect, stubs, size, PROT_READ | PROT_EXEC))
		return stubs;
	system_call(SYS_munmap, stubs, size);
	return NULL;
}

// The code stays executable throughout: a policy that refuses the change refuses it before any harm.
static bool protect_text(const struct plan *plan, uintptr_t base, bool is_writable)
{
	const struct plan_range *ranges = plan_items(plan, plan->text);
	bool succeeded = true;
	for (uint32_t i = 0; i < plan->text.count; i++) {
		succeeded &=
			!system_call(SYS_mprotect, base + ranges[i].start, ranges[i].end - ranges[i].start,
				     ranges[i].protection | (is_writable ? PROT_WRITE : 0));
	}
	return succeeded;
}

// False if the file in memory is not the one that the recorder read, or a debugger has changed it.
static bool matches_originals(const struct plan *plan, const uint8_t *code)
{
	const struct edit *edits = plan_items(plan, plan->edits);
	for (uint32_t i = 0; i < plan->edits.count; i++)
		for (unsigned byte = 0; byte < edits[i].size; byte++)
			if (code[edits[i].offset + byte] != edits[i].original[byte])
				return false;
	return true;
}

static void write_edits(const struct plan *plan, uint8_t *code, const uint8_t *stubs)
{
	const struct edit *edits = plan_items(plan, plan->edits);
	for (uint32_t i = 0; i < plan->edits.count; i++) {
		uint8_t bytes[EDIT_MAX_SIZE];
		edit_resolve(&edits[i], stubs - code, bytes);
		memcpy(code + edits[i].offset, bytes, edits[i].size);
		code_written(code + edits[i].offset, edits[i].size);
	}
}

bool patch_write_edits(const struct plan *plan, uintptr_t base, const void *stubs)
{
	uint8_t *code = (uint8_t *)base;
	bool can_write = protect_text(plan, base, true) && matches_originals(plan, code);
	if (can_write)
		write_edits(plan, code, stubs);
	protect_text(plan, base, false);
	return can_write;
}

void patch_start_counting(const struct plan *plan, void *stubs, const uint32_t *functions, uint32_t first,
			  uint32_t end)
{
	const struct counter_stub *all = plan_items(plan, plan->counter_stubs);
	size_t size = page_round_up(plan->stubs.count);
	bool is_writable = false;
	for (uint32_t counter = first; counter < end; counter++) {
		uint32_t function = functions[counter];
		const struct counter_stub *stub =
			plan_last_up_to(plan, plan->counter_stubs, sizeof(*stub),
					offsetof(struct counter_stub, function), function);
		for (; stub && stub >= all && stub->function == function; stub--) {
			if (!is_writable &&
			    system_call(SYS_mprotect, stubs, size, PROT_READ | PROT_WRITE | PROT_EXEC))
				return;
			is_writable = true;
			counter_stub_enable((uint8_t *)stubs + stub->stub,
					    offsetof(struct ring, counters) + counter * sizeof(uint64_t));
		}
	}
	if (is_writable)
		system_call(SYS_mprotect, stubs, size, PROT_READ | PROT_EXEC);
}
