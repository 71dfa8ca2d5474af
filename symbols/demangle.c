#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>
#include <string.h>

#include "symbols/demangle_internal.h"

#define INITIALISER_PREFIX "_GLOBAL__sub_I_"
#define BINDER_DIGITS 3 // in base 62: more lifetimes than any real type has
#define MAX_NAME (256U << 10)
// libiberty recurses, and keeps its tables on the stack: both grow with the length of the name.
#define STACK_PER_CHARACTER 1024U
#define MAX_NAME_ON_OWN_STACK 2048

typedef int (*text_demangler)(const char *name, int options, demangle_callbackref callback, void *context);

struct bounded_text {
	GString *text;
	jmp_buf too_long;
};

struct job {
	const char *name;
	enum demangle_mode mode;
	GString *text;
	bool succeeded;
};

static void append_piece(const char *piece, size_t size, void *context)
{
	struct bounded_text *bounded = context;
	if (bounded->text->len + size > DEMANGLE_MAX_TEXT)
		longjmp(bounded->too_long, 1);
	g_string_append_len(bounded->text, piece, (gssize)size);
}

static bool run_libiberty(text_demangler demangler, const char *name, int options, GString *to)
{
	struct bounded_text bounded = { .text = to };
	if (!setjmp(bounded.too_long)) {
		if (demangler(name, options, append_piece, &bounded))
			return true;
	}
	g_string_truncate(to, 0);
	return false;
}

// libiberty counts through the lifetimes of a binder ("FG" or "DG", and a number), however many it
// claims. The same letters occur in identifiers, so the name is first tried with such binders spoilt:
// if it still parses, it had none.
static bool demangle_rust_v0(const char *name, GString *to)
{
	g_autofree char *spoilt = NULL;
	for (const char *at = name; (at = strchr(at + 1, 'G'));) {
		size_t digits = 0;
		while (digits < BINDER_DIGITS && g_ascii_isalnum(at[digits + 1]))
			digits++;
		if (digits == BINDER_DIGITS && (at[-1] == 'F' || at[-1] == 'D')) {
			spoilt = spoilt ? spoilt : g_strdup(name);
			spoilt[at - name] = 'H';
		}
	}
	if (spoilt && !run_libiberty(rust_demangle_callback, spoilt, 0, to))
		return false;
	return run_libiberty(rust_demangle_callback, name, 0, g_string_truncate(to, 0));
}

static bool demangle_simple(const char *name, GString *to)
{
	if (name[1] == 'R') {
		bool succeeded = demangle_rust_v0(name, to);
		demangle_rust_v0_shorten(to);
		return succeeded;
	}
	if (!demangle_is_rust_legacy(name))
		return demangle_cxx_simple(name, to);
	demangle_rust_legacy_simple(name, to);
	return true;
}

static bool demangle_full(const char *name, GString *to)
{
	if (name[1] == 'R')
		return demangle_rust_v0(name, to);
	// The hash stays, because nothing else tells the instances of a generic function apart.
	if (demangle_is_rust_legacy(name) && run_libiberty(rust_demangle_callback, name, DMGL_VERBOSE, to))
		return true;
	return run_libiberty(cplus_demangle_v3_callback, name, DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT, to);
}

// A signature that is too large to print still has a short name.
static void *run_job(void *context)
{
	struct job *job = context;
	job->succeeded = (job->mode == DEMANGLE_FULL && demangle_full(job->name, job->text)) ||
			 demangle_simple(job->name, job->text);
	return NULL;
}

static void run_job_on_large_stack(struct job *job, size_t stack_size)
{
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, stack_size);
	if (!pthread_create(&thread, &attributes, run_job, job))
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
}

char *demangle(const char *name, enum demangle_mode mode)
{
	size_t prefix = 0;
	if (mode == DEMANGLE_SIMPLE && g_str_has_prefix(name, INITIALISER_PREFIX))
		prefix = strlen(INITIALISER_PREFIX);
	const char *mangled = name + prefix;
	if (mode == DEMANGLE_NONE || mangled[0] != '_' || (mangled[1] != 'Z' && mangled[1] != 'R'))
		return g_strdup(name);

	g_autoptr(GString) text = g_string_sized_new(100);
	struct job job = { .name = mangled, .mode = mode, .text = text };
	size_t length = strlen(mangled);
	if (length <= MAX_NAME_ON_OWN_STACK)
		run_job(&job);
	else if (length <= MAX_NAME)
		run_job_on_large_stack(&job, length * STACK_PER_CHARACTER);
	if (!job.succeeded || !text->len)
		return g_strdup(name);
	g_string_prepend_len(text, name, (gssize)prefix);
	return g_strndup(text->str, text->len);
}
