#include "libmcount/memory.h"

#include <linux/futex.h>
#include <sys/mman.h>

#define SMALLEST_CLASS 5
#define ARENA_BYTES (256UL << 10)

enum lock_state {
	LOCK_FREE,
	LOCK_TAKEN,
	LOCK_CONTENDED,
};

// The kernel clears this page in a forked child, however the fork was made.
static struct {
	uint32_t lock;
	bool has_seen_fork;
} * wiped;

static char *arena, *arena_end;
static void *free_blocks[64];
static uintptr_t *next_cell;

void *memory_map(uintptr_t address, size_t size, int flags)
{
	long result = system_call(SYS_mmap, address, size, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
	return system_call_failed(result) ? NULL : (void *)result;
}

void *memory_map_wiped_page(void)
{
	void *page = memory_map(0, PAGE_BYTES, 0);
	return page && !system_call(SYS_madvise, page, PAGE_BYTES, MADV_WIPEONFORK) ? page : NULL;
}

bool memory_start(void)
{
	if (wiped)
		return true;
	cpu_start();
	wiped = memory_map_wiped_page();
	if (!wiped)
		return false;
	wiped->has_seen_fork = true;
	next_cell = (uintptr_t *)(wiped + 1);
	return true;
}

bool memory_take_fork_notice(void)
{
	bool is_news = !wiped->has_seen_fork;
	wiped->has_seen_fork = true;
	return is_news;
}

void *memory_allocate_fork_cell(void)
{
	if ((uintptr_t)next_cell % PAGE_BYTES == 0)
		next_cell = memory_map_wiped_page();
	return next_cell ? next_cell++ : NULL;
}

bool lock_is_free(void)
{
	return !wiped || wiped->lock == LOCK_FREE;
}

void lock_take(void)
{
	uint32_t expected = LOCK_FREE;
	if (__atomic_compare_exchange_n(&wiped->lock, &expected, LOCK_TAKEN, false, __ATOMIC_ACQUIRE,
					__ATOMIC_RELAXED))
		return;
	while (__atomic_exchange_n(&wiped->lock, LOCK_CONTENDED, __ATOMIC_ACQUIRE) != LOCK_FREE)
		system_call(SYS_futex, &wiped->lock, FUTEX_WAIT_PRIVATE, LOCK_CONTENDED, NULL);
}

void lock_drop(const int *unused)
{
	(void)unused;
	if (__atomic_exchange_n(&wiped->lock, LOCK_FREE, __ATOMIC_RELEASE) == LOCK_CONTENDED)
		system_call(SYS_futex, &wiped->lock, FUTEX_WAKE_PRIVATE, 1);
}

static unsigned size_class(size_t size)
{
	return size <= 1U << SMALLEST_CLASS ? SMALLEST_CLASS : 64 - __builtin_clzl(size - 1);
}

void *memory_allocate(size_t size)
{
	unsigned class = size_class(size);
	void **block = free_blocks[class];
	if (block) {
		free_blocks[class] = *block;
		return block;
	}

	size = 1UL << class;
	if (size > ARENA_BYTES / 2)
		return memory_map(0, size, 0);
	if (arena_end - arena < (long)size) {
		char *fresh = memory_map(0, ARENA_BYTES, 0);
		if (!fresh)
			return NULL;
		arena = fresh;
		arena_end = fresh + ARENA_BYTES;
	}
	arena += size;
	return arena - size;
}

void memory_free(void *block, size_t size)
{
	unsigned class = size_class(size);
	*(void **)block = free_blocks[class];
	free_blocks[class] = block;
}

// The compiler calls these three too. Their own loops must not turn into such calls.
#define KEEP_LOOP() __asm__ volatile("" ::: "memory")

typedef uint64_t __attribute__((may_alias, aligned(1))) loose_word;

void *memcpy(void *to, const void *from, size_t size)
{
	size_t done = 0;
	for (; done + sizeof(loose_word) <= size; done += sizeof(loose_word)) {
		*(loose_word *)((char *)to + done) = *(const loose_word *)((const char *)from + done);
		KEEP_LOOP();
	}
	for (; done < size; done++) {
		((char *)to)[done] = ((const char *)from)[done];
		KEEP_LOOP();
	}
	return to;
}

void *memmove(void *to, const void *from, size_t size)
{
	if (to <= from)
		return memcpy(to, from, size);
	while (size >= sizeof(loose_word)) {
		size -= sizeof(loose_word);
		*(loose_word *)((char *)to + size) = *(const loose_word *)((const char *)from + size);
		KEEP_LOOP();
	}
	while (size--) {
		((char *)to)[size] = ((const char *)from)[size];
		KEEP_LOOP();
	}
	return to;
}

void *memset(void *to, int value, size_t size)
{
	for (size_t done = 0; done < size; done++) {
		((char *)to)[done] = (char)value;
		KEEP_LOOP();
	}
	return to;
}

size_t text_length(const char *text)
{
	size_t length = 0;
	while (text[length])
		length++;
	return length;
}

const char *text_after(const char *text, const char *prefix)
{
	while (*prefix)
		if (*text++ != *prefix++)
			return NULL;
	return text;
}
