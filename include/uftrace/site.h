/* What marker.h and branch.h share; do not include it yourself. A site is a no-op that a tracer may
 * patch, and an ELF note that describes it. */
#ifndef UFTRACE_SITE_H
#define UFTRACE_SITE_H

#define UFTRACE_NOTE_NAME "uftrace"
#define UFTRACE_NOTE_GATE 1
#define UFTRACE_NOTE_CALL 2
#define UFTRACE_NOTE_BRANCH 3

#if defined(__x86_64__) && defined(__LP64__) && defined(__ELF__)
#define UFTRACE_HAS_SITES 1
/* Its last four bytes are a no-op too, for tools that take every SDT probe to be one byte long. */
#define UFTRACE_NOP_ "990: .byte 0x66, 0x0f, 0x1f, 0x40, 0x00\n"
#define UFTRACE_ADDRESS_(object) "i"(object)
#define UFTRACE_SCRATCH_ "r11", "cc"
#elif defined(__aarch64__) && defined(__LP64__) && defined(__ELF__)
#define UFTRACE_HAS_SITES 1
#define UFTRACE_NOP_ "990: nop\n"
#define UFTRACE_ADDRESS_(object) "S"(object)
#define UFTRACE_SCRATCH_ "x15", "x16", "x17", "cc"
#else
#define UFTRACE_HAS_SITES 0
#endif

#if defined(__aarch64__) && defined(__clang__)
#define UFTRACE_DISTANCE_(operand) ".long %" #operand " - .\n"
#else
#define UFTRACE_DISTANCE_(operand) ".long %c" #operand " - .\n"
#endif

#define UFTRACE_QUOTE_(text) #text

/* "?" puts a section in the function's own group, so that the linker keeps or drops both. */
#define UFTRACE_IN_SECTION_(name, flags, type, contents) \
	".pushsection " name ", \"" flags "?\", %%" type "\n" contents ".popsection\n"

#define UFTRACE_NOTE_(section, flags, owner, type, contents)                              \
	UFTRACE_IN_SECTION_(section, flags, "note",                                       \
			    ".balign 4\n.long 8, 992f - 991f, " UFTRACE_QUOTE_(type) "\n" \
			    ".asciz \"" owner "\"\n991: " contents "992: .balign 4\n")

#define UFTRACE_SITE_NOTE_(type, contents) \
	UFTRACE_NOTE_(".note.uftrace", "a", UFTRACE_NOTE_NAME, type, ".long 990b - .\n" contents)

/* The notes' contents. An address is stored as its distance from the member that holds it. */

/* A no-op that becomes a jump to `target`. The provider and the name follow, as strings. */
struct uftrace_gate_note {
	int site;
	int target;
	int is_wanted; /* a byte: set while the program has probes of its own on the marker */
};

/* A no-op in a function that is called with the marker's format and arguments. Followed likewise. */
struct uftrace_call_note {
	int site;
	int handler; /* a pointer: NULL, or it points to the address of a function to go on to */
	int format;  /* with the marker's name in front */
	int file;
	unsigned line;
	int sdt_base; /* only so that --gc-sections keeps it */
};

/* A no-op on one side of a branch. */
struct uftrace_branch_note {
	int site;
	int function;
	int file;
	int unit; /* the name of the file that was compiled */
	unsigned line;
	unsigned number; /* grows through the unit, and is the same for both sides */
	unsigned kind;   /* UFTRACE_BRANCH_*, plus 1 on the side where the condition holds */
};

#define UFTRACE_BRANCH_IF 0
#define UFTRACE_BRANCH_LIKELY 2
#define UFTRACE_BRANCH_UNLIKELY 4
#define UFTRACE_BRANCH_ARRIVAL 6 /* before the condition, in place of the side where it fails */

#endif
