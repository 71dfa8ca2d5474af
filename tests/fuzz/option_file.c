#include <stdint.h>

#include "cmds/options/words.h"
#include "utils/units.h"
#include "utils/word_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_auto(GStrv) words = NULL;
	scoped(error) err = word_file_parse((const char *)data, size, &words);
	if (err)
		return 0;
	scoped(sorted_words) sorted = NULL;
	error_destroy(words_sort(words, NULL, &sorted));
	for (char **word = words; *word; word++) {
		uint64_t value;
		error_destroy(parse_time(*word, &value));
		error_destroy(parse_size(*word, &value));
	}
	return 0;
}
