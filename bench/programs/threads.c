// Each thread builds and searches a tree. Arguments: the number of threads, and of keys for each.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define CALLED __attribute__((noinline))
#define NODE_COUNT 4096

struct node {
	struct node *children[2];
	unsigned key;
};

static long key_count = 500000;

CALLED static int compare(unsigned left, unsigned right)
{
	return (left > right) - (left < right);
}

CALLED static struct node **find(struct node **link, unsigned key)
{
	for (int order; *link && (order = compare(key, (*link)->key));)
		link = &(*link)->children[order > 0];
	return link;
}

static void *work(void *nodes)
{
	struct node *root = NULL, *next = nodes;
	for (long i = 0; i < key_count; i++) {
		unsigned key = (unsigned)(i * 2654435761U >> 7) % NODE_COUNT;
		struct node **link = find(&root, key);
		if (!*link)
			(*link = next++)->key = key;
	}
	return next;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 2, found = 0;
	key_count = argc > 2 ? strtol(argv[2], NULL, 10) : key_count;
	pthread_t *threads = calloc(count, sizeof(*threads));
	struct node *nodes = calloc(count * NODE_COUNT, sizeof(*nodes));
	for (long i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, work, nodes + i * NODE_COUNT);
	for (long i = 0; i < count; i++) {
		void *end;
		pthread_join(threads[i], &end);
		found += (struct node *)end - (nodes + i * NODE_COUNT);
	}
	printf("%ld\n", found);
	return 0;
}
