#include "trace/values.h"

#include "trace/legacy/legacy.h"

struct function_values {
	struct value_list *lists[SIDE_COUNT];
};

static const struct value_types *module_types(struct trace *trace, const struct trace_module *module)
{
	struct value_types *types = g_hash_table_lookup(trace->value_types, module);
	if (types)
		return types;
	types = value_types_create(trace->legacy ? legacy_values_types(trace->legacy->values) : NULL);
	value_types_add(types, module->types);
	if (trace->expand_structs)
		value_types_expand_structs(types);
	g_hash_table_insert(trace->value_types, (void *)module, types);
	return types;
}

G_GNUC_NO_INLINE static struct function_values *parse_values(struct trace *trace,
							     const struct trace_function *function)
{
	struct function_values *values = store_keep(trace, g_new0(struct function_values, 1));
	if (!function->module)
		return values;

	const char *specs[SIDE_COUNT] = { function->arguments, function->retval };
	if (trace->legacy) {
		struct legacy_function facts = { function->symbol, function->module->path,
						 function->type == 'P', function->arguments,
						 function->retval };
		legacy_values_resolve(trace->legacy->values, &facts, &specs[SIDE_ARGUMENTS],
				      &specs[SIDE_RETVAL]);
	}
	for (int side = 0; side < SIDE_COUNT; side++) {
		if (specs[side])
			values->lists[side] = store_keep(
				trace, value_list_parse(specs[side], module_types(trace, function->module)));
	}
	return values;
}

const struct value_list *trace_value_list(struct trace *trace, uint32_t function, enum value_side side)
{
	if (function >= trace->values->len)
		g_ptr_array_set_size(trace->values, trace->functions->len);
	if (!trace->values->pdata[function])
		trace->values->pdata[function] = parse_values(trace, function_of(trace, function));
	return ((const struct function_values *)trace->values->pdata[function])->lists[side];
}

const char *symbol_scope_find(void *scope, uint64_t address)
{
	const struct symbol_scope *where = scope;
	uint64_t offset;
	uint32_t id = trace_find_symbol(where->trace, where->session, where->time, address, &offset);
	return id ? trace_function_name(where->trace, id) : NULL;
}

bool trace_append_values(struct trace *trace, const struct trace_task *task, const struct event *event,
			 enum markup markup, enum escape escape, GString *to)
{
	if (!event->details || !event->details->data)
		return false;
	const struct value_list *list = trace_value_list(
		trace, event->function, event->kind == EVENT_ENTER ? SIDE_ARGUMENTS : SIDE_RETVAL);
	if (!list)
		return false;
	struct symbol_scope scope = { trace, task->session, event->time };
	struct value_style style = { markup, escape, symbol_scope_find, &scope };
	value_text_append(to, list, event->details->data, event->details->size, &style);
	return true;
}
