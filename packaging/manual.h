// The manual pages and shell completion, written from the tables of commands, options and fields.
#pragma once

#include "cmds/help.h"
#include "cmds/options/groups.h"

// `descriptions` is the text of doc/commands.md. A NULL command stands for uftrace itself.
void man_page_write(GString *page, const char *descriptions, const struct command *command);
void bash_completion_write(GString *script);
void zsh_completion_write(GString *script);
