// The program replaces malloc with an instrumented allocator that holds a lock while it calls.
// expect-calls: build_node=20000
// flags: -fno-builtin
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "traced.h"

static _Alignas(16) char arena[256 << 20];
static size_t used;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

TRACED static void *carve(size_t size)
{
	size_t needed = 16 + (size + 15) / 16 * 16;
	if (size > sizeof arena || needed > sizeof arena - used)
		return NULL;
	char *block = arena + used + 16;
	used += needed;
	memcpy(block - 16, &size, sizeof size);
	return block;
}

void *malloc(size_t size)
{
	pthread_mutex_lock(&lock);
	void *block = carve(size);
	pthread_mutex_unlock(&lock);
	return block;
}

void free(void *block)
{
	(void)block; // Memory is never reused, which also keeps calloc's zeroed.
}

void *calloc(size_t count, size_t size)
{
	return __builtin_mul_overflow(count, size, &size) ? NULL : malloc(size);
}

void *realloc(void *old, size_t size)
{
	size_t old_size = 0;
	void *block = malloc(size);
	if (old && block) {
		memcpy(&old_size, (char *)old - 16, sizeof old_size);
		memcpy(block, old, old_size < size ? old_size : size);
	}
	return block;
}

TRACED static void *build_node(void *next)
{
	void *volatile tail = next;
	void **node = malloc(sizeof *node);
	*node = tail;
	return node;
}

int main(void)
{
	void **list = NULL;
	int length = 0;
	for (int i = 0; i < 20000; i++)
		list = build_node(list);
	for (; list; list = *list)
		length++;
	printf("length %d\n", length);
	return 0;
}
