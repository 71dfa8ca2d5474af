#include "trace/trace.h"

#include <string.h>

#include "trace/native/native.h"
#include "trace/notice.h"

const char *trace_path(const struct trace *trace)
{
	return trace->path;
}

bool trace_is_legacy(const struct trace *trace)
{
	return trace->legacy;
}

bool trace_is_running(const struct trace *trace)
{
	return trace->native && trace->native->is_running;
}

bool trace_is_excerpt(const struct trace *trace)
{
	return trace->info.values[INFO_ATTACHED] || trace->info.values[INFO_SNAPSHOT];
}

const struct info *trace_info(const struct trace *trace)
{
	return &trace->info;
}

bool trace_has_external_events(const struct trace *trace)
{
	return trace->external->len;
}

const char *trace_note(const struct trace *trace)
{
	return trace->note;
}

uint64_t trace_start_time(struct trace *trace)
{
	uint64_t start = UINT64_MAX;
	for (uint32_t id = 0; id < trace->tasks->len; id++)
		start = MIN(start, task_of(trace, id)->first_time);
	return start == UINT64_MAX ? 0 : start;
}

uint32_t trace_task_count(const struct trace *trace)
{
	return trace->tasks->len;
}

const struct trace_task *trace_task(const struct trace *trace, uint32_t id)
{
	return trace->tasks->pdata[id];
}

uint32_t trace_session_count(const struct trace *trace)
{
	return trace->sessions->len;
}

const struct trace_session *trace_session(const struct trace *trace, uint32_t id)
{
	return trace->sessions->pdata[id];
}

uint32_t trace_module_count(const struct trace *trace)
{
	return trace->modules->len;
}

const struct trace_module *trace_module(const struct trace *trace, uint32_t id)
{
	return trace->modules->pdata[id];
}

uint32_t trace_function_count(const struct trace *trace)
{
	return trace->functions->len;
}

const struct trace_function *trace_function(const struct trace *trace, uint32_t id)
{
	return function_of(trace, id);
}

uint32_t trace_function_name_id(struct trace *trace, uint32_t id)
{
	uint32_t *name = &g_array_index(trace->names, uint32_t, id);
	if (*name == NO_NAME) {
		const char *symbol = function_of(trace, id)->symbol;
		g_autofree char *demangled =
			may_be_mangled(symbol) ? demangle(symbol, trace->demangle) : NULL;
		*name = name_intern(demangled ? demangled : symbol);
	}
	return *name;
}

const char *trace_function_name(struct trace *trace, uint32_t id)
{
	const char *symbol = function_of(trace, id)->symbol;
	return may_be_mangled(symbol) ? name_text(trace_function_name_id(trace, id)) : symbol;
}

char *trace_function_source(const struct trace *trace, uint32_t id)
{
	const struct trace_function *function = function_of(trace, id);
	return function->source_file ? g_strdup_printf("%s:%u", function->source_file, function->source_line)
				     : NULL;
}

// The variants of a constructor or destructor, such as C1 and C2, are often one function, and uftrace saves
// only one of its names.
static bool is_same_function(const char *a, const char *b)
{
	size_t i = 0;
	while (a[i] && a[i] == b[i])
		i++;
	return a[i] == b[i] ||
	       (g_ascii_isdigit(a[i]) && g_ascii_isdigit(b[i]) && g_str_has_prefix(a, "_ZN") &&
		strchr("CD", a[i - 1]) && strcmp(a + i + 1, b + i + 1) == 0);
}

static bool defines(const struct trace *trace, const struct trace_module *module, const char *symbol)
{
	for (uint32_t i = 0; i < module->function_count; i++) {
		const struct trace_function *function = function_of(trace, module->first_function + i);
		if (function->type != 'P' && function->type != 't' &&
		    is_same_function(function->symbol, symbol))
			return true;
	}
	return false;
}

const char *trace_function_library(const struct trace *trace, uint32_t id)
{
	const struct trace_function *function = function_of(trace, id);
	if (function->library || function->type != 'P')
		return function->library;
	for (uint32_t i = 0; i < trace->modules->len; i++) {
		if (defines(trace, trace_module(trace, i), function->symbol))
			return trace_module(trace, i)->name;
	}
	return NULL;
}

// Its latest in the session, or NULL.
static const struct mapping *find_mapping(struct session *session, const struct trace_module *module)
{
	const struct mapping *mappings = (const struct mapping *)session->mappings->data;
	uint32_t number = session->recent_mapping;
	if (!number || mappings[number - 1].module != module) {
		for (number = session->mappings->len; number && mappings[number - 1].module != module;)
			number--;
		session->recent_mapping = number;
	}
	return number ? &mappings[number - 1] : NULL;
}

uint64_t trace_function_address(const struct trace *trace, const struct trace_session *session, uint32_t id)
{
	if (function_is_off_cpu(id))
		return id == FUNCTION_WAIT        ? 0
		       : id == FUNCTION_PREEMPTED ? NOTICE_PREEMPTED
						  : NOTICE_SCHED_OUT;
	const struct trace_function *function = function_of(trace, id);
	const struct mapping *mapping = find_mapping(trace->sessions->pdata[session->id], function->module);
	return mapping ? mapping->base + function->offset + function->hook_offset : function->offset;
}

uint32_t trace_find_symbol(const struct trace *trace, const struct trace_session *session, uint64_t time,
			   uint64_t address, uint64_t *offset)
{
	// A library's constructors run before its load is noted, so a later mapping is the last resort.
	const GArray *mappings = ((const struct session *)session)->mappings;
	const struct mapping *found = NULL;
	for (uint32_t i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (address - mapping->base < mapping->module->size && (!found || mapping->time <= time))
			found = mapping;
	}
	if (!found)
		return FUNCTION_UNKNOWN;
	uint32_t id = store_find_offset(trace, found->module, address - found->base);
	*offset = address - found->base - function_of(trace, id)->offset;
	return id;
}
