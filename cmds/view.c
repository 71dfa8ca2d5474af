#include <sys/stat.h>

#include "cmds/view/page.h"
#include "cmds/view/tables.h"
#include "cmds/view/timeline.h"
#include "utils/log.h"

struct side_data {
	struct profile *profile;
	struct call_tree *tree;
};

static void side_data_clear(struct side_data *data)
{
	profile_destroy(data->profile);
	call_tree_destroy(data->tree);
}

#define scoped_side_data __attribute__((cleanup(side_data_clear))) struct side_data

static struct error *collect(const struct options *options, const struct recordings *recordings,
			     enum side side, GPtrArray *caveats, struct side_data *data)
{
	struct trace *trace = recordings->traces[side];
	scoped(walk) walk = NULL;
	struct error *err = call_tree_collect(trace, &options->filter, CALL_TREE_ONE_ROOT, &data->tree);
	if (err || (err = walk_create(trace, &options->filter,
				      WALK_ANY_TASK_ORDER | WALK_PROGRESS | WALK_QUIET, &walk)))
		return err;
	scoped(profiler) profiler = profiler_create(trace, side == SIDE_BASE ? STATS_HISTOGRAM : 0);
	profiler_read(profiler, walk);
	data->profile = profiler_take(profiler);
	recordings_list_caveats(recordings, side, &data->profile->totals, caveats);
	return NULL;
}

static struct error *fill(const struct options *options, const struct recordings *recordings,
			  struct payload *payload)
{
	scoped_side_data base = { 0 };
	scoped_side_data other = { 0 };
	g_autoptr(GPtrArray) caveats = g_ptr_array_new_with_free_func(g_free);
	struct error *err = collect(options, recordings, SIDE_BASE, caveats, &base);
	if (err ||
	    (options->report.diff && (err = collect(options, recordings, SIDE_OTHER, caveats, &other))))
		return err;

	struct trace *trace = recordings->traces[SIDE_BASE];
	g_autoptr(GArray) rows = rows_of_profile(trace, base.profile);
	if (other.profile)
		rows_add_other(rows, recordings->traces[SIDE_OTHER], other.profile);
	tables_add_functions(payload, rows, other.profile);
	tables_add_tree(payload, base.tree, other.tree);
	tables_add_facts(payload, options, recordings, caveats);
	return timeline_add(payload, options, trace, base.profile);
}

// Beside where the user is, and named after the recording.
static struct error *choose_path(const struct trace *trace, char **ret)
{
	g_autofree char *directory = g_canonicalize_filename(trace_path(trace), NULL);
	g_autofree char *name = g_path_get_basename(directory);
	*ret = g_strconcat(name, ".html", NULL);
	struct stat status;
	if (!lstat(*ret, &status) && !page_is_ours(*ret))
		return error_create(
			"%s is in the way and is not one of our pages; name the page with -o FILE", *ret);
	return NULL;
}

// A page that the user did not name is as private as the recording.
static struct error *open_privately(const char *path, struct output **ret)
{
	mode_t mask = umask(077);
	struct error *err = output_open(&(struct output_config){ .path = path }, ret);
	umask(mask);
	return err;
}

static bool has_variable(const char *name)
{
	const char *value = g_getenv(name);
	return value && *value;
}

static void open_browser(const char *path)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	g_autofree char *quoted = g_shell_quote(absolute);
	g_autofree char *command =
		g_strjoin(" ", has_variable("BROWSER") ? g_getenv("BROWSER") : "xdg-open", quoted, NULL);
	g_autoptr(GError) failure = NULL;
	if (!has_variable("BROWSER") && !has_variable("DISPLAY") && !has_variable("WAYLAND_DISPLAY"))
		log_note("wrote %s; there is no display here, so open it in a browser yourself", absolute);
	else if (g_spawn_command_line_async(command, &failure))
		log_note("wrote %s; opening it in the browser", absolute);
	else
		log_note("wrote %s; open it yourself, or set BROWSER: %s", absolute, failure->message);
}

struct error *command_view(struct options *options)
{
	scoped(recordings) recordings = NULL;
	scoped(payload) payload = payload_create();
	g_autofree char *path = NULL;
	const char *asked = options->common.output;
	struct error *err = recordings_open(options, &recordings);
	if (err || (!asked && (err = choose_path(recordings->traces[SIDE_BASE], &path))) ||
	    (err = fill(options, recordings, payload)))
		return err;

	scoped(output) out = NULL;
	struct output_config config = { .path = g_strcmp0(asked, "-") ? asked : NULL };
	if ((err = path ? open_privately(path, &out) : output_open(&config, &out)))
		return err;
	page_write(payload, out);
	if (!(err = output_finish(out)) && path)
		open_browser(path);
	return err;
}
