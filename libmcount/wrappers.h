// What runs in place of a few functions of the C and C++ runtimes. Their code is patched, so calls from
// inside those libraries arrive too. The stub passes the original function as the sixth argument.
#pragma once

#include <stdint.h>
#include <unwind.h>

typedef long (*original_function)(long, long, long, long, long);
typedef long wrapper(long a, long b, long c, long d, long e, original_function original);

wrapper wrap_execve, wrap_execveat, wrap_fexecve;
wrapper wrap_fork;         // _Fork
wrapper wrap_exit;         // _exit
wrapper wrap_loader_event; // _dl_debug_state
wrapper wrap_longjmp, wrap_prctl;
wrapper wrap_landing;                               // a function that runs just after frames were skipped
wrapper wrap_thread_end;                            // __call_tls_dtors
wrapper wrap_backtrace;                             // _Unwind_Backtrace
wrapper wrap_libunwind_throw;                       // _Unwind_RaiseException and its kind, but not libgcc's
wrapper wrap_frame_address;                         // _Unwind_GetCFA
wrapper wrap_provider_added, wrap_provider_removed; // of LTTng-UST

wrapper wrap_find_object; // _dl_find_object

typedef long (*wide_function)(long, long, long, long, long, long, long);
typedef long wide_wrapper(long a, long b, long c, long d, long e, long f, long g, wide_function original);

wide_wrapper wrap_clone;
wide_wrapper wrap_syscall; // only for execve, execveat, seccomp and prctl

// vfork_trampoline calls the first before vfork, and the second in both the child and the parent.
void vfork_begin(void);
void vfork_end(int result);

extern _Unwind_Personality_Fn thunk_personality;
