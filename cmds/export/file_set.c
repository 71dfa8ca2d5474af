#include "cmds/export/file_set.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#include "utils/scratch.h"

struct file_set {
	char *path;
	char *partial_path;
	GHashTable *pending; // GString by file name
};

static bool is_free(const char *path)
{
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	return directory ? !g_dir_read_name(directory) : !g_file_test(path, G_FILE_TEST_EXISTS);
}

static void free_text(void *text)
{
	g_string_free(text, TRUE);
}

struct error *file_set_create(const char *path, struct file_set **ret)
{
	if (!is_free(path))
		return error_create("%s exists already; give -o a new or empty directory", path);
	scoped(file_set) files = g_new0(struct file_set, 1);
	files->path = g_canonicalize_filename(path, NULL);
	files->pending = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_text);
	g_autofree char *partial_path = g_strconcat(files->path, ".XXXXXX", NULL);
	if (!g_mkdtemp(partial_path))
		return error_from_errno("cannot create %s", path);
	files->partial_path = g_steal_pointer(&partial_path);
	scratch_mark(files->partial_path);
	*ret = g_steal_pointer(&files);
	return NULL;
}

GString *file_set_open(struct file_set *files, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *name = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	GString *bytes = g_hash_table_lookup(files->pending, name);
	if (!bytes) {
		bytes = g_string_new(NULL);
		g_hash_table_insert(files->pending, g_steal_pointer(&name), bytes);
	}
	return bytes;
}

static struct error *append_file(const struct file_set *files, const char *name, GString *bytes)
{
	g_autofree char *path = g_build_filename(files->partial_path, name, NULL);
	FILE *file = fopen(path, "ae");
	bool is_written = file && fwrite(bytes->str, 1, bytes->len, file) == bytes->len;
	if ((file && fclose(file)) || !is_written)
		return error_from_errno("cannot write %s/%s", files->path, name);
	// Give the memory back: this file's thread may have ended.
	g_free(bytes->str);
	*bytes = (GString){ .str = g_strdup(""), .allocated_len = 1 };
	return NULL;
}

static struct error *append_files(struct file_set *files, bool empty_ones_too)
{
	struct error *err = NULL;
	GHashTableIter each;
	void *name, *bytes;
	g_hash_table_iter_init(&each, files->pending);
	while (!err && g_hash_table_iter_next(&each, &name, &bytes)) {
		if (empty_ones_too || ((GString *)bytes)->len)
			err = append_file(files, name, bytes);
	}
	return err;
}

struct error *file_set_flush(struct file_set *files)
{
	return append_files(files, false);
}

struct error *file_set_finish(struct file_set *files)
{
	struct error *err = append_files(files, true);
	if (err)
		return err;
	if (rename(files->partial_path, files->path))
		return error_from_errno("cannot create %s", files->path);
	scratch_unmark(files->partial_path);
	g_clear_pointer(&files->partial_path, g_free);
	return NULL;
}

void file_set_destroy(struct file_set *files)
{
	if (!files)
		return;
	scratch_remove(files->partial_path);
	g_hash_table_unref(files->pending);
	g_free(files->partial_path);
	g_free(files->path);
	g_free(files);
}
