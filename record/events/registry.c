#include "record/events/registry.h"

#include "trace/notice.h"

struct event_registry {
	GMutex lock;
	struct store *store;
	GHashTable *ids; // a type's strings and fields (GBytes) -> id
};

struct event_registry *event_registry_create(struct store *store)
{
	struct event_registry *registry = g_new(struct event_registry, 1);
	*registry =
		(struct event_registry){ .store = store,
					 .ids = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
								      (GDestroyNotify)g_bytes_unref, NULL) };
	g_mutex_init(&registry->lock);
	return registry;
}

void event_registry_destroy(struct event_registry *registry)
{
	if (!registry)
		return;
	g_hash_table_unref(registry->ids);
	g_mutex_clear(&registry->lock);
	g_free(registry);
}

static GBytes *join_sections(const struct section *sections, unsigned count)
{
	GByteArray *bytes = g_byte_array_new();
	for (unsigned i = 0; i < count; i++)
		g_byte_array_append(bytes, sections[i].bytes, sections[i].size);
	return g_byte_array_free_to_bytes(bytes);
}

uint32_t event_registry_add(struct event_registry *registry, const struct event_type *type)
{
	g_autoptr(GString) strings = block_strings_create();
	struct event_record record = { 0 };
	record.provider = block_strings_add(strings, type->provider);
	record.name = block_strings_add(strings, type->name);
	record.format = block_strings_add(strings, type->format);
	g_autofree struct field_record *fields = g_new(struct field_record, type->field_count + 1);
	for (uint32_t i = 0; i < type->field_count; i++) {
		const struct event_field *field = &type->fields[i];
		fields[i] = (struct field_record){ block_strings_add(strings, field->name), field->kind,
						   field->size, field->alignment, field->flags };
	}
	const struct section sections[] = {
		[SECTION_RECORD] = { &record, sizeof(record) },
		[SECTION_STRINGS] = { strings->str, strings->len },
		[SECTION_FIELDS] = { fields, type->field_count * sizeof(*fields) },
	};

	g_autoptr(GBytes) key = join_sections(sections, G_N_ELEMENTS(sections));
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&registry->lock);
	record.id = GPOINTER_TO_UINT(g_hash_table_lookup(registry->ids, key));
	if (record.id)
		return record.id;
	record.id = NOTICE_FIRST_USER + g_hash_table_size(registry->ids);
	g_hash_table_insert(registry->ids, g_steal_pointer(&key), GUINT_TO_POINTER(record.id));
	store_describe(registry->store, BLOCK_EVENT, sections, G_N_ELEMENTS(sections));
	return record.id;
}
