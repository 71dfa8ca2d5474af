// uftrace's short C++ names, printed from libiberty's component tree.
#include <libiberty/demangle.h>
#include <string.h>

#include "symbols/demangle_internal.h"

#define ANONYMOUS_NAMESPACE "(anonymous namespace)"
#define MAX_COMPONENTS (1U << 16) // visited, which substitutions can multiply

struct printer {
	GString *to;
	unsigned visited;
};

// What stands before the name of the thing that a special symbol is for.
static const char *const prefixes[] = {
	[DEMANGLE_COMPONENT_VTABLE] = "__vtable__",
	[DEMANGLE_COMPONENT_VTT] = "__VTT__",
	[DEMANGLE_COMPONENT_TYPEINFO] = "__typeinfo_name__", // these two are swapped in uftrace
	[DEMANGLE_COMPONENT_TYPEINFO_NAME] = "__typeinfo__",
	[DEMANGLE_COMPONENT_TYPEINFO_FN] = "__typeinfo_fn__",
	[DEMANGLE_COMPONENT_GUARD] = "__guard_variable__",
	[DEMANGLE_COMPONENT_REFTEMP] = "__ref_temp__",
	[DEMANGLE_COMPONENT_TLS_INIT] = "TLS_init::",
	[DEMANGLE_COMPONENT_TLS_WRAPPER] = "TLS_wrap::",
	[DEMANGLE_COMPONENT_TYPED_NAME] = "",
	[DEMANGLE_COMPONENT_TEMPLATE] = "",
	[DEMANGLE_COMPONENT_THUNK] = "",
	[DEMANGLE_COMPONENT_VIRTUAL_THUNK] = "",
	[DEMANGLE_COMPONENT_COVARIANT_THUNK] = "",
	[DEMANGLE_COMPONENT_HIDDEN_ALIAS] = "",
	[DEMANGLE_COMPONENT_TRANSACTION_CLONE] = "",
	[DEMANGLE_COMPONENT_NONTRANSACTION_CLONE] = "",
	[DEMANGLE_COMPONENT_RESTRICT_THIS] = "",
	[DEMANGLE_COMPONENT_VOLATILE_THIS] = "",
	[DEMANGLE_COMPONENT_CONST_THIS] = "",
	[DEMANGLE_COMPONENT_REFERENCE_THIS] = "",
	[DEMANGLE_COMPONENT_RVALUE_REFERENCE_THIS] = "",
	[DEMANGLE_COMPONENT_POINTER] = "",
	[DEMANGLE_COMPONENT_CONST] = "",
	[DEMANGLE_COMPONENT_MODULE_ENTITY] = "",
};

// libiberty spells a standard abbreviation in one of two ways; this is how each starts.
static const struct {
	const char *start, *text;
} abbreviations[] = {
	{ "std::string", "std::basic_string<>" },   { "std::basic_string<", "std::basic_string<>" },
	{ "std::istream", "std::basic_istream" },   { "std::basic_istream", "std::basic_istream" },
	{ "std::ostream", "std::basic_ostream" },   { "std::basic_ostream", "std::basic_ostream" },
	{ "std::iostream", "std::basic_iostream" }, { "std::basic_iostream", "std::basic_iostream" },
};

static void print_identifier(GString *to, const char *text, size_t length)
{
	if (length == strlen(ANONYMOUS_NAMESPACE) && !memcmp(text, ANONYMOUS_NAMESPACE, length))
		g_string_append(to, "_GLOBAL__N_1");
	else
		g_string_append_len(to, text, (gssize)length);
}

static void print_abbreviation(GString *to, const char *text)
{
	for (size_t i = 0; i < G_N_ELEMENTS(abbreviations); i++) {
		if (g_str_has_prefix(text, abbreviations[i].start)) {
			text = abbreviations[i].text;
			break;
		}
	}
	g_string_append(to, text);
}

static void append_piece(const char *piece, size_t size, void *to)
{
	g_string_append_len(to, piece, (gssize)size);
}

// A constructor repeats the name before it.
static void print_last_scope(GString *to)
{
	size_t end = g_str_has_suffix(to->str, "~") ? to->len - 1 : to->len;
	end -= MIN(end, strlen("::"));
	size_t start = end;
	while (start && to->str[start - 1] != ':')
		start--;
	g_string_append_len(to, to->str + start, (gssize)(end - start));
}

static bool print_name(struct printer *printer, struct demangle_component *part);

static bool print_scoped(struct printer *printer, struct demangle_component *part)
{
	if (!print_name(printer, part->u.s_binary.left))
		return false;
	if (part->u.s_binary.right->type == DEMANGLE_COMPONENT_UNNAMED_TYPE)
		return true;
	g_string_append(printer->to, "::");
	return print_name(printer, part->u.s_binary.right);
}

static bool print_name(struct printer *printer, struct demangle_component *part)
{
	GString *to = printer->to;
	if (!part || printer->visited++ > MAX_COMPONENTS || to->len > DEMANGLE_MAX_TEXT)
		return false;
	if (part->type < G_N_ELEMENTS(prefixes) && prefixes[part->type]) {
		g_string_append(to, prefixes[part->type]);
		return print_name(printer, part->u.s_binary.left);
	}

	switch (part->type) {
	case DEMANGLE_COMPONENT_NAME:
		print_identifier(to, part->u.s_name.s, part->u.s_name.len);
		return true;
	case DEMANGLE_COMPONENT_SUB_STD:
		print_abbreviation(to, part->u.s_string.string);
		return true;
	case DEMANGLE_COMPONENT_QUAL_NAME:
	case DEMANGLE_COMPONENT_LOCAL_NAME:
	case DEMANGLE_COMPONENT_TAGGED_NAME:
		return print_scoped(printer, part);
	case DEMANGLE_COMPONENT_CTOR:
	case DEMANGLE_COMPONENT_DTOR:
		g_string_append(to, part->type == DEMANGLE_COMPONENT_DTOR ? "~" : "");
		print_last_scope(to);
		return true;
	case DEMANGLE_COMPONENT_CONVERSION:
	case DEMANGLE_COMPONENT_CAST:
		g_string_append(to, "operator(cast)");
		return true;
	case DEMANGLE_COMPONENT_UNARY:
		g_string_append(to, "operator\"\"");
		return true;
	case DEMANGLE_COMPONENT_LAMBDA:
		g_string_append_printf(to, "$_%d", part->u.s_unary_num.num);
		return true;
	case DEMANGLE_COMPONENT_DEFAULT_ARG:
		return print_name(printer, part->u.s_unary_num.sub);
	case DEMANGLE_COMPONENT_CONSTRUCTION_VTABLE:
		g_string_append(to, "__construction_vtable__");
		return print_name(printer, part->u.s_binary.right);
	case DEMANGLE_COMPONENT_OPERATOR:
	case DEMANGLE_COMPONENT_BUILTIN_TYPE:
	case DEMANGLE_COMPONENT_UNNAMED_TYPE:
		return cplus_demangle_print_callback(0, part, append_piece, to);
	default:
		return false;
	}
}

// Compilers have mangled a dependent name ("sr") in two ways. cplus_demangle_v3_components() chooses
// between them by a field that it leaves uninitialised on its stack, so the stack is filled first.
__attribute__((noinline, no_sanitize("address"))) static void fill_stack(int byte)
{
	char area[512];
	memset(area, byte, sizeof(area));
	__asm__ volatile("" : : "r"(area) : "memory");
}

static struct demangle_component *parse(const char *name, bool newer_mangling, void **ret)
{
	void *memory = NULL;
	fill_stack(newer_mangling);
	// Without DMGL_PARAMS, parsing stops after the name.
	struct demangle_component *tree = cplus_demangle_v3_components(name, DMGL_NO_OPTS, &memory);
	*ret = tree ? memory : NULL;
	return tree;
}

bool demangle_cxx_simple(const char *name, GString *to)
{
	g_autofree void *memory = NULL;
	struct demangle_component *tree = parse(name, true, &memory);
	if (!tree)
		tree = parse(name, false, &memory);
	return print_name(&(struct printer){ .to = to }, tree);
}
