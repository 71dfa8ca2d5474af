#include "utils/option.h"

#include <inttypes.h>

#include "utils/units.h"

#define DEFINE_OPTION_TYPE(name, release_field)                                                      \
	static struct error *parse_##name##_option(const struct option_def *, const char *, void *); \
	const struct option_type option_##name = { parse_##name##_option, release_field };           \
	static struct error *parse_##name##_option(G_GNUC_UNUSED const struct option_def *def,       \
						   G_GNUC_UNUSED const char *text,                   \
						   G_GNUC_UNUSED void *field)

DEFINE_OPTION_TYPE(flag, NULL)
{
	*(bool *)field = true;
	return NULL;
}

DEFINE_OPTION_TYPE(ignored, NULL)
{
	return NULL;
}

DEFINE_OPTION_TYPE(constant, NULL)
{
	*(int *)field = def->constant;
	return NULL;
}

DEFINE_OPTION_TYPE(repeats, NULL)
{
	++*(uint32_t *)field;
	return NULL;
}

DEFINE_OPTION_TYPE(string, NULL)
{
	*(const char **)field = text;
	return *text ? NULL : error_create("the value is empty");
}

DEFINE_OPTION_TYPE(existing_path, NULL)
{
	*(const char **)field = text;
	return access(text, R_OK) ? error_from_errno("cannot read %s", text) : NULL;
}

DEFINE_OPTION_TYPE(count, NULL)
{
	uint64_t count = 0;
	struct error *err = parse_count(text, def->min, def->max ? def->max : UINT32_MAX, &count);
	*(uint32_t *)field = count;
	return err;
}

DEFINE_OPTION_TYPE(time, NULL)
{
	return parse_time(text, field);
}

DEFINE_OPTION_TYPE(time_with_unit, NULL)
{
	return parse_time_with_unit(text, field);
}

DEFINE_OPTION_TYPE(size, NULL)
{
	uint64_t *bytes = field;
	struct error *err = parse_size(text, bytes);
	if (!err && *bytes < def->min)
		return error_create("'%s' is under %" PRIu64 " bytes; sizes take K, M or G", text, def->min);
	if (!err && def->max && *bytes > def->max)
		return error_create("'%s' is over %" PRIu64 " bytes", text, def->max);
	return err;
}

struct error *option_find_choice(const char *const *choices, const char *text, int *index)
{
	g_autofree char *wanted = g_strdelimit(g_strstrip(g_strdup(text)), "_", '-');
	for (int i = 0; choices[i]; i++) {
		g_autofree char *choice = g_strdelimit(g_strdup(choices[i]), "_", '-');
		if (!g_ascii_strcasecmp(choice, wanted)) {
			*index = i;
			return NULL;
		}
	}
	g_autofree char *list = g_strjoinv(", ", (char **)choices);
	return error_create("'%s' is not one of %s", text, list);
}

DEFINE_OPTION_TYPE(choice, NULL)
{
	return option_find_choice(def->choices, text, field);
}

static struct error *append_items(GPtrArray **list, const char *text, const char *separators)
{
	if (!*list)
		*list = g_ptr_array_new_with_free_func(g_free);
	size_t count_before = (*list)->len;
	g_auto(GStrv) items = g_strsplit_set(text, separators, -1);
	for (char **item = items; *item; item++) {
		if (*g_strstrip(*item))
			g_ptr_array_add(*list, g_strdup(*item));
	}
	return (*list)->len > count_before ? NULL : error_create("the value is empty");
}

static void release_list(void *field)
{
	g_clear_pointer((GPtrArray **)field, g_ptr_array_unref);
}

DEFINE_OPTION_TYPE(list, release_list)
{
	return append_items(field, text, ";");
}

DEFINE_OPTION_TYPE(word_list, release_list)
{
	return append_items(field, text, ";,");
}

DEFINE_OPTION_TYPE(negated_list, release_list)
{
	GPtrArray **list = field;
	guint first = *list ? (*list)->len : 0;
	struct error *err = append_items(list, text, ";");
	for (guint i = first; i < (*list)->len; i++) {
		g_autofree char *item = (*list)->pdata[i];
		(*list)->pdata[i] = g_strconcat("!", item, NULL);
	}
	return err;
}
