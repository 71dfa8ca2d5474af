#include "record/python/sources.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

struct sources {
	GHashTable *folders;  // each ends in '/'
	GHashTable *packages; // that -m named
	GHashTable *modules;  // that have been found to be the program's
	GHashTable *paths;    // as Python has them -> resolved
	bool has_program;
};

static GHashTable *string_set_create(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

struct sources *sources_create(void)
{
	struct sources *sources = g_new(struct sources, 1);
	*sources =
		(struct sources){ .folders = string_set_create(),
				  .packages = string_set_create(),
				  .modules = string_set_create(),
				  .paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
	return sources;
}

void sources_destroy(struct sources *sources)
{
	g_hash_table_unref(sources->folders);
	g_hash_table_unref(sources->packages);
	g_hash_table_unref(sources->modules);
	g_hash_table_unref(sources->paths);
	g_free(sources);
}

static const char *resolve(struct sources *sources, const char *path)
{
	char *resolved = g_hash_table_lookup(sources->paths, path);
	if (resolved)
		return resolved;
	resolved = path[0] == '/' ? realpath(path, NULL) : NULL;
	resolved = resolved ? resolved : g_strdup(path);
	g_hash_table_insert(sources->paths, g_strdup(path), resolved);
	return resolved;
}

static void add_folder(struct sources *sources, const char *path)
{
	if (path && *path)
		g_hash_table_add(sources->folders,
				 g_strconcat(path, g_str_has_suffix(path, "/") ? "" : "/", NULL));
}

static char *package_of(const char *module)
{
	return g_strndup(module, strcspn(module, "."));
}

void sources_add_program(struct sources *sources, const struct python_program *program, uint32_t pid)
{
	g_autofree char *link = g_strdup_printf("/proc/%u/cwd", pid);
	g_autofree char *current = g_file_read_link(link, NULL);
	bool is_application = g_str_equal(program->module, "__main__"); // a folder or a zip file
	g_autofree char *folder = g_path_get_dirname(resolve(sources, program->script));
	// An installed script, such as gunicorn or pytest, runs code that may be anywhere.
	if (program->is_unknown || (*program->script && g_str_has_suffix(folder, "/bin")))
		add_folder(sources, "/");
	if (*program->script) {
		add_folder(sources, folder);
	} else if (!program->is_unknown && (is_application || !sources->has_program)) {
		// A child that runs -c or -m, as multiprocessing's do, may be anywhere.
		add_folder(sources, *program->first_path ? resolve(sources, program->first_path) : current);
	}
	if (*program->module)
		g_hash_table_add(sources->packages, package_of(program->module));
	sources->has_program = true;
}

// A virtual environment, or Python itself, may be installed below the program's folder.
static bool is_in_folder(const char *path, const char *folder)
{
	if (!g_str_has_prefix(path, folder))
		return false;
	const char *rest = path + strlen(folder) - 1;
	return !strstr(rest, "/site-packages/") && !strstr(rest, "/dist-packages/") &&
	       !strstr(rest, "/lib/python3") && !strstr(rest, "/lib64/python3");
}

static bool is_in_any_folder(struct sources *sources, const char *path)
{
	GHashTableIter iterator;
	g_hash_table_iter_init(&iterator, sources->folders);
	for (void *folder; g_hash_table_iter_next(&iterator, &folder, NULL);)
		if (is_in_folder(path, folder))
			return true;
	return false;
}

bool module_is_main(const char *module)
{
	return g_str_equal(module, "__main__") || g_str_equal(module, "__mp_main__");
}

bool sources_hold(struct sources *sources, const struct python_function *function, const char **path)
{
	*path = resolve(sources, function->file);
	if (!*function->file)
		return false;
	g_autofree char *package = package_of(function->module);
	if (module_is_main(function->module) || g_hash_table_contains(sources->packages, package))
		return true;
	// Generated code, such as a data class's, goes with its module.
	if (function->file[0] != '/')
		return g_hash_table_contains(sources->modules, function->module);
	if (!is_in_any_folder(sources, function->file) && !is_in_any_folder(sources, *path))
		return false;
	if (*function->module)
		g_hash_table_add(sources->modules, g_strdup(function->module));
	return true;
}
