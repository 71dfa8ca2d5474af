/* likely() and unlikely(), and a branch profiler with nothing to link.
 *
 *	-DUFTRACE_PROFILE_BRANCHES	counts how often each hint is right and wrong
 *	-DUFTRACE_PROFILE_ALL_BRANCHES	also counts how often each `if` is taken; add -include uftrace/branch.h
 *
 * Then run `uftrace record ./prog`, and `uftrace report --branch=hints` or `--branch`. Code opts out by
 * defining UFTRACE_NO_BRANCH_PROFILING, before or after this header. */
#ifndef UFTRACE_BRANCH_H
#define UFTRACE_BRANCH_H
#ifndef __ASSEMBLER__
#pragma GCC system_header

#include "site.h"

#undef likely
#undef unlikely

#if !UFTRACE_HAS_SITES || !(defined(UFTRACE_PROFILE_BRANCHES) || defined(UFTRACE_PROFILE_ALL_BRANCHES))

#define likely(...) __builtin_expect(!!(__VA_ARGS__), 1)
#define unlikely(...) __builtin_expect(!!(__VA_ARGS__), 0)

#else

#define likely(...) __builtin_expect(UFTRACE_COUNT_(UFTRACE_BRANCH_LIKELY, __COUNTER__, (__VA_ARGS__)), 1)
#define unlikely(...) __builtin_expect(UFTRACE_COUNT_(UFTRACE_BRANCH_UNLIKELY, __COUNTER__, (__VA_ARGS__)), 0)

/* Looked at where a branch is, since -include leaves a file no way to define anything first. */
#define UFTRACE_IF_PROFILED_(yes, no) UFTRACE_PROBE_(UFTRACE_NO_BRANCH_PROFILING, yes, no)
#define UFTRACE_PROBE_(macro, yes, no) UFTRACE_PASTE_(macro, yes, no)
#define UFTRACE_PASTE_(macro, yes, no) UFTRACE_SECOND_(UFTRACE_UNDEFINED_##macro yes, no, ~)
#define UFTRACE_UNDEFINED_UFTRACE_NO_BRANCH_PROFILING ~,
#define UFTRACE_SECOND_(...) UFTRACE_PICK_SECOND_(__VA_ARGS__)
#define UFTRACE_PICK_SECOND_(first, second, ...) second

#define UFTRACE_SIDE_(kind, number)                                                                       \
	__extension__({                                                                                   \
		__asm__ __volatile__(UFTRACE_NOP_ UFTRACE_SITE_NOTE_(UFTRACE_NOTE_BRANCH,                 \
					UFTRACE_DISTANCE_(0) UFTRACE_DISTANCE_(1) UFTRACE_DISTANCE_(2)    \
					".long %c3, %c4, %c5\n")                                          \
				     :                                                                    \
				     : UFTRACE_ADDRESS_(__func__), UFTRACE_ADDRESS_(__FILE__),            \
				       UFTRACE_ADDRESS_(__BASE_FILE__), "n"(__LINE__), "n"(number), "n"(kind) \
				     : UFTRACE_SCRATCH_);                                                 \
		(kind) & 1;                                                                               \
	})

#define UFTRACE_COUNT_(kind, number, condition) \
	UFTRACE_IF_PROFILED_(UFTRACE_COUNTED_, UFTRACE_UNCOUNTED_)(kind, number, condition)
#define UFTRACE_UNCOUNTED_(kind, number, condition) (!!condition)

#ifndef __cplusplus

/* Constant as written, and not only after inlining: counts must not depend on the optimiser. */
#define UFTRACE_COUNTED_(kind, number, condition)                     \
	__builtin_choose_expr(__builtin_constant_p(condition), !!condition, \
			      condition ? UFTRACE_SIDE_(kind + 1, number) : UFTRACE_SIDE_(kind, number))

#ifdef UFTRACE_PROFILE_ALL_BRANCHES
#define if(...) if (UFTRACE_COUNT_(UFTRACE_BRANCH_IF, __COUNTER__, (__VA_ARGS__)))
#endif

#else

#define UFTRACE_AT_RUN_TIME_(kind, number) \
	(__builtin_is_constant_evaluated() ? (kind) & 1 : UFTRACE_SIDE_(kind, number))
#define UFTRACE_COUNTED_(kind, number, condition) \
	(condition ? UFTRACE_AT_RUN_TIME_(kind + 1, number) : UFTRACE_AT_RUN_TIME_(kind, number))

#ifdef UFTRACE_PROFILE_ALL_BRANCHES
#pragma GCC diagnostic ignored "-Wdangling-else"
/* The condition may be a declaration, so nothing can go around it. An `else` binds to the second `if`. */
#define UFTRACE_IF_(number, ...)                                         \
	if (UFTRACE_AT_RUN_TIME_(UFTRACE_BRANCH_ARRIVAL, number)) {      \
	} else if (__VA_ARGS__)                                          \
		if (!UFTRACE_AT_RUN_TIME_(UFTRACE_BRANCH_IF + 1, number)) { \
		} else
#define UFTRACE_PLAIN_IF_(number, ...) if (__VA_ARGS__)
#define if(...) UFTRACE_IF_PROFILED_(UFTRACE_IF_, UFTRACE_PLAIN_IF_)(__COUNTER__, __VA_ARGS__)
#endif

#endif
#endif
#endif
#endif
