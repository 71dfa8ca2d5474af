#include "libmcount/samples.h"

#include "libmcount/clock.h"
#include "libmcount/event.h"
#include "libmcount/fiber.h"
#include "libmcount/memory.h"
#include "libmcount/modules.h"

// No stack address has these bits, so they are free for the depth.
#define CALL_DEPTH_SHIFT 48

static struct variable {
	const void *address;
	uint32_t size;
	uint64_t value; // the last that any thread reported
} variables[MAX_WATCHED_VARIABLES];
static uint32_t variable_count;

// In one load where the size allows, so that a value is never half old and half new.
static uint64_t value_of(const struct variable *variable)
{
	uint64_t value = 0;
	if (variable->size == sizeof(uint64_t))
		value = *(const volatile uint64_t *)variable->address;
	else if (variable->size == sizeof(uint32_t))
		value = *(const volatile uint32_t *)variable->address;
	else if (variable->size == sizeof(uint16_t))
		value = *(const volatile uint16_t *)variable->address;
	else
		memcpy(&value, variable->address, variable->size);
	return value;
}

void samples_watch_variables(const struct plan *plan, uintptr_t base)
{
	if (!(recorder.session->settings.watches & WATCH_VARIABLES))
		return;
	const struct site *sites = plan_items(plan, plan->sites);
	uint32_t count = 0;
	for (const struct site *site = sites; site < sites + plan->sites.count; site++) {
		if (!(site->flags & SITE_WATCHED) || count == MAX_WATCHED_VARIABLES)
			continue;
		struct variable *variable = &variables[count++];
		variable->address = (const void *)(base + site->offset);
		variable->size = site->rule.function_size;
		variable->value = value_of(variable);
	}
	if (count)
		__atomic_store_n(&variable_count, count, __ATOMIC_RELEASE);
}

// Not inlined, so that only a change needs this much of the program's stack.
__attribute__((noinline)) static void write_event(uint32_t id, const void *fields, uint32_t size)
{
	struct event_buffer event;
	event.id = id;
	memcpy(event.fields, fields, size);
	event_write(&event, size);
}

static void watch_cpu(void)
{
	int32_t cpu = 0;
	// In struct rseq, cpu_id comes just before rseq_cs.
	if (local.is_unguarded)
		cpu = ((const volatile int32_t *)local.sequence)[-1];
	else
		system_call(SYS_getcpu, &cpu, NULL, NULL);
	struct thread *thread = local.thread;
	if (thread->reported_cpu == cpu + 1)
		return;
	thread->reported_cpu = cpu + 1;
	write_event(EVENT_WATCH_CPU, &cpu, sizeof(cpu));
}

static void watch(void)
{
	uint8_t watches = recorder.session->settings.watches;
	if (watches & WATCH_CPU)
		watch_cpu();
	uint32_t count = watches & WATCH_VARIABLES ? __atomic_load_n(&variable_count, __ATOMIC_ACQUIRE) : 0;
	for (struct variable *variable = variables; variable < variables + count; variable++) {
		uint64_t last = __atomic_load_n(&variable->value, __ATOMIC_ACQUIRE);
		uint64_t fields[] = { (uintptr_t)variable->address, value_of(variable) };
		if (fields[1] != last &&
		    __atomic_compare_exchange_n(&variable->value, &last, fields[1], false, __ATOMIC_RELEASE,
						__ATOMIC_RELAXED))
			write_event(EVENT_WATCH_VARIABLE, fields, sizeof(uint64_t) + variable->size);
	}
}

static void write_reading(const struct ring_reading *reading)
{
	GUARD_COMMITS_IN_SCOPE();
	uint64_t words[2 + sizeof(*reading) / sizeof(uint64_t)] = { [1] = sizeof(*reading) };
	memcpy(&words[2], reading, sizeof(*reading));
	for (struct cursor cursor; cursor_acquire(&cursor) && !local.thread->is_paused;) {
		words[0] = clock_stamp() | RING_READING;
		if (cursor_commit(&cursor, words, sizeof(words) / sizeof(*words), 0, NULL))
			return;
	}
}

static void take_readings(uint32_t flags, uint64_t call, bool is_exit)
{
	for (enum reading_kind kind = 0; kind < READING_KIND_COUNT; kind++) {
		if (!(flags & RULE_FIRST_READ << kind))
			continue;
		struct ring_reading reading = { .call = call, .kind = kind, .is_exit = is_exit };
		if (reading_take(kind, reading.values))
			write_reading(&reading);
		else
			recorder_count_loss(LOSS_READING);
	}
}

static void sample(const struct frame *top, bool is_exit)
{
	uint32_t flags = site_of(top->function)->rule.flags;
	uint64_t depth = top - local.thread->fiber->frames;
	if (local.thread->is_paused)
		return;
	if (flags & RULES_THAT_READ)
		take_readings(flags, top->slot ^ depth << CALL_DEPTH_SHIFT, is_exit);
	if (flags & RULE_WATCH)
		watch();
}

void samples_enter(void)
{
	struct cursor cursor;
	if (cursor_acquire(&cursor))
		sample(cursor.top, false);
}

void samples_leave(const struct cursor *cursor)
{
	cursor->top->flags &= ~FRAME_SAMPLED;
	sample(cursor->top, true);
}
