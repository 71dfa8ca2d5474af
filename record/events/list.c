#include "record/events/list.h"

#include "record/events/choice.h"
#include "record/events/sites.h"
#include "record/live/images.h"
#include "record/program.h"
#include "utils/log.h"

struct listing {
	struct output *out;
	struct event_choice *choice;
	GHashTable *lines; // inlining repeats a site
};

// Takes `details`.
static void add_line(struct listing *listing, const char *kind, const char *provider, const char *name,
		     char *details)
{
	char *line = g_strchomp(g_strdup_printf("[%s] %s:%s %s", kind, provider, name, details));
	g_free(details);
	if (g_hash_table_add(listing->lines, line) &&
	    (event_choice_is_empty(listing->choice) ||
	     event_choice_matches(listing->choice, provider, name, NULL))) {
		output_name(listing->out, line);
		output_char(listing->out, '\n');
	}
}

// The section holds a struct lttng_ust_tracepoint for each that the file defines, with zeros between them.
static void list_tracepoints(struct listing *listing, const struct elf_file *file)
{
	struct elf_range section = elf_file_section(file, "lttng_ust_tracepoints");
	struct {
		uint32_t size;
		uint64_t provider, name;
	} tracepoint;
	for (uint64_t at = 0; at + sizeof(tracepoint) <= section.size;
	     at += MAX(tracepoint.size, sizeof(uint64_t))) {
		memcpy(&tracepoint, section.bytes + at, sizeof(tracepoint));
		if (!tracepoint.size)
			continue;
		uint64_t address = section.address + at;
		const char *provider = event_string_at(
			file,
			elf_file_pointer_at(file, address + offsetof(__typeof__(tracepoint), provider)));
		const char *name = event_string_at(
			file, elf_file_pointer_at(file, address + offsetof(__typeof__(tracepoint), name)));
		if (provider && name)
			add_line(listing, "LTTng event", provider, name, g_strdup(""));
	}
}

static void list_file(struct listing *listing, const struct elf_file *file)
{
	g_autoptr(GArray) sites = event_sites_read(file);
	for (guint i = 0; i < sites->len; i++) {
		const struct event_site *site = &g_array_index(sites, struct event_site, i);
		if (site->kind == SITE_SDT)
			add_line(listing, "SDT event", site->provider, site->name, g_strdup(site->text));
		else if (site->kind == SITE_MARKER)
			add_line(listing, "marker", site->provider, site->name,
				 g_strdup_printf("\"%s\" %s:%u", site->text, site->file, site->line));
	}
	list_tracepoints(listing, file);
}

// The program's loader finds them, without running any of their code.
static void list_libraries(struct listing *listing, const struct elf_facts *program)
{
	const char *command[] = { program->interpreter, "--list", program->path, NULL };
	g_autofree char *text = NULL;
	if (!program->interpreter ||
	    !g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_DEFAULT, NULL, NULL, &text, NULL, NULL, NULL))
		return;
	// A line is "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)".
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		char *arrow = strstr(line, " => "), *address = g_strrstr(line, " (0x");
		if (!address || address < arrow)
			continue;
		*address = '\0';
		const char *path = arrow ? arrow + strlen(" => ") : g_strchug(line);
		scoped(elf_file) library = NULL;
		scoped(error) err = strchr(path, '/') ? elf_file_open(path, path, &library) : NULL;
		if (library)
			list_file(listing, library);
	}
}

static struct error *list_program(struct listing *listing, const char *name)
{
	g_autofree char *path =
		g_file_test(name, G_FILE_TEST_IS_REGULAR) ? g_canonicalize_filename(name, NULL) : NULL;
	scoped(elf_file) file = NULL;
	struct error *err = path ? NULL : program_find(name, &path);
	if (err || (err = elf_file_open(path, path, &file)))
		return err;
	list_file(listing, file);
	list_libraries(listing, elf_file_facts(file));
	return NULL;
}

static struct error *list_process(struct listing *listing, uint32_t pid)
{
	scoped(images) images = NULL;
	struct error *err = images_refresh(pid, &images);
	for (guint i = 0; !err && i < images->list->len; i++)
		list_file(listing, g_array_index(images->list, struct image, i).file);
	return error_wrap(err, "process %u", pid);
}

struct error *events_list(const struct job *job, struct output *out)
{
	scoped(event_choice) choice = event_choice_create();
	g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct listing listing = { out, choice, lines };
	struct error *err = event_choice_add(choice, job->options->events, job->filter.syntax);
	if (err ||
	    (err = job->pid ? list_process(&listing, job->pid) : list_program(&listing, job->program[0])))
		return err;
	event_choice_report_unmatched(choice);
	if (!g_hash_table_size(lines))
		log_note("%s and its libraries have no markers, SDT probes or LTTng-UST tracepoints",
			 job->pid ? "the process" : job->program[0]);
	return NULL;
}
