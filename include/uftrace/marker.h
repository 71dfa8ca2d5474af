/* Static markers for C and C++, with nothing to link:
 *
 *	uftrace_mark(shop, sale, "item %ld price %d", id, price);
 *	uftrace_mark(shop, open);
 *	if (uftrace_mark_enabled(shop, stock))
 *		uftrace_mark(shop, stock, "count %d", count_stock());
 *
 * `uftrace -E 'shop:.*' ./prog` records them. Until then each is one no-op, and its arguments are not
 * evaluated. The word before a conversion names its field, and "#n" before one means network byte
 * order. -DUFTRACE_NO_MARKERS compiles markers out, and still checks their formats. */
#ifndef UFTRACE_MARKER_H
#define UFTRACE_MARKER_H
#pragma GCC system_header /* or -pedantic would refuse a marker without a format */

#include "site.h"

/* The name goes in front of the format, which may be missing. A literal from here would not do: GCC does not
 * check a format that starts in a system header. */
#if defined(UFTRACE_NO_MARKERS) || !UFTRACE_HAS_SITES

int uftrace_check_format_(const char *format, ...) __attribute__((__format__(__printf__, 1, 2)));

#define uftrace_mark(provider, name, ...) ((void)sizeof(uftrace_check_format_(#name __VA_ARGS__)))
#define uftrace_mark_enabled(provider, name) 0

#else

#define uftrace_mark(provider, name, ...) \
	UFTRACE_MARK_(".asciz \"" #provider "\", \"" #name "\"\n", #name __VA_ARGS__)
#define uftrace_mark_enabled(provider, name) UFTRACE_GATE_(".asciz \"" #provider "\", \"" #name "\"\n", "")

#define UFTRACE_MARK_(names, ...)                                                          \
	((void)(UFTRACE_GATE_(names, UFTRACE_SDT_(names)) && __extension__({               \
			void (*uftrace_call_)(const char *, ...)                           \
				__attribute__((__format__(__printf__, 1, 2)));             \
			UFTRACE_CALL_(uftrace_call_, names, UFTRACE_FIRST_(__VA_ARGS__, ~)); \
			uftrace_call_(__VA_ARGS__);                                        \
			0;                                                                 \
		})))
#define UFTRACE_FIRST_(first, ...) first

#if defined(__x86_64__)
#define UFTRACE_TAKE_ADDRESS_ "lea {993f(%%rip), %0|%0, [rip + 993f]}\n"
/* endbr64; the no-op; mov handler(%rip), %rdi; test %rdi, %rdi; jz 1f; jmp *(%rdi); 1: ret */
#define UFTRACE_CALLEE_                                                                    \
	".byte 0xf3, 0x0f, 0x1e, 0xfa\n" UFTRACE_NOP_ ".byte 0x48, 0x8b, 0x3d\n.long 994b - . - 4\n" \
	".byte 0x48, 0x85, 0xff, 0x74, 0x02, 0xff, 0x27, 0xc3\n"
/* endbr64; mov function@GOTPCREL(%rip), %rax; test %rax, %rax; jz 1f; jmp *%rax; 1: ret */
#define UFTRACE_CALL_IF_LINKED_(function)                                                 \
	".byte 0xf3, 0x0f, 0x1e, 0xfa\n"                                                  \
	"mov {" function "@GOTPCREL(%%rip), %%rax|rax, [rip + " function "@GOTPCREL]}\n" \
	".byte 0x48, 0x85, 0xc0, 0x74, 0x02, 0xff, 0xe0, 0xc3\n"
#define UFTRACE_CLEAR_ "xor %k0, %k0\n"
#define UFTRACE_SET_AND_RETURN_ "inc %k0\njmp 996b\n"
#else
#define UFTRACE_TAKE_ADDRESS_ "adrp %0, 993f\nadd %0, %0, :lo12:993f\n"
#define UFTRACE_CALLEE_                                                                         \
	"hint 34\n" UFTRACE_NOP_ "adrp x0, 994b\nldr x0, [x0, :lo12:994b]\ncbz x0, 997f\nldr x16, [x0]\n" \
	"br x16\n997: ret\n"
#define UFTRACE_CALL_IF_LINKED_(function)                                                  \
	"hint 34\nadrp x16, :got:" function "\nldr x16, [x16, :got_lo12:" function "]\n" \
	"cbz x16, 997f\nbr x16\n997: ret\n"
#define UFTRACE_CLEAR_ "mov %w0, 0\n"
#define UFTRACE_SET_AND_RETURN_ "mov %w0, 1\nb 996b\n"
#endif

#define UFTRACE_VARIABLE_(size) \
	UFTRACE_IN_SECTION_(".bss.uftrace", "aw", "nobits", ".balign " size "\n994: .zero " size "\n")
#define UFTRACE_CODE_(code) UFTRACE_IN_SECTION_(".text.uftrace", "ax", "progbits", ".balign 4\n993: " code)

/* Each marker calls a function of its own, so that the calling convention says where its values are. */
#define UFTRACE_CALL_(function, names, format)                                                        \
	__asm__ __volatile__(UFTRACE_TAKE_ADDRESS_ UFTRACE_VARIABLE_("8") UFTRACE_CODE_(UFTRACE_CALLEE_) \
			     UFTRACE_SITE_NOTE_(UFTRACE_NOTE_CALL,                                    \
						".long 994b - .\n" UFTRACE_DISTANCE_(1) UFTRACE_DISTANCE_(2) \
						".long %c3, _.stapsdt.base - .\n" names)                                  \
			     : "=r"(function)                                                         \
			     : UFTRACE_ADDRESS_(format), UFTRACE_ADDRESS_(__FILE__), "n"(__LINE__))

/* Where the no-op is, the arguments do not exist yet, so the SDT probe has none. */
#define UFTRACE_SDT_(names)                                                                       \
	UFTRACE_NOTE_(".note.stapsdt", "", "stapsdt", 3, ".quad 990b, _.stapsdt.base, 0\n" names ".byte 0\n") \
	".ifndef _.stapsdt.base\n"                                                                \
	".pushsection .stapsdt.base, \"aG\", %%progbits, .stapsdt.base, comdat\n"                 \
	".weak _.stapsdt.base\n.hidden _.stapsdt.base\n_.stapsdt.base: .byte 0\n"                 \
	".size _.stapsdt.base, 1\n.popsection\n.endif\n"

/* Once for each program or library: lets libuftrace-probes, if it is there, see to the new markers. */
#define UFTRACE_ANNOUNCE_                                                                          \
	".ifndef .Luftrace_announce\n.weak uftrace_markers_loaded_\n"                              \
	".pushsection .text.uftrace, \"axG\", %%progbits, uftrace_announce_, comdat\n.balign 4\n"  \
	".Luftrace_announce: " UFTRACE_CALL_IF_LINKED_("uftrace_markers_loaded_") ".popsection\n"  \
	".pushsection .init_array.00101, \"awG\", %%init_array, uftrace_announce_, comdat\n"       \
	".balign 8\n.quad .Luftrace_announce\n.popsection\n.endif\n"

#define UFTRACE_GATE_NOTE_(target, names) \
	UFTRACE_ANNOUNCE_                 \
	UFTRACE_VARIABLE_("1")            \
	UFTRACE_SITE_NOTE_(UFTRACE_NOTE_GATE, ".long " target " - .\n.long 994b - .\n" names)

#if defined(__clang__) && __clang_major__ < 17
/* These versions refuse two `asm goto` with an initialised variable between them. */
#define UFTRACE_GATE_(names, probe)                                                                    \
	__builtin_expect(__extension__({                                                               \
		int uftrace_on_;                                                                       \
		__asm__ __volatile__(UFTRACE_CLEAR_ UFTRACE_NOP_ "996:\n" UFTRACE_CODE_(UFTRACE_SET_AND_RETURN_) \
				     UFTRACE_GATE_NOTE_("993b", names) probe                           \
				     : "=r"(uftrace_on_) : : "cc");                                    \
		uftrace_on_;                                                                           \
	}), 0)
#else
#define UFTRACE_GATE_(names, probe)                                                                 \
	__builtin_expect(__extension__({                                                            \
		__label__ uftrace_open_;                                                            \
		int uftrace_on_ = 1;                                                                \
		__asm__ goto(UFTRACE_NOP_ UFTRACE_GATE_NOTE_("%l0", names) probe : : : "cc" : uftrace_open_); \
		uftrace_on_ = 0;                                                                    \
	uftrace_open_:                                                                              \
		uftrace_on_;                                                                        \
	}), 0)
#endif

#endif
#endif
