#include "cmds/script/script.h"

#include <string.h>

#include "cmds/script/data.h"
#include "utils/feature.h"
#include "utils/log.h"
#include "utils/text_file.h"
#include "utils/version.h"
#include "utils/word_file.h"

const char *const callback_names[CALLBACK_COUNT] = {
#define X(name, text) text,
	SCRIPT_CALLBACKS(X)
#undef X
};

static const struct kind {
	const char *suffix;
	const char *comment;
	const char *feature;
	const struct language *language; // NULL if it was left out
} kinds[] = {
	{ ".py", "#", "python3", HAVE_PYTHON3 ? &python_language : NULL },
	{ ".lua", "--", "luajit", HAVE_LUAJIT ? &lua_language : NULL },
};

static struct error *read_script(const char *path, const struct kind **kind, char **source)
{
	const char *suffix = strrchr(path, '.');
	for (*kind = kinds; suffix && *kind < kinds + G_N_ELEMENTS(kinds); ++*kind) {
		if (g_ascii_strcasecmp(suffix, (*kind)->suffix) != 0)
			continue;
		if (!(*kind)->language)
			return error_wrap(feature_left_out("its language", (*kind)->feature), "cannot run %s",
					  path);
		return text_file_read(path, source);
	}
	return error_create("cannot tell the language of %s; name it *.py or *.lua", path);
}

struct error *script_read_options(const char *path, char ***ret)
{
	const struct kind *kind;
	g_autofree char *source = NULL;
	struct error *err = read_script(path, &kind, &source);
	if (err)
		return err;
	g_autofree char *pattern =
		g_strconcat("^[ \t]*", kind->comment, "+[ \t]*uftrace-options?:(.*)", NULL);
	g_autoptr(GRegex) regex =
		g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *line = g_regex_match(regex, source, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
	*ret = NULL;
	return line ? error_wrap(word_file_parse(line, strlen(line), ret), "uftrace-option in %s", path)
		    : NULL;
}

static void call_begin(struct script *script, char **words, bool is_recording)
{
	g_autoptr(GArray) data = g_array_new(false, false, sizeof(struct datum));
	data_add(data, (struct datum){ .kind = DATUM_MAP, .size = 3 });
	data_add(data, (struct datum){ .kind = DATUM_BOOLEAN, .key = "record", .bits = is_recording });
	data_add(data, datum_text("version", UFTRACE_VERSION_TEXT, strlen(UFTRACE_VERSION_TEXT)));
	data_add(data, (struct datum){ .kind = DATUM_LIST, .key = "cmds", .size = g_strv_length(words) });
	for (; *words; words++)
		data_add(data, datum_text(NULL, *words, strlen(*words)));
	script->language->call(script->interpreter, CALLBACK_BEGIN, (const struct datum *)data->data);
}

struct error *script_start(const char *path, char **words, bool is_recording, struct script *script)
{
	const struct kind *kind;
	g_autofree char *source = NULL;
	struct error *err = read_script(path, &kind, &source);
	if (err)
		return err;
	*script = (struct script){ .language = kind->language };
	if ((err = script->language->load(path, source, words, &script->interpreter))) {
		if (script->interpreter)
			script->language->destroy(script->interpreter);
		return error_wrap(err, "cannot run %s", path);
	}
	if (script_has_stopped(script))
		return NULL;
	if (!memchr(script->interpreter->defines, true, CALLBACK_COUNT))
		log_note("%s defines no callback, such as uftrace_entry", path);
	if (script->interpreter->defines[CALLBACK_BEGIN])
		call_begin(script, words, is_recording);
	if (!script_has_stopped(script))
		script->language->flush(script->interpreter);
	return NULL;
}

struct error *script_finish(struct script *script, bool is_complete)
{
	if (is_complete && !script_has_stopped(script) && script->interpreter->defines[CALLBACK_END])
		script->language->call(script->interpreter, CALLBACK_END, NULL);
	return error_from_status(script->language->destroy(script->interpreter));
}
