// What is known about a recording, as labelled lines. The values are raw text.
#pragma once

#include "trace/trace.h"

struct fact {
	const char *label;
	char *value;
	enum info_section section;
	bool is_gap; // it tells of something that the recording lacks
};

GArray *info_list_facts(const struct trace *trace); // of struct fact, section by section
const char *info_label(enum info_key key);
