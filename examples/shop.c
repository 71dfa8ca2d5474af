// Serves orders for a shop. It is slow, sometimes very slow, and can crash: doc/tutorial.md finds out why.
// usage: shop COUNT [ITEM]. Build with -DINDEXED for the quicker version.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ITEM_COUNT 200
#define JOURNAL_SIZE 700

struct item {
	char name[16];
	int price;
};

static struct item items[ITEM_COUNT];
static int journal_used;

static void load_items(void)
{
	for (int i = 0; i < ITEM_COUNT; i++) {
		snprintf(items[i].name, sizeof(items[i].name), "item%03d", i);
		items[i].price = 10 + i;
	}
}

static int compare_name(const void *name, const void *item)
{
	return strcmp(name, ((const struct item *)item)->name);
}

static struct item *find_item(const char *name)
{
#ifdef INDEXED
	return bsearch(name, items, ITEM_COUNT, sizeof(*items), compare_name);
#else
	for (int i = 0; i < ITEM_COUNT; i++) {
		if (compare_name(name, &items[i]) == 0)
			return &items[i];
	}
	return NULL;
#endif
}

static int price_of(const struct item *item)
{
	return item->price; // NOLINT(clang-analyzer-core.NullDereference): the tutorial's crash
}

static void flush_journal(void)
{
	usleep(300000);
	journal_used = 0;
}

static void log_sale(void)
{
	if (++journal_used == JOURNAL_SIZE)
		flush_journal();
}

static int handle_order(int id, const char *name)
{
	int price = price_of(find_item(name));
	log_sale();
	return id % 10 ? price : price / 2;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1, takings = 0;
	load_items();
	for (int id = 1; id <= count; id++)
		takings += handle_order(id, argc > 2 ? argv[2] : items[id % ITEM_COUNT].name);
	printf("took %ld\n", takings);
	return 0;
}
