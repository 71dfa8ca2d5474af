// Records LTTng-UST tracepoints with no daemon. Only a provider's own probe can work out its fields, so it
// is connected to the tracepoint as LTTng would do it, with a channel that writes to the thread's ring.
#include <dlfcn.h>
#include <link.h>

#include "abi/lttng.h"
#include "abi/tracepoint.h"
#include "libmcount/event.h"
#include "libmcount/memory.h"
#include "libmcount/tracepoints.h"
#include "libmcount/wrappers.h"

// A tracepoint can be hit within another's fields, or in a signal handler.
#define MAX_NESTING 4
#define ELLIPSIS "..."

// Never freed, since another thread may still be in its probe.
struct tracepoint {
	struct ust_event event;
	struct ust_recorder recorder;
	struct tracepoint *next;
	const struct ust_description *description; // NULL while it is not connected
	ust_probe_function *remove_probe;
	uint32_t id; // 0 if an earlier recording could not disconnect it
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

// Ids start anew with each recording.
static bool is_like(const struct tracepoint *tracepoint, const struct tracepoint_query *answer)
{
	if (tracepoint->id != answer->event || tracepoint->step_count != answer->step_count)
		return false;
	for (uint32_t i = 0; i < answer->step_count; i++) {
		const struct probe_field *old = &tracepoint->steps[i], *new = &answer->steps[i];
		if (old->use != new->use || old->size != new->size || old->end != new->end)
			return false;
	}
	return true;
}

// A provider that is loaded again, or attached to again, gets its old entries back.
static struct tracepoint *find_tracepoint(const struct tracepoint_query *answer)
{
	struct tracepoint *tracepoint = tracepoints;
	while (tracepoint && (tracepoint->description || !is_like(tracepoint, answer)))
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
	return tracepoint;
}

static struct tracepoint *find_connected(const struct ust_description *description)
{
	struct tracepoint *tracepoint = __atomic_load_n(&tracepoints, __ATOMIC_ACQUIRE);
	while (tracepoint && tracepoint->description != description)
		tracepoint = tracepoint->next;
	return tracepoint;
}

// `description` is NULL for a provider that cannot be read. Gives NULL if the tracepoint is not wanted, and
// sets `*add_probe` if it has yet to be connected.
static struct tracepoint *ask_recorder(uint32_t major, const struct ust_description *description,
				       ust_probe_function **add_probe)
{
	BLOCK_SIGNALS_IN_SCOPE();
	LOCK_IN_SCOPE();
	scoped_request request = recorder_is_active() ? request_begin(REQUEST_TRACEPOINT, 0) : NULL;
	if (!request)
		return NULL;
	struct tracepoint_query *query = memset(request->text, 0, sizeof(*query));
	_Static_assert(sizeof(*query) <= sizeof(request->text), "a query fits");
	query->major = major;
	if (description)
		fill_query(query, description);
	if (!request_send(request) || !request->result)
		return NULL;
	struct tracepoint *tracepoint = find_connected(description);
	if (tracepoint)
		return tracepoint;
	if (!(tracepoint = find_tracepoint(query))) {
		recorder_count_loss(LOSS_EVENT);
		return NULL;
	}
	tracepoint->description = description;
	tracepoint->remove_probe = (ust_probe_function *)query->remove_probe;
	*add_probe = (ust_probe_function *)query->add_probe;
	return tracepoint;
}

static void call_lttng(ust_probe_function *function, const struct ust_description *description,
		       struct tracepoint *tracepoint)
{
	function(description->provider->name, description->name, description->class->probe,
		 &tracepoint->event, description->class->signature);
}

static void disconnect(struct tracepoint *tracepoint)
{
	const struct ust_description *description =
		__atomic_exchange_n(&tracepoint->description, NULL, __ATOMIC_ACQ_REL);
	if (description)
		call_lttng(tracepoint->remove_probe, description, tracepoint);
}

static void update_provider(const struct ust_provider *provider)
{
	for (unsigned i = 0; i < provider->event_count; i++) {
		const struct ust_description *description = provider->events[i];
		ust_probe_function *add_probe = NULL;
		struct tracepoint *tracepoint = ask_recorder(provider->major, description, &add_probe);
		if (add_probe)
			call_lttng(add_probe, description, tracepoint);
		else if (!tracepoint && (tracepoint = find_connected(description)))
			disconnect(tracepoint);
	}
}

long wrap_provider_added(long a, long b, long c, long d, long e, original_function original)
{
	const struct ust_provider *provider = (const void *)a;
	bool is_known = provider->major == TRACEPOINT_PROVIDER_MAJOR;
	if (!is_known)
		ask_recorder(provider->major, NULL, &(ust_probe_function *){ NULL });
	long registration = original(a, b, c, d, e);
	if (is_known && registration)
		update_provider(provider);
	return registration;
}

long wrap_provider_removed(long a, long b, long c, long d, long e, original_function original)
{
	const struct ust_registration *registration = (const void *)a;
	for (unsigned i = 0; registration && i < registration->provider->event_count; i++) {
		struct tracepoint *tracepoint = find_connected(registration->provider->events[i]);
		if (tracepoint)
			disconnect(tracepoint);
	}
	return original(a, b, c, d, e);
}

void uftrace_update_provider(const struct provider_update *update)
{
	if (!update->provider) {
		for (struct tracepoint *tracepoint = __atomic_load_n(&tracepoints, __ATOMIC_ACQUIRE);
		     tracepoint; tracepoint = tracepoint->next)
			disconnect(tracepoint);
		return;
	}
	// A reference of our own keeps the file loaded meanwhile. glibc's handle is its link map.
	struct link_map *(*open_file)(const char *, int) = (void *)update->dlopen;
	int (*close_file)(struct link_map *) = (void *)update->dlclose;
	struct link_map *file = open_file(update->path[0] ? update->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
	if (file && file->l_addr == update->bias)
		update_provider((const struct ust_provider *)update->provider);
	else
		recorder_count_loss(LOSS_PROVIDER);
	if (file)
		close_file(file);
}

// Their providers may be unloaded unnoticed from now on.
void tracepoints_leave(void)
{
	for (struct tracepoint *tracepoint = tracepoints; tracepoint; tracepoint = tracepoint->next) {
		if (!tracepoint->description)
			continue;
		tracepoint->event.is_enabled = false;
		tracepoint->description = NULL;
		tracepoint->id = 0;
	}
}
