#include "packaging/manual.h"

enum value_kind {
	VALUE_FREE,
	VALUE_WORDS,
	VALUE_WORD_LIST, // separated by commas
	VALUE_FOLDER,
	VALUE_FILE,
	VALUE_PID,
};

static void add_word(GString *words, const char *word)
{
	g_auto(GStrv) present = g_strsplit(words->str, " ", -1);
	if (!g_strv_contains((const char **)present, word))
		g_string_append_printf(words, "%s%s", words->len ? " " : "", word);
}

static void add_fields(GString *words, const struct field_view *view)
{
	for (const struct field *const *field = view->fields; *field; field++)
		add_word(words, (*field)->name);
}

static void add_columns(GString *words, const struct command *command)
{
	for (const struct field_table *table = field_tables; table->view; table++) {
		if (table->commands & command->bit)
			add_fields(words, table->view);
	}
	add_word(words, "all");
	add_word(words, "none");
}

static void add_sort_keys(GString *words, const struct field_view *view)
{
	add_fields(words, view);
	add_word(words, view->name_key);
}

static enum value_kind classify(const struct command *command, const struct option_def *row, GString *words)
{
	g_string_truncate(words, 0);
	for (size_t i = 0; row->choices && row->choices[i]; i++)
		add_word(words, row->choices[i]);
	if (g_str_equal(row->name, "output-fields"))
		add_columns(words, command);
	if (g_str_equal(row->name, "sort"))
		add_sort_keys(words, &report_view);
	if (g_str_equal(row->name, "sort") && command->bit == CMD_REPORT)
		add_sort_keys(words, &report_task_view);
	if (words->len)
		return g_str_has_suffix(row->value, ",...") ? VALUE_WORD_LIST : VALUE_WORDS;
	if (g_str_equal(row->value, "DIR"))
		return VALUE_FOLDER;
	if (g_str_equal(row->value, "FILE") || g_str_equal(row->value, "PATH"))
		return VALUE_FILE;
	return g_str_equal(row->value, "PID") ? VALUE_PID : VALUE_FREE;
}

static const char bash_logic[] =
	"\t*) return 1 ;;\n"
	"\tesac\n"
	"}\n\n"
	"_uftrace() {\n"
	"\tlocal current=${COMP_WORDS[COMP_CWORD]} command= option= word i\n"
	"\tlocal options takes_program kind words\n"
	"\tCOMPREPLY=()\n"
	"\t_uftrace_command live\n"
	"\t# Bash splits --name=value into three words, and a value at each : and @.\n"
	"\tfor ((i = 1; i < COMP_CWORD; i++)); do\n"
	"\t\tword=${COMP_WORDS[i]}\n"
	"\t\tif [[ $word && ! ${word//[=:@]/} ]]; then\n"
	"\t\t\toption=${option:--}\n"
	"\t\telif [[ $option ]]; then\n"
	"\t\t\toption=\n"
	"\t\telif [[ $word == -* ]]; then\n"
	"\t\t\twhile [[ $word == -[!-]?* ]] && ! _uftrace_value \"${command:-live}\" \"${word:0:2}\"; do\n"
	"\t\t\t\tword=-${word:2}\n"
	"\t\t\tdone\n"
	"\t\t\t_uftrace_value \"${command:-live}\" \"$word\" \"${COMP_WORDS[i + 1]}\" && option=$word\n"
	"\t\telif [[ ! $command ]] && _uftrace_command \"$word\"; then\n"
	"\t\t\tcommand=$word\n"
	"\t\telif [[ $takes_program ]]; then\n"
	"\t\t\tcompopt -o default 2>/dev/null\n"
	"\t\t\treturn\n"
	"\t\tfi\n"
	"\tdone\n"
	"\tif [[ $option ]]; then\n"
	"\t\t_uftrace_value \"${command:-live}\" \"$option\" = || return\n"
	"\t\tcurrent=${current#=}\n"
	"\t\tcase $kind in\n"
	"\t\twords) mapfile -t COMPREPLY < <(compgen -W \"$words\" -P \"${current%\"${current##*[,+]}\"}\" "
	"\\\n"
	"\t\t\t-- \"${current##*[,+]}\") ;;\n"
	"\t\tfolder) compopt -o dirnames 2>/dev/null ;;\n"
	"\t\tfile) compopt -o default 2>/dev/null ;;\n"
	"\t\tpid) mapfile -t COMPREPLY < <(cd /proc && compgen -G \"${current:-[0-9]}*\") ;;\n"
	"\t\tesac\n"
	"\telif [[ $current == -* || ! $takes_program ]]; then\n"
	"\t\tmapfile -t COMPREPLY < <(compgen -W \"$options\" -- \"$current\")\n"
	"\telse\n"
	"\t\t[[ $command ]] || mapfile -t COMPREPLY < <(compgen -W \"$_uftrace_commands\" -- \"$current\")\n"
	"\t\t((${#COMPREPLY[@]})) && return\n"
	"\t\tcompopt -o filenames -o default 2>/dev/null\n"
	"\t\tmapfile -t COMPREPLY < <(compgen -c -- \"$current\")\n"
	"\tfi\n"
	"}\n\n"
	"complete -F _uftrace uftrace\n";

static void add_bash_command(GString *script, const struct command *command)
{
	g_string_append_printf(script, "\t%s) takes_program=%s options='", command->name,
			       command->arguments == ARGUMENTS_PROGRAM ? "yes" : "");
	FOR_EACH_OPTION (group, row) {
		if (row->commands & command->bit)
			g_string_append_printf(script, " --%s", row->name);
	}
	g_string_append(script, "' ;;\n");
}

static void add_bash_values(GString *script, const struct command *command)
{
	static const char *const kinds[] = { "free", "words", "words", "folder", "file", "pid" };
	g_autoptr(GString) words = g_string_new(NULL);
	FOR_EACH_OPTION (group, row) {
		if (!(row->commands & command->bit) || !row->value)
			continue;
		g_string_append_printf(script, "\t%s:--%s", command->name, row->name);
		if (row->letter)
			g_string_append_printf(script, " | %s:-%c", command->name, row->letter);
		enum value_kind kind = classify(command, row, words);
		// An optional value has to follow a '='.
		g_string_append_printf(script, ") kind=%s words='%s'%s ;;\n", kinds[kind], words->str,
				       row->implied ? "; [[ $3 == = ]]" : "");
	}
}

void bash_completion_write(GString *script)
{
	g_string_append(
		script,
		"# bash completion for uftrace, written from its option table.\n\n_uftrace_commands='");
	for (const struct command *command = commands; command->name; command++)
		g_string_append_printf(script, " %s", command->name);
	g_string_append(script, "'\n\n_uftrace_command() {\n\tcase $1 in\n");
	for (const struct command *command = commands; command->name; command++)
		add_bash_command(script, command);
	g_string_append(script, "\t*) return 1 ;;\n\tesac\n}\n\n_uftrace_value() {\n\tcase $1:$2 in\n");
	for (const struct command *command = commands; command->name; command++)
		add_bash_values(script, command);
	g_string_append(script, bash_logic);
}

static void add_zsh_text(GString *spec, const char *text)
{
	for (; *text; text++)
		g_string_append_c(g_string_append(spec, strchr("[]:\\$`", *text) ? "\\" : ""), *text);
}

static void add_zsh_value(GString *spec, const struct command *command, const struct option_def *row)
{
	static const char *const actions[][2] = {
		[VALUE_FREE] = { " ", "" },
		[VALUE_WORDS] = { "(", ")" },
		[VALUE_WORD_LIST] = { "{compset -P +; _values -s , word ", "}" },
		[VALUE_FOLDER] = { "_files -/", "" },
		[VALUE_FILE] = { "_files", "" },
		[VALUE_PID] = { "_pids", "" },
	};
	g_autoptr(GString) words = g_string_new(NULL);
	enum value_kind kind = classify(command, row, words);
	add_zsh_text(g_string_append_c(spec, ':'), row->value);
	g_string_append_printf(spec, ":%s%s%s", actions[kind][0], words->str, actions[kind][1]);
}

static void add_zsh_word(GString *script, const char *text)
{
	g_autofree char *quoted = g_shell_quote(text);
	g_string_append_printf(script, "\n\t\t%s", quoted);
}

static void add_zsh_option(GString *script, const struct command *command, const struct option_def *row)
{
	g_autoptr(GString) rest = g_string_new("[");
	add_zsh_text(rest, row->help);
	g_string_append_c(rest, ']');
	if (row->value)
		add_zsh_value(rest, command, row);
	const char *joint = row->implied ? "=-" : row->value ? "=" : "";
	g_autofree char *by_name = g_strdup_printf("*--%s%s%s", row->name, joint, rest->str);
	g_autofree char *by_letter =
		g_strdup_printf("*-%c%s%s", row->letter, row->value ? "+" : "", rest->str);
	add_zsh_word(script, by_name);
	if (row->letter)
		add_zsh_word(script, by_letter);
}

static const char zsh_logic[] = "esac\n\n"
				"if [[ $command ]]; then\n"
				"\twords[1,position]=(\"uftrace-$command\")\n"
				"\t((CURRENT -= position - 1))\n"
				"elif ((CURRENT == 2)); then\n"
				"\t_describe command subcommands && ret=0\n"
				"fi\n"
				"_arguments -s : $specs && ret=0\n"
				"return ret\n";

void zsh_completion_write(GString *script)
{
	g_string_append(script, "#compdef uftrace\n# Written from uftrace's option table.\n\n"
				"local -a specs subcommands=(");
	for (const struct command *command = commands; command->name; command++) {
		g_autofree char *item = g_strconcat(command->name, ":", command->summary, NULL);
		add_zsh_word(script, item);
	}
	g_string_append(script,
			")\nlocal -a names=(${subcommands%%:*})\n"
			"local position=${words[(i)(${(~j:|:)names})]} command ret=1\n"
			"((position < CURRENT)) && command=$words[position]\n\ncase ${command:-live} in\n");
	for (const struct command *command = commands; command->name; command++) {
		g_string_append_printf(script, "%s)\n\tspecs=(", command->name);
		FOR_EACH_OPTION (group, row) {
			if (row->commands & command->bit)
				add_zsh_option(script, command, row);
		}
		if (command->arguments == ARGUMENTS_PROGRAM)
			g_string_append(script, " '(-)1:program: _command_names -e' '*::argument:_normal'");
		else if (command->arguments == ARGUMENTS_ONE)
			add_zsh_word(script, g_str_equal(command->arguments_usage, "PID") ? "1:process:_pids"
											  : "1:argument: ");
		g_string_append(script, ") ;;\n");
	}
	g_string_append(script, zsh_logic);
}
