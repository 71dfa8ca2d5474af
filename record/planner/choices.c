#include "record/planner/choices.h"

#include <string.h>

#include "utils/log.h"
#include "utils/suggest.h"

struct item {
	char *text; // as typed
	struct pattern *pattern;
	const char *module; // NULL for the executable
	enum choice choice;
	bool has_module;
	bool has_matched;
};

struct choices {
	enum demangle_mode demangle;
	GPtrArray *items;
	GPtrArray *current;
};

static void item_destroy(gpointer pointer)
{
	struct item *item = pointer;
	pattern_destroy(item->pattern);
	g_free(item->text);
	g_free(item);
}

struct choices *choices_create(enum demangle_mode demangle_mode)
{
	struct choices *choices = g_new(struct choices, 1);
	*choices = (struct choices){ demangle_mode, g_ptr_array_new_with_free_func(item_destroy),
				     g_ptr_array_new() };
	return choices;
}

void choices_destroy(struct choices *choices)
{
	if (!choices)
		return;
	g_ptr_array_unref(choices->items);
	g_ptr_array_unref(choices->current);
	g_free(choices);
}

void choices_add(struct choices *choices, const GPtrArray *items, enum pattern_syntax syntax)
{
	for (guint i = 0; items && i < items->len; i++) {
		const char *text = items->pdata[i];
		struct item *item = g_new0(struct item, 1);
		item->choice = text[0] == '!' ? CHOICE_UNPATCH : CHOICE_PATCH;
		item->text = g_strdup(text + (text[0] == '!'));
		const char *at = strrchr(item->text, '@');
		g_autofree char *name =
			g_strndup(item->text, at ? (size_t)(at - item->text) : strlen(item->text));
		g_autofree char *shown = demangle(name, choices->demangle);
		item->pattern = pattern_create(shown, syntax);
		item->module = at ? at + 1 : NULL;
		g_ptr_array_add(choices->items, item);
	}
}

bool choices_patch_anything(const struct choices *choices)
{
	for (guint i = 0; i < choices->items->len; i++)
		if (((struct item *)choices->items->pdata[i])->choice == CHOICE_PATCH)
			return true;
	return false;
}

// An unnamed function's name says which file it is in.
static bool applies_to(const struct item *item, const struct module *module)
{
	if (item->module)
		return module_is_named(module, item->module);
	const char *plus = strstr(item->text, "+0x");
	g_autofree char *prefix = plus ? g_strndup(item->text, plus - item->text) : NULL;
	return module->is_executable || (prefix && *prefix && module_is_named(module, prefix));
}

bool choices_enter_module(struct choices *choices, const struct module *module)
{
	bool patches = false;
	g_ptr_array_set_size(choices->current, 0);
	for (guint i = 0; i < choices->items->len; i++) {
		struct item *item = choices->items->pdata[i];
		if (!applies_to(item, module))
			continue;
		item->has_module = true;
		patches |= item->choice == CHOICE_PATCH;
		g_ptr_array_add(choices->current, item);
	}
	return patches;
}

enum choice choices_judge(struct choices *choices, const struct module_function *function)
{
	g_autofree char *name = NULL;
	enum choice choice = CHOICE_NONE;
	for (guint i = 0; i < choices->current->len; i++) {
		struct item *item = choices->current->pdata[i];
		if (!pattern_matches_everything(item->pattern)) {
			name = name ? name : demangle(function->name, choices->demangle);
			if (!pattern_matches(item->pattern, name))
				continue;
		}
		item->has_matched = true;
		choice = item->choice;
	}
	return choice;
}

static void offer_functions(const struct choices *choices, const struct module *module,
			    struct suggest *suggest)
{
	for (size_t i = 0; i < module->function_count; i++) {
		g_autofree char *name = module->functions[i].routine
						? demangle(module->functions[i].name, choices->demangle)
						: NULL;
		if (name)
			suggest_offer(suggest, name);
	}
}

void choices_report_unmatched(struct choices *choices, const GPtrArray *modules)
{
	for (guint i = 0; i < choices->items->len; i++) {
		const struct item *item = choices->items->pdata[i];
		if (item->has_matched)
			continue;
		bool lacks_module = item->module && !item->has_module;
		scoped(suggest) suggest =
			suggest_create(lacks_module ? item->module : pattern_text(item->pattern));
		for (guint m = 0; m < modules->len; m++) {
			const struct module *module = modules->pdata[m];
			g_autofree char *base = g_path_get_basename(module->facts->path);
			if (lacks_module)
				suggest_offer(suggest, g_strdelimit(base, ".", '\0'));
			else if (applies_to(item, module))
				offer_functions(choices, module, suggest);
		}
		log_note("-%c %s matches no %s%s", item->choice == CHOICE_PATCH ? 'P' : 'U', item->text,
			 lacks_module ? "file that was loaded" : "function", suggest_text(suggest));
	}
}
