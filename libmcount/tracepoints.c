// Records LTTng-UST tracepoints with no daemon. Only a provider's own probe can work out its fields, so it
// is connected to the tracepoint as LTTng would do it, with a channel that writes to the thread's ring.
#include "abi/tracepoint.h"
#include "libmcount/event.h"
#include "libmcount/lttng_abi.h"
#include "libmcount/memory.h"
#include "libmcount/wrappers.h"

// A tracepoint can be hit within another's fields, or in a signal handler.
#define MAX_NESTING 4
#define ELLIPSIS "..."

// Never freed, since another thread may still be in its probe.
struct tracepoint {
	struct ust_event event;
	struct ust_recorder recorder;
	struct tracepoint *next;
	const struct ust_description *description;
	long registration; // LTTng's handle for the provider; 0 once that is gone
	ust_probe_function *remove_probe;
	uint32_t id;
	uint32_t step_count;
	struct probe_field steps[];
};

struct draft {
	const struct ust_context *owner;
	const struct probe_field *step, *last_step;
	uint32_t size;
	struct event_buffer event;
};

struct drafts {
	uint32_t count;
	struct draft items[MAX_NESTING];
};

static struct tracepoint *tracepoints;

static struct drafts *create_drafts(void)
{
	BLOCK_SIGNALS_IN_SCOPE();
	LOCK_IN_SCOPE();
	struct thread *thread = local.thread;
	if (!thread->drafts && (thread->drafts = memory_allocate(sizeof(struct drafts))))
		thread->drafts->count = 0;
	return thread->drafts;
}

static int reserve(struct ust_context *context)
{
	if (!event_is_wanted((uintptr_t)__builtin_frame_address(0)))
		return -1;
	struct drafts *drafts = likely(local.thread->drafts) ? local.thread->drafts : create_drafts();
	// Those that longjmp or an exception left unfinished are no further up the stack than this one.
	if (unlikely(drafts && drafts->count == MAX_NESTING))
		while (drafts->count && drafts->items[drafts->count - 1].owner <= context)
			drafts->count--;
	if (unlikely(!drafts || drafts->count == MAX_NESTING)) {
		recorder_count_loss(LOSS_EVENT);
		return -1;
	}
	struct draft *draft = context->own = &drafts->items[drafts->count++];
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	const struct tracepoint *tracepoint = (const void *)context->recorder->event;
	draft->owner = context;
	draft->step = tracepoint->steps;
	draft->last_step = tracepoint->steps + tracepoint->step_count;
	draft->size = 0;
	draft->event.id = tracepoint->id;
	return 0;
}

static void commit(struct ust_context *context)
{
	struct draft *draft = context->own;
	event_write(&draft->event, draft->size);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	struct drafts *drafts = local.thread ? local.thread->drafts : NULL;
	if (drafts && draft >= drafts->items && draft < drafts->items + MAX_NESTING)
		drafts->count = draft - drafts->items;
}

static void end_field(struct draft *draft, uint32_t size)
{
	__builtin_memset(draft->event.fields + draft->size + size, 0, PROBE_ALIGNMENT);
	draft->size += (size + PROBE_ALIGNMENT - 1) & -PROBE_ALIGNMENT;
	draft->step++;
}

static size_t room_in(const struct draft *draft)
{
	return (draft->step->end - draft->size - sizeof(uint16_t)) / draft->step->size * draft->step->size;
}

static uint8_t *elements_of(struct draft *draft)
{
	return draft->event.fields + draft->size + sizeof(uint16_t);
}

static void end_sequence(struct draft *draft, uint16_t size)
{
	__builtin_memcpy(draft->event.fields + draft->size, &size, sizeof(size));
	end_field(draft, sizeof(size) + size);
}

static void write_bytes(struct ust_context *context, const void *bytes, size_t size, size_t alignment)
{
	(void)alignment;
	struct draft *draft = context->own;
	if (draft->step == draft->last_step)
		return;
	uint8_t *out = draft->event.fields + draft->size;
	if (draft->step->use == PROBE_STRING) {
		if (size > room_in(draft))
			recorder_count_loss(LOSS_ARRAY_END);
		size = size < room_in(draft) ? size : room_in(draft);
		memcpy(elements_of(draft), bytes, size);
		end_sequence(draft, size);
		return;
	}
	if (draft->step->size == sizeof(uint64_t))
		__builtin_memcpy(out, bytes, sizeof(uint64_t));
	else if (draft->step->size == sizeof(uint32_t))
		__builtin_memcpy(out, bytes, sizeof(uint32_t));
	else
		memcpy(out, bytes, draft->step->size);
	end_field(draft, draft->step->size);
}

static void write_text(struct ust_context *context, const char *text, size_t size)
{
	struct draft *draft = context->own;
	if (draft->step == draft->last_step)
		return;
	uint8_t *out = elements_of(draft);
	size_t room = room_in(draft), length = 0;
	for (; length < size && length < room && text[length]; length++)
		out[length] = text[length];
	if (length < size && length == room && text[length])
		__builtin_memcpy(out + length - (sizeof(ELLIPSIS) - 1), ELLIPSIS, sizeof(ELLIPSIS) - 1);
	end_sequence(draft, length);
}

static const struct ust_operations operations = { sizeof(operations), NULL,       reserve,   commit,
						  write_bytes,        write_text, write_text };
static const struct ust_session session = { sizeof(session), NULL, true };
static const struct ust_buffer buffer;
static const struct ust_channel channel = { sizeof(channel), NULL, 0, &buffer, true, &session };
static const struct ust_buffer buffer = { sizeof(buffer), &channel, NULL, &operations };

static struct tracepoint_field describe_number(const struct ust_type *type, enum tracepoint_shape shape)
{
	if (type->kind == UST_ENUM)
		type = type->enumeration.container;
	if (type->kind == UST_INTEGER)
		return (struct tracepoint_field){ shape, type->integer.bits / 8, type->integer.base,
						  type->integer.is_signed, type->integer.is_reversed };
	if (type->kind == UST_FLOAT)
		return (struct tracepoint_field){
			shape, (type->floating.exponent_bits + type->floating.mantissa_bits) / 8,
			.is_reversed = type->floating.is_reversed
		};
	return (struct tracepoint_field){ .shape = TRACEPOINT_UNKNOWN };
}

static struct tracepoint_field describe(const struct ust_type *type)
{
	if (type->kind == UST_STRING || (type->kind == UST_ARRAY && type->array.encoding) ||
	    (type->kind == UST_SEQUENCE && type->sequence.encoding))
		return (struct tracepoint_field){ .shape = TRACEPOINT_TEXT };
	if (type->kind == UST_ARRAY || type->kind == UST_SEQUENCE)
		return describe_number(type->kind == UST_ARRAY ? type->array.element : type->sequence.element,
				       TRACEPOINT_NUMBERS);
	return describe_number(type, TRACEPOINT_NUMBER);
}

static size_t add_name(struct tracepoint_query *query, size_t position, const char *name)
{
	size_t size = text_length(name) + 1;
	if (position + size >= sizeof(query->names))
		return sizeof(query->names);
	memcpy(query->names + position, name, size);
	return position + size;
}

static void fill_query(struct tracepoint_query *query, const struct ust_description *description)
{
	size_t position = add_name(query, add_name(query, 0, description->provider->name), description->name);
	for (size_t i = 0; i < description->class->field_count; i++) {
		const struct ust_field *field = description->class->fields[i];
		if (field->is_unwritten || query->field_count++ >= PROBE_MAX_FIELDS)
			continue;
		query->fields[query->field_count - 1] = describe(field->type);
		position = add_name(query, position, field->name);
	}
}

// A provider that is loaded again gets its old entries back.
static struct tracepoint *find_tracepoint(const struct tracepoint_query *answer, long registration)
{
	struct tracepoint *tracepoint = tracepoints;
	while (tracepoint && (tracepoint->registration || tracepoint->id != answer->event))
		tracepoint = tracepoint->next;
	size_t steps_size = answer->step_count * sizeof(*answer->steps);
	if (!tracepoint && (tracepoint = memory_allocate(sizeof(*tracepoint) + steps_size))) {
		*tracepoint = (struct tracepoint){
			.event = { sizeof(struct ust_event), .recorder = &tracepoint->recorder,
				   .is_enabled = true },
			.recorder = { sizeof(struct ust_recorder), &tracepoint->event, NULL, &buffer },
			.next = tracepoints,
			.id = answer->event,
			.step_count = answer->step_count,
		};
		memcpy(tracepoint->steps, answer->steps, steps_size);
		__atomic_store_n(&tracepoints, tracepoint, __ATOMIC_RELEASE);
	}
	if (tracepoint)
		tracepoint->registration = registration;
	return tracepoint;
}

// `description` is NULL for a provider that cannot be read. Gives NULL if the tracepoint is not wanted.
static struct tracepoint *ask_recorder(uint32_t major, const struct ust_description *description,
				       long registration, ust_probe_function **add_probe)
{
	BLOCK_SIGNALS_IN_SCOPE();
	LOCK_IN_SCOPE();
	scoped_request request = request_begin(REQUEST_TRACEPOINT, 0);
	if (!request)
		return NULL;
	struct tracepoint_query *query = memset(request->text, 0, sizeof(*query));
	_Static_assert(sizeof(*query) <= sizeof(request->text), "a query fits");
	query->major = major;
	if (description)
		fill_query(query, description);
	if (!request_send(request) || !request->result)
		return NULL;
	struct tracepoint *tracepoint = find_tracepoint(query, registration);
	if (!tracepoint) {
		recorder_count_loss(LOSS_EVENT);
		return NULL;
	}
	tracepoint->description = description;
	tracepoint->remove_probe = (ust_probe_function *)query->remove_probe;
	*add_probe = (ust_probe_function *)query->add_probe;
	return tracepoint;
}

static void call_lttng(ust_probe_function *function, struct tracepoint *tracepoint)
{
	const struct ust_description *description = tracepoint->description;
	function(description->provider->name, description->name, description->class->probe,
		 &tracepoint->event, description->class->signature);
}

long wrap_provider_added(long a, long b, long c, long d, long e, original_function original)
{
	const struct ust_provider *provider = (const void *)a;
	ust_probe_function *add_probe = NULL;
	if (provider->major != TRACEPOINT_PROVIDER_MAJOR) {
		ask_recorder(provider->major, NULL, 0, &add_probe);
		return original(a, b, c, d, e);
	}
	long registration = original(a, b, c, d, e);
	for (unsigned i = 0; registration && i < provider->event_count; i++) {
		struct tracepoint *tracepoint =
			ask_recorder(provider->major, provider->events[i], registration, &add_probe);
		if (tracepoint)
			call_lttng(add_probe, tracepoint);
	}
	return registration;
}

long wrap_provider_removed(long a, long b, long c, long d, long e, original_function original)
{
	for (struct tracepoint *tracepoint = __atomic_load_n(&tracepoints, __ATOMIC_ACQUIRE); a && tracepoint;
	     tracepoint = tracepoint->next) {
		if (tracepoint->registration != a)
			continue;
		call_lttng(tracepoint->remove_probe, tracepoint);
		tracepoint->registration = 0;
	}
	return original(a, b, c, d, e);
}
