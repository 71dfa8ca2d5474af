#include "record/system/watches.h"

#include <string.h>

#include "symbols/symbol_table.h"
#include "utils/suggest.h"

#define VARIABLE_PREFIX "var:"

// NULL if the item is not for a variable.
static const char *variable_of(const char *item)
{
	size_t length = strlen(VARIABLE_PREFIX);
	return g_ascii_strncasecmp(item, VARIABLE_PREFIX, length)
		       ? NULL
		       : item + length + strspn(item + length, " ");
}

static bool is_named(const char *symbol, const char *name)
{
	g_autofree char *shown = demangle(symbol, DEMANGLE_SIMPLE);
	return g_str_equal(symbol, name) || g_str_equal(shown, name);
}

static bool can_watch(uint32_t size)
{
	return size && size <= sizeof(uint64_t);
}

bool watches_include(const struct job *job, const char *symbol, uint32_t size)
{
	const GPtrArray *items = job->system->watches;
	for (guint i = 0; items && can_watch(size) && i < items->len; i++)
		if (variable_of(items->pdata[i]) && is_named(symbol, variable_of(items->pdata[i])))
			return true;
	return false;
}

// Several files may each have a static variable of that name.
static struct error *count_variables(const struct symbol_table *table, const char *name, unsigned *count)
{
	scoped(suggest) suggest = suggest_create(name);
	size_t symbol_count;
	unsigned before = *count;
	const struct symbol *symbols = symbol_table_symbols(table, &symbol_count);
	for (const struct symbol *symbol = symbols; symbol < symbols + symbol_count; symbol++) {
		if (symbol_is_function(symbol))
			continue;
		if (!is_named(symbol->name, name))
			suggest_offer(suggest, symbol->name);
		else if (!can_watch(symbol->size))
			return error_create("it has %u bytes, and at most 8 can be watched", symbol->size);
		else if (++*count > MAX_WATCHED_VARIABLES)
			return error_create("at most %d variables can be watched", MAX_WATCHED_VARIABLES);
	}
	return *count > before
		       ? NULL
		       : error_create("the executable has no such global variable%s", suggest_text(suggest));
}

struct error *watches_check(const struct job *job, struct elf_file *program, uint8_t *watches)
{
	if (!job->system->watches)
		return NULL;
	scoped(eh_frame) frames = eh_frame_create(program);
	scoped(symbol_table) table = symbol_table_create(program, frames, job->with_syms);
	unsigned count = 0;
	for (guint i = 0; i < job->system->watches->len; i++) {
		const char *item = job->system->watches->pdata[i], *name = variable_of(item);
		struct error *err = name                              ? count_variables(table, name, &count)
				    : g_ascii_strcasecmp(item, "cpu") ? error_create("write cpu or var:NAME")
								      : NULL;
		if (err)
			return error_wrap(err, "-W %s", item);
		*watches |= name ? WATCH_VARIABLES : WATCH_CPU;
	}
	return NULL;
}
