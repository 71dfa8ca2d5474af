// usage: write_manual doc/commands.md FOLDER

#include "packaging/manual.h"
#include "utils/log.h"
#include "utils/text_file.h"

// Empties `text`.
static struct error *save(const char *folder, const char *name, GString *text)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autoptr(GError) failure = NULL;
	g_file_set_contents_full(path, text->str, text->len, G_FILE_SET_CONTENTS_NONE, 0666, &failure);
	g_string_truncate(text, 0);
	return failure ? error_create("%s", failure->message) : NULL;
}

static struct error *write_all(const char *descriptions_path, const char *folder)
{
	g_autofree char *descriptions = NULL;
	g_autoptr(GString) text = g_string_new(NULL);
	struct error *err = text_file_read(descriptions_path, &descriptions);
	for (const struct command *command = commands; !err && command->name; command++) {
		g_autofree char *name = g_strdup_printf("uftrace-%s.1", command->name);
		man_page_write(text, descriptions, command);
		err = save(folder, name, text);
	}
	bash_completion_write(text);
	if (err || (err = save(folder, "uftrace", text)))
		return err;
	zsh_completion_write(text);
	if ((err = save(folder, "_uftrace", text)))
		return err;
	man_page_write(text, descriptions, NULL);
	return save(folder, "uftrace.1", text);
}

int main(int argc, char **argv)
{
	scoped(error) err =
		argc == 3 ? write_all(argv[1], argv[2]) : error_create("usage: write_manual TEXT FOLDER");
	if (err)
		log_fatal(error_message(err));
	return error_exit_status(err);
}
