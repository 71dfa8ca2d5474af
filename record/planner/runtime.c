#include "record/planner/runtime.h"

#include <string.h>

#include "abi/tracepoint.h"
#include "plan/machine.h"

#define LIBC "libc.so."
#define EXPLICIT_EXIT_NAME "__cyg_profile_func_exit"

static const struct {
	const char *name;
	const char *library; // NULL for any file, since the C++ runtime may be linked statically
	enum hook wrapper;
	const char *helper;
} intercepts[] = {
	{ "_dl_debug_state", MACHINE_LOADER, HOOK_LOADER, NULL },
	{ "execve", LIBC, HOOK_EXECVE, NULL },
	{ "execveat", LIBC, HOOK_EXECVEAT, NULL },
	{ "fexecve", LIBC, HOOK_FEXECVE, NULL },
	{ "_Fork", LIBC, HOOK_FORK, NULL },
	{ "_exit", LIBC, HOOK_EXIT, NULL },
	{ "syscall", LIBC, HOOK_SYSCALL, NULL },
	{ "clone", LIBC, HOOK_CLONE, NULL },
	{ "_dl_find_object", LIBC, HOOK_FIND_OBJECT, NULL },
	{ "prctl", LIBC, HOOK_PRCTL, NULL },
	{ "vfork", LIBC, HOOK_VFORK, NULL },
	{ "siglongjmp", LIBC, HOOK_LONGJMP, NULL }, // longjmp and _longjmp are the same function
	{ "__longjmp_chk", LIBC, HOOK_LONGJMP, NULL },
	{ "__call_tls_dtors", LIBC, HOOK_THREAD_END, NULL },
	{ "dlopen", LIBC, HOOK_ENTER, NULL },
	{ "dlmopen", LIBC, HOOK_ENTER, NULL },
	{ "dlsym", LIBC, HOOK_ENTER, NULL },
	{ "dlvsym", LIBC, HOOK_ENTER, NULL },
	{ "dl_iterate_phdr", LIBC, HOOK_ENTER, NULL },
	{ "lttng_ust_probe_register", TRACEPOINT_LIBRARY TRACEPOINT_LIBRARY_VERSION, HOOK_PROVIDER_ADDED,
	  NULL },
	{ "lttng_ust_probe_unregister", TRACEPOINT_LIBRARY TRACEPOINT_LIBRARY_VERSION, HOOK_PROVIDER_REMOVED,
	  NULL },
	{ "__cxa_begin_catch", NULL, HOOK_LANDED, NULL },
	{ "_Unwind_Backtrace", NULL, HOOK_BACKTRACE, "_Unwind_GetIP" },
	{ "_Unwind_GetCFA", NULL, HOOK_FRAME_ADDRESS, "_Unwind_GetIPInfo" },
	// The helper only tells which unwinder it is: LLVM's libunwind, or the one from nongnu.org.
	{ "_Unwind_RaiseException", NULL, HOOK_LIBUNWIND_THROW, "unw_step" },
	{ "_Unwind_Resume", NULL, HOOK_LIBUNWIND_THROW, "unw_step" },
	{ "_Unwind_Resume_or_Rethrow", NULL, HOOK_LIBUNWIND_THROW, "unw_step" },
	{ "_Unwind_ForcedUnwind", NULL, HOOK_LIBUNWIND_THROW, "unw_step" },
	{ "_Unwind_RaiseException", NULL, HOOK_LIBUNWIND_THROW, "unw_backtrace" },
	{ "_Unwind_Resume", NULL, HOOK_LIBUNWIND_THROW, "unw_backtrace" },
	{ "_Unwind_Resume_or_Rethrow", NULL, HOOK_LIBUNWIND_THROW, "unw_backtrace" },
	{ "_Unwind_ForcedUnwind", NULL, HOOK_LIBUNWIND_THROW, "unw_backtrace" },
};

GArray *runtime_intercepts(const struct module *module)
{
	GArray *found = g_array_new(false, false, sizeof(struct intercept));
	for (size_t i = 0; i < G_N_ELEMENTS(intercepts); i++) {
		if (intercepts[i].library && !module_is_named(module, intercepts[i].library))
			continue;
		struct intercept intercept = { .range = module_find_function(module, intercepts[i].name),
					       .wrapper = intercepts[i].wrapper };
		if (intercept.range.size && intercepts[i].helper) {
			struct elf_range helper = module_find_function(module, intercepts[i].helper);
			intercept.helper = helper.address - module->facts->low;
			intercept.range.size = helper.size ? intercept.range.size : 0;
		}
		if (intercept.range.size)
			g_array_append_val(found, intercept);
	}
	return found;
}

#define IS_ONE_OF(name, ...) g_strv_contains((const char *const[]){ __VA_ARGS__, NULL }, name)

bool runtime_is_hidden_call(const char *name)
{
	return is_profiler_name(name) ||
	       IS_ONE_OF(name, EXPLICIT_HOOK_NAME, EXPLICIT_EXIT_NAME, "_mcleanup", "__gmon_start__",
			 "__libc_start_main", "__cxa_finalize", "__cxa_throw", "__cxa_rethrow",
			 "__cxa_begin_catch", "__cxa_end_catch", "__gxx_personality_v0", "_Unwind_Resume",
			 "_ITM_registerTMCloneTable", "_ITM_deregisterTMCloneTable");
}

enum hook runtime_explicit_hook(const char *name)
{
	return !strcmp(name, EXPLICIT_HOOK_NAME)   ? HOOK_EXPLICIT_ENTER
	       : !strcmp(name, EXPLICIT_EXIT_NAME) ? HOOK_EXPLICIT_LEAVE
						   : HOOK_ENTER;
}

bool runtime_saves_context(const char *name)
{
	return IS_ONE_OF(name, "setjmp", "_setjmp", "__sigsetjmp", "getcontext", "swapcontext",
			 "__swapcontext", "__getcontext", "vfork", "__vfork", "jump_fcontext",
			 "ontop_fcontext");
}

bool runtime_is_start_code(const char *name)
{
	// What LTTng-UST's macros add to a program.
	if (name[0] == 'l' && g_str_has_prefix(name, "lttng_ust__"))
		return true;
	bool is_mangled = name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
	return !is_mangled && strchr("_cdfr", name[0]) &&
	       IS_ONE_OF(name, "_start", "_init", "_fini", "__libc_csu_init", "__libc_csu_fini",
			 "frame_dummy", "call_weak_fn", "register_tm_clones", "deregister_tm_clones",
			 "__do_global_dtors_aux", "_dl_relocate_static_pie", "__gmon_start__");
}

bool runtime_is_loader(const struct module *module)
{
	return module_is_named(module, MACHINE_LOADER);
}

enum walked_code runtime_walked_code(const struct module *module)
{
	if (module_find_function(module, "caml_start_program").size) // OCaml
		return WALKED_ALL;
	bool is_walked = module_find_function(module, "Builtins_JSEntry").size ||   // V8
			 module_find_function(module, "StgRun").size ||             // Haskell
			 elf_file_section(module->file, ".go.buildinfo").size != 0; // Go
	return is_walked ? WALKED_WITHOUT_FRAME_ENTRY : WALKED_NONE;
}
