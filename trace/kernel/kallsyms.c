#include "trace/kernel/kallsyms.h"

#include <stdbool.h>
#include <string.h>

struct kallsyms {
	char *text;
	GArray *symbols;
};

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	g_array_unref(kallsyms->symbols);
	g_free(kallsyms->text);
	g_free(kallsyms);
}

// A system call's entry is shown as sys_read, not as __x64_sys_read.
static const char *shown_name(const char *name)
{
	return g_str_has_prefix(name, "__x64_sys_") || g_str_has_prefix(name, "__arm64_sys_")
		       ? strstr(name, "sys_")
		       : name;
}

// Of several names for one address, a system call's comes last, and so is the one that is found.
static int compare_symbols(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;
	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return g_str_has_prefix(a->name, "sys_") - g_str_has_prefix(b->name, "sys_");
}

struct error *kallsyms_load(const char *path, struct kallsyms **ret)
{
	scoped(kallsyms) kallsyms = g_new0(struct kallsyms, 1);
	kallsyms->symbols = g_array_new(false, false, sizeof(struct kernel_symbol));
	g_file_get_contents(path, &kallsyms->text, NULL, NULL);
	// "ADDRESS TYPE NAME", and maybe a tab and the module.
	for (char *rest = kallsyms->text, *line; (line = strsep(&rest, "\n"));) {
		struct kernel_symbol symbol = { .address = g_ascii_strtoull(line, &line, 16) };
		if (!symbol.address || strlen(line) < strlen(" t x") || !strchr("tTwW", line[1]))
			continue;
		line += strlen(" t ");
		symbol.name = shown_name(strsep(&line, "\t"));
		g_array_append_val(kallsyms->symbols, symbol);
	}
	if (!kallsyms->symbols->len)
		return error_create("%s shows no addresses; the sysctl kernel.kptr_restrict must be 1 or 0",
				    path);
	g_array_sort(kallsyms->symbols, compare_symbols);
	*ret = g_steal_pointer(&kallsyms);
	return NULL;
}

struct kernel_symbol *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address)
{
	struct kernel_symbol *symbol = (void *)kallsyms->symbols->data;
	for (size_t count = kallsyms->symbols->len; count > 1; count -= count / 2)
		symbol += symbol[count / 2].address <= address ? count / 2 : 0;
	return symbol;
}
