#include "libmcount/recorder.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include "libmcount/memory.h"

#define LIVENESS_CHECK_NS 20000000
#define PLAN_WINDOW (256 << 10)

struct recorder_link recorder;

static struct mapping {
	struct mapping *next;
	void *address;
	uint64_t offset, size;
} * mappings;

static uint64_t early_calls;
// Where the exported mcount() counts.
uint64_t *unpatched_calls = &early_calls;

bool recorder_connect(int segment_id)
{
	long address = system_call(SYS_shmat, segment_id, NULL, 0);
	if (system_call_failed(address))
		return false;
	struct session *session = (struct session *)address;
	if (session->magic != SESSION_MAGIC) {
		system_call(SYS_shmdt, session);
		return false;
	}

	// Address space may be limited, so only the parts in use stay mapped.
	size_t header_size = page_round_up(sizeof(*session));
	system_call(SYS_munmap, address + header_size, session->settings.size - header_size);
	system_call(SYS_madvise, session, header_size, MADV_DONTDUMP);

	if (!recorder.is_stopped)
		__atomic_fetch_add(&session->losses[LOSS_EARLY], early_calls, __ATOMIC_RELAXED);
	unpatched_calls = &session->losses[LOSS_UNPATCHED];
	bool is_coarse = session->settings.clock_source == CLOCK_SOURCE_COARSE;
	recorder = (struct recorder_link){ .session = session,
					   .coarse_time = is_coarse ? &session->coarse_time : NULL };
	return true;
}

void recorder_disconnect(void)
{
	for (struct mapping *mapping; (mapping = mappings);) {
		system_call(SYS_munmap, mapping->address, mapping->size);
		mappings = mapping->next;
		memory_free(mapping, sizeof(*mapping));
	}
	unpatched_calls = &early_calls;
	system_call(SYS_munmap, recorder.session, sizeof(struct session));
	recorder = (struct recorder_link){ .is_stopped = true };
}

// mremap() from a size of 0 makes a second mapping of shared pages. Unlike shmat(), it still works
// after the process has given up its privileges or changed its namespaces.
void *recorder_map(uint64_t offset, uint64_t size)
{
	// After mlockall() the copy would be locked too, and all of it filled in.
	system_call(SYS_munlock, recorder.session, PAGE_BYTES);
	long copy = system_call(SYS_mremap, recorder.session, 0, offset + size, MREMAP_MAYMOVE);
	if (system_call_failed(copy))
		return NULL;
	system_call(SYS_munmap, copy, offset);
	struct mapping *mapping = memory_allocate(sizeof(*mapping));
	if (mapping) {
		*mapping = (struct mapping){ mappings, (char *)copy + offset, offset, size };
		mappings = mapping;
	}

	return (char *)copy + offset;
}

// A program's plans lie together, so one mapping serves many.
const void *recorder_map_plan(uint64_t offset, uint64_t size)
{
	for (const struct mapping *mapping = mappings; mapping; mapping = mapping->next)
		if (offset >= mapping->offset && offset + size <= mapping->offset + mapping->size)
			return (char *)mapping->address + (offset - mapping->offset);
	uint64_t rest = recorder.session->settings.size - offset,
		 ample = rest < PLAN_WINDOW ? rest : PLAN_WINDOW;
	return recorder_map(offset, size > ample ? size : ample);
}

void recorder_wake(void)
{
	struct session *session = recorder.session;
	__atomic_fetch_add(&session->doorbell, 1, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&session->recorder_sleeps, __ATOMIC_SEQ_CST))
		system_call(SYS_futex, &session->doorbell, FUTEX_WAKE, 1);
}

bool recorder_wait(uint32_t *word, uint32_t value)
{
	if (!(__atomic_load_n(recorder.session->recorder_lock, __ATOMIC_RELAXED) & FUTEX_TID_MASK))
		recorder.is_stopped = true;
	else
		system_call(SYS_futex, word, FUTEX_WAIT, value,
			    &(struct timespec){ .tv_nsec = LIVENESS_CHECK_NS });
	return !recorder.is_stopped;
}

uint32_t recorder_visible_pid(void)
{
	struct stat status = { 0 };
	system_call(SYS_newfstatat, 0, "/proc/self/ns/pid", &status, 0);
	return status.st_ino == recorder.session->settings.pid_namespace ? system_call(SYS_getpid) : 0;
}

void recorder_count_loss(enum loss loss)
{
	if (!recorder.session)
		early_calls++;
	else if (!recorder.is_stopped)
		__atomic_fetch_add(&recorder.session->losses[loss], 1, __ATOMIC_RELAXED);
}

static uint32_t *state_of(const struct request *request)
{
	return &recorder.session->request_states[request - recorder.session->requests];
}

struct request *request_begin(enum request_kind kind, uint64_t argument)
{
	uint32_t pid = recorder_visible_pid();
	for (unsigned attempt = 1; recorder_is_active(); attempt++) {
		struct request *request = &recorder.session->requests[(attempt - 1) % MAX_REQUESTS];
		uint32_t state = SLOT_FREE;
		if (__atomic_compare_exchange_n(state_of(request), &state, SLOT_CLAIMED, false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
			request->kind = kind;
			request->pid = pid;
			request->session = recorder.session_id;
			request->argument = argument;
			request->size = 0;
			return request;
		}
		if (attempt % MAX_REQUESTS == 0)
			recorder_wait(state_of(request), state);
	}
	return NULL;
}

size_t request_add_text(struct request *request, size_t position, const char *text)
{
	size_t length = text_length(text), room = sizeof(request->text) / 2 - 1;
	length = length < room ? length : room;
	memcpy(request->text + position, text, length);
	request->text[position + length] = '\0';
	return position + length + 1;
}

bool request_send(struct request *request)
{
	uint32_t *state = state_of(request);
	__atomic_store_n(state, SLOT_READY, __ATOMIC_RELEASE);
	recorder_wake();
	while (__atomic_load_n(state, __ATOMIC_ACQUIRE) == SLOT_READY)
		if (!recorder_wait(state, SLOT_READY))
			return false;
	return true;
}

void request_end(struct request *const *request)
{
	if (*request) {
		(*request)->pid = 0;
		__atomic_store_n(state_of(*request), SLOT_FREE, __ATOMIC_RELEASE);
	}
}
