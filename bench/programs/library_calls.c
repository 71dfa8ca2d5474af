// Little but calls into libc. The argument is the number of rounds.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	static const char *const words[] = { "12 alpha", "345 beta", "6789 gamma", "0 delta" };
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 2000000, sum = 0;
	for (long i = 0; i < rounds; i++) {
		const char *word = words[i % 4];
		size_t size = strlen(word) + 1;
		char *copy = memcpy(malloc(size), word, size);
		sum += strtol(copy, NULL, 10) + (toupper)(strchr(copy, ' ')[1]) + !strcmp(copy, words[0]);
		free(copy);
	}
	printf("%ld\n", sum);
	return 0;
}
