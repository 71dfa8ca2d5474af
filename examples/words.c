// Sorts the words of a sentence and prints them. `make demo` traces it.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_WORDS 16

static void wait_for_disk(void)
{
	usleep(2000);
}

static char *load_text(void)
{
	wait_for_disk();
	return strdup("slow calls hide well");
}

static size_t split_words(char *text, char **words)
{
	size_t count = 0;
	for (char *word = strtok(text, " "); word && count < MAX_WORDS; word = strtok(NULL, " "))
		words[count++] = word;
	return count;
}

static int compare_words(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static void print_words(char **words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		printf("%s%c", words[i], i + 1 < count ? ' ' : '\n');
}

int main(void)
{
	char *words[MAX_WORDS];
	char *text = load_text();
	size_t count = split_words(text, words);
	qsort(words, count, sizeof(*words), compare_words);
	print_words(words, count);
	free(text);
	return 0;
}
