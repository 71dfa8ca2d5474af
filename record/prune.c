#include "record/prune.h"

#include <string.h>

// Past this, the calls that hold events back are kept.
#define MAX_HELD_EVENT_BYTES (64U << 20)

struct held_call {
	uint64_t start;
	uint64_t threshold;
	const struct filter_rule *rule;
	uint32_t function;
	uint32_t values_end; // its entry's values end here in `values`, and start where its caller's end
	uint32_t events_start;
};

struct held_event {
	uint64_t time;
	uint64_t size;
};

struct held_values {
	uint32_t op;
	uint32_t size;
};

struct pruner {
	const struct prune_settings *settings;
	struct held_call *calls; // calls[0] is no call
	uint32_t depth, capacity;
	uint32_t written; // the entries of this many outermost calls are in the trace
	GByteArray *values;
	GByteArray *events; // inside the calls that are held back
};

struct pruner *pruner_create(const struct prune_settings *settings)
{
	struct pruner *pruner = g_new(struct pruner, 1);
	*pruner = (struct pruner){ .settings = settings, .capacity = 16, .values = g_byte_array_new() };
	pruner->events = g_byte_array_new();
	pruner->calls = g_new0(struct held_call, pruner->capacity);
	return pruner;
}

void pruner_destroy(struct pruner *pruner)
{
	if (!pruner)
		return;
	g_free(pruner->calls);
	g_byte_array_unref(pruner->values);
	g_byte_array_unref(pruner->events);
	g_free(pruner);
}

static void push(struct pruner *pruner, uint64_t time, uint32_t function)
{
	const struct prune_settings *settings = pruner->settings;
	if (++pruner->depth == pruner->capacity) {
		pruner->capacity *= 2;
		pruner->calls = g_renew(struct held_call, pruner->calls, pruner->capacity);
	}
	struct held_call *call = &pruner->calls[pruner->depth];
	static const struct filter_rule no_rule;
	const struct filter_rule *rule =
		settings->has_rules ? settings->rule_of(settings->context, function) : &no_rule;
	uint64_t inherited = pruner->depth > 1 ? call[-1].threshold : settings->threshold;
	*call = (struct held_call){ time,
				    filter_threshold(rule, inherited),
				    rule,
				    function,
				    pruner->values->len,
				    pruner->events->len };
}

static void write_values(const struct pruner *pruner, struct packer *packer, uint64_t time, uint32_t start,
			 uint32_t end)
{
	for (struct held_values held; start < end; start += sizeof(held) + held.size) {
		memcpy(&held, pruner->values->data + start, sizeof(held));
		packer_add_payload(packer, time, held.op, pruner->values->data + start + sizeof(held),
				   held.size);
	}
}

static void write_events(const struct pruner *pruner, struct packer *packer, uint32_t start, uint32_t end)
{
	for (struct held_event held; start < end; start += sizeof(held) + held.size) {
		memcpy(&held, pruner->events->data + start, sizeof(held));
		packer_add_payload(packer, held.time, OP_EVENT, pruner->events->data + start + sizeof(held),
				   held.size);
	}
}

void pruner_release(struct pruner *pruner, struct packer *packer)
{
	while (pruner->written < pruner->depth) {
		const struct held_call *call = &pruner->calls[++pruner->written];
		write_values(pruner, packer, call->start, call[-1].values_end, call->values_end);
		packer_add(packer, call->start, call->function);
		write_events(pruner, packer, call->events_start,
			     pruner->written < pruner->depth ? call[1].events_start : pruner->events->len);
	}
	if (pruner->events->len)
		g_byte_array_set_size(pruner->events, 0);
}

static bool is_kept(const struct pruner *pruner, uint64_t time)
{
	const struct held_call *call = &pruner->calls[pruner->depth];
	return pruner->written == pruner->depth ||
	       filter_leave(call->rule, pruner->settings->callers_only, call->threshold, time - call->start);
}

static void drop_events(struct pruner *pruner)
{
	uint32_t start = pruner->calls[pruner->depth].events_start;
	if (pruner->events->len > start)
		g_byte_array_set_size(pruner->events, start);
}

void pruner_add(struct pruner *pruner, struct packer *packer, uint64_t time, uint32_t code)
{
	if (code >= OP_FIRST_ENTER) {
		push(pruner, time, code);
		return;
	}
	if (!pruner->depth)
		return;
	const struct held_call *call = &pruner->calls[pruner->depth];
	bool is_slow =
		(call->rule->flags & RULE_SNAPSHOT) && time - call->start >= call->rule->snapshot_threshold;
	if (is_slow)
		pruner->settings->on_slow_call(pruner->settings->slow_call_context, call->function,
					       time - call->start);
	if (is_slow || is_kept(pruner, time)) {
		pruner_release(pruner, packer);
		write_values(pruner, packer, time, pruner->calls[pruner->depth].values_end,
			     pruner->values->len);
		packer_add(packer, time, code);
		pruner->written--;
	}
	drop_events(pruner);
	uint32_t values_end = pruner->calls[--pruner->depth].values_end;
	if (pruner->values->len != values_end)
		g_byte_array_set_size(pruner->values, values_end);
}

__attribute__((flatten)) size_t pruner_add_words(struct pruner *pruner, struct packer *packer,
						 const uint64_t *words, size_t count,
						 const struct clock_line *line, uint64_t *last_time)
{
	uint64_t time = *last_time;
	size_t taken = 0;
	for (; taken < count; taken++) {
		uint32_t code = words[taken] & EVENT_CODE_MASK;
		if (code != OP_LEAVE && code < OP_FIRST_ENTER)
			break;
		time = MAX(time, clock_time(line, words[taken]));
		pruner_add(pruner, packer, time, code);
	}
	*last_time = time;
	return taken;
}

void pruner_add_values(struct pruner *pruner, enum op op, const void *payload, size_t size)
{
	struct held_values held = { op, size };
	g_byte_array_append(pruner->values, (const void *)&held, sizeof(held));
	g_byte_array_append(pruner->values, payload, size);
}

void pruner_add_event(struct pruner *pruner, struct packer *packer, uint64_t time, const void *payload,
		      size_t size)
{
	if (is_kept(pruner, time) || pruner->events->len > MAX_HELD_EVENT_BYTES) {
		pruner_release(pruner, packer);
		packer_add_payload(packer, time, OP_EVENT, payload, size);
		return;
	}
	struct held_event held = { time, size };
	g_byte_array_append(pruner->events, (const void *)&held, sizeof(held));
	g_byte_array_append(pruner->events, payload, size);
}

void pruner_follow(struct pruner *pruner, const struct frames *stack)
{
	pruner->depth = 0;
	g_byte_array_set_size(pruner->values, 0);
	for (uint32_t i = 0; i < stack->count; i++)
		push(pruner, stack->items[i].start, stack->items[i].function);
	pruner->written = pruner->depth;
}
