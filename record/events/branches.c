#include "record/events/branches.h"

#include <string.h>

#include "include/uftrace/site.h"
#include "utils/log.h"

struct branch_group {
	const struct event_site *site;
	uint16_t ordinal;
	bool counts_arrivals; // in place of failures
};

struct branch_block {
	uint32_t id;
	const GArray *sites;
	uint32_t *counters; // by site
	GArray *groups;     // the branch that has the counters 2i and 2i + 1
	GHashTable *copies; // ring -> offset
};

struct branches {
	struct segment *segment;
	GPtrArray *blocks;
};

static void block_destroy(gpointer pointer)
{
	struct branch_block *block = pointer;
	g_free(block->counters);
	g_array_unref(block->groups);
	g_hash_table_unref(block->copies);
	g_free(block);
}

struct branches *branches_create(struct segment *segment)
{
	struct branches *branches = g_new(struct branches, 1);
	*branches = (struct branches){ segment, g_ptr_array_new_with_free_func(block_destroy) };
	return branches;
}

void branches_destroy(struct branches *branches)
{
	if (!branches)
		return;
	g_ptr_array_unref(branches->blocks);
	g_free(branches);
}

static enum branch_kind kind_of(const struct event_site *site)
{
	uint32_t kind = site->branch_kind & ~1U;
	return kind == UFTRACE_BRANCH_LIKELY     ? BRANCH_LIKELY
	       : kind == UFTRACE_BRANCH_UNLIKELY ? BRANCH_UNLIKELY
						 : BRANCH_IF;
}

static int compare_places(const struct event_site *a, const struct event_site *b)
{
	int order = (a->line > b->line) - (a->line < b->line);
	order = order ? order : (int)kind_of(a) - (int)kind_of(b);
	order = order ? order : strcmp(a->name, b->name);
	order = order ? order : strcmp(a->file, b->file);
	return order ? order : strcmp(a->text, b->text);
}

static gint compare_sites(gconstpointer left, gconstpointer right)
{
	const struct event_site *a = *(const struct event_site *const *)left,
				*b = *(const struct event_site *const *)right;
	int order = compare_places(a, b);
	return order ? order : (a->number > b->number) - (a->number < b->number);
}

// Inlining copies a site, and the copies share a counter. Branches on one line are told apart by their order.
static void group_sites(struct branch_block *block, GPtrArray *sites)
{
	g_ptr_array_sort(sites, compare_sites);
	struct branch_group *last = NULL;
	for (guint i = 0; i < sites->len; i++) {
		const struct event_site *site = sites->pdata[i];
		bool is_same_place = last && !compare_places(last->site, site);
		if (!is_same_place || last->site->number != site->number) {
			struct branch_group group = { .site = site,
						      .ordinal = is_same_place ? last->ordinal + 1 : 0 };
			g_array_append_val(block->groups, group);
			last = &g_array_index(block->groups, struct branch_group, block->groups->len - 1);
		}
		last->counts_arrivals |= site->branch_kind == UFTRACE_BRANCH_ARRIVAL;
		block->counters[site - (const struct event_site *)block->sites->data] =
			2 * (block->groups->len - 1) + site->branch_kind % 2;
	}
}

const struct branch_block *branches_of(struct branches *branches, const GArray *sites)
{
	for (guint i = 0; i < branches->blocks->len; i++)
		if (((struct branch_block *)branches->blocks->pdata[i])->sites == sites)
			return branches->blocks->pdata[i];
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	for (guint i = 0; i < sites->len; i++)
		if (g_array_index(sites, struct event_site, i).kind == SITE_BRANCH)
			g_ptr_array_add(found, &g_array_index(sites, struct event_site, i));
	if (found->len && branches->blocks->len == MAX_COUNTER_BLOCKS)
		log_note("the branches of %s are not counted: the limit is %d programs and libraries",
			 ((struct event_site *)found->pdata[0])->text, MAX_COUNTER_BLOCKS);
	if (!found->len || branches->blocks->len == MAX_COUNTER_BLOCKS)
		return NULL;

	struct branch_block *block = g_new(struct branch_block, 1);
	*block = (struct branch_block){ .id = branches->blocks->len,
					.sites = sites,
					.counters = g_new(uint32_t, sites->len),
					.groups = g_array_new(false, false, sizeof(struct branch_group)),
					.copies = g_hash_table_new(NULL, NULL) };
	group_sites(block, found);
	g_ptr_array_add(branches->blocks, block);
	return block;
}

void branch_block_recipe(const struct branch_block *block, guint site_index, struct probe_recipe *ret)
{
	*ret = (struct probe_recipe){ .block = block->id, .counter = block->counters[site_index] };
}

static uint64_t block_bytes(const struct branch_block *block)
{
	uint64_t page = getpagesize();
	return (block->groups->len * 2 * sizeof(uint64_t) + page - 1) / page * page;
}

uint64_t branches_find_counters(struct branches *branches, uint64_t argument, uint64_t *size)
{
	uint64_t id = argument % MAX_COUNTER_BLOCKS, ring = argument / MAX_COUNTER_BLOCKS;
	if (id >= branches->blocks->len || ring >= MAX_RINGS)
		return 0;
	struct branch_block *block = branches->blocks->pdata[id];
	*size = block_bytes(block);
	uint64_t offset = GPOINTER_TO_SIZE(g_hash_table_lookup(block->copies, GSIZE_TO_POINTER(ring)));
	offset = offset ? offset : session_allocate(branches->segment->session, *size);
	if (!segment_at(branches->segment, offset, *size))
		return 0;
	g_hash_table_insert(block->copies, GSIZE_TO_POINTER(ring), GSIZE_TO_POINTER(offset));
	return offset;
}

static void add_up(const struct segment *segment, const struct branch_block *block,
		   struct branch_record *records)
{
	GHashTableIter copies;
	g_hash_table_iter_init(&copies, block->copies);
	for (gpointer offset; g_hash_table_iter_next(&copies, NULL, &offset);) {
		const uint64_t *counters = segment_at(segment, GPOINTER_TO_SIZE(offset), block_bytes(block));
		for (guint i = 0; i < 2 * block->groups->len; i++)
			records[i / 2].counts[i % 2] += counters[i];
	}
}

static void store_block(const struct segment *segment, const struct branch_block *block, struct store *store)
{
	g_autoptr(GString) strings = block_strings_create();
	g_autoptr(GHashTable) offsets = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree struct branch_record *records = g_new0(struct branch_record, block->groups->len);
	add_up(segment, block, records);
	for (guint i = 0; i < block->groups->len; i++) {
		const struct branch_group *group = &g_array_index(block->groups, struct branch_group, i);
		struct branch_record *record = &records[i];
		record->function = block_strings_share(strings, offsets, group->site->name);
		record->file = block_strings_share(strings, offsets, group->site->file);
		record->line = group->site->line;
		record->ordinal = group->ordinal;
		record->kind = kind_of(group->site);
		if (group->counts_arrivals)
			record->counts[false] -= MIN(record->counts[false], record->counts[true]);
	}
	struct branch_block_record header = { block->id };
	const struct section sections[] = {
		[SECTION_RECORD] = { &header, sizeof(header) },
		[SECTION_STRINGS] = { strings->str, strings->len },
		[SECTION_BRANCHES] = { records, block->groups->len * sizeof(*records) },
	};
	store_describe(store, BLOCK_BRANCHES, sections, G_N_ELEMENTS(sections));
}

void branches_store(const struct branches *branches, struct store *store)
{
	for (guint i = 0; i < branches->blocks->len; i++)
		store_block(branches->segment, branches->blocks->pdata[i], store);
}

void branches_finish(const struct branches *branches, struct store *store)
{
	branches_store(branches, store);
	if (branches->blocks->len && store_totals(store).stop_reason)
		log_note("the branch counts are missing from the recording; with --force --no-libcall it "
			 "holds only those");
}
