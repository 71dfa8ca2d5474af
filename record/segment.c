#include "record/segment.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>

// Address space only: pages are allocated as they are written.
#define LARGEST_SEGMENT (64ULL << 30)
#define SMALLEST_SEGMENT (8ULL << 20)

_Static_assert(sizeof(pthread_mutex_t) <= sizeof((struct session){ 0 }.recorder_lock), "the lock fits");

static size_t whole_pages(size_t size)
{
	size_t page = getpagesize();
	return (size + page - 1) / page * page;
}

// Each traced program maps all of it for a moment, within the limit that it inherits from us.
static uint64_t first_size(void)
{
	struct rlimit limit;
	uint64_t size = LARGEST_SEGMENT;
	while (!getrlimit(RLIMIT_AS, &limit) && size > SMALLEST_SEGMENT && size > limit.rlim_cur / 4)
		size /= 2;
	return size;
}

static void hold_lock(struct session *session)
{
	pthread_mutex_t *lock = (pthread_mutex_t *)session->recorder_lock;
	pthread_mutexattr_t attributes;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
	pthread_mutex_lock(lock);
}

struct error *segment_create(const struct session_settings *settings, struct segment **ret)
{
	for (uint64_t size = first_size(); size >= SMALLEST_SEGMENT; size /= 2) {
		int id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
		if (id < 0)
			continue;
		struct session *session = shmat(id, NULL, 0);
		// Linux still lets processes attach to it, and frees it when the last one has gone.
		shmctl(id, IPC_RMID, NULL);
		if (session == (void *)-1)
			continue;
		madvise(session, size, MADV_DONTDUMP);

		struct segment *segment = *ret = g_new(struct segment, 1);
		*segment = (struct segment){ .session = session, .settings = *settings };
		segment->settings.size = size;
		segment->settings.id = id;
		session->magic = SESSION_MAGIC;
		session->settings = segment->settings;
		session->allocated = whole_pages(sizeof(*session));
		hold_lock(session);
		return NULL;
	}
	return error_from_errno("cannot create shared memory; see the kernel.shm* settings and ulimit -v");
}

void segment_destroy(struct segment *segment)
{
	if (!segment)
		return;
	segment_finish(segment);
	pthread_mutex_unlock((pthread_mutex_t *)segment->session->recorder_lock);
	shmdt(segment->session);
	g_free(segment);
}

void *segment_at(const struct segment *segment, uint64_t offset, uint64_t size)
{
	uint64_t total = segment->settings.size;
	bool is_inside = offset >= sizeof(struct session) && offset <= total && size <= total - offset;
	return is_inside && offset % getpagesize() == 0 ? (char *)segment->session + offset : NULL;
}

size_t segment_ring_size(const struct segment *segment, uint32_t slot)
{
	return whole_pages(sizeof(struct ring) + ring_words_of(&segment->settings, slot) * sizeof(uint64_t));
}

bool segment_has_other_users(const struct segment *segment)
{
	struct shmid_ds status;
	return !shmctl(segment->settings.id, IPC_STAT, &status) && status.shm_nattch > 1;
}

uint32_t segment_doorbell(const struct segment *segment)
{
	return __atomic_load_n(&segment->session->doorbell, __ATOMIC_SEQ_CST);
}

void segment_sleep(struct segment *segment, uint32_t doorbell, uint64_t nanoseconds)
{
	struct session *session = segment->session;
	struct timespec timeout = { nanoseconds / 1000000000, nanoseconds % 1000000000 };
	__atomic_store_n(&session->recorder_sleeps, true, __ATOMIC_SEQ_CST);
	syscall(SYS_futex, &session->doorbell, FUTEX_WAIT, doorbell, &timeout);
	__atomic_store_n(&session->recorder_sleeps, false, __ATOMIC_RELAXED);
}

void wake_waiters(uint32_t *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

void segment_ring_doorbell(struct segment *segment)
{
	__atomic_fetch_add(&segment->session->doorbell, 1, __ATOMIC_SEQ_CST);
	wake_waiters(&segment->session->doorbell);
}

void segment_call_attention(struct segment *segment)
{
	struct session *session = segment->session;
	__atomic_fetch_add(&session->generation, 1, __ATOMIC_SEQ_CST);
	for (uint32_t i = 0; i < MIN(session->ring_count, MAX_RINGS); i++) {
		struct ring *ring = segment_at(segment, session->rings[i].offset, sizeof(*ring));
		if (ring && __atomic_load_n(&session->rings[i].state, __ATOMIC_SEQ_CST) == SLOT_READY)
			__atomic_store_n(&ring->limit, RING_ATTENTION, __ATOMIC_SEQ_CST);
	}
}

void segment_finish(struct segment *segment)
{
	if (segment->has_finished)
		return;
	segment->has_finished = true;
	__atomic_store_n(&segment->session->is_finished, true, __ATOMIC_SEQ_CST);
	segment_call_attention(segment);
}

struct error *segment_give_to(struct segment *segment, uint32_t user)
{
	struct shmid_ds status;
	bool is_known = !shmctl(segment->settings.id, IPC_STAT, &status);
	status.shm_perm.uid = user;
	return is_known && !shmctl(segment->settings.id, IPC_SET, &status)
		       ? NULL
		       : error_from_errno("cannot share memory with user %u", user);
}
