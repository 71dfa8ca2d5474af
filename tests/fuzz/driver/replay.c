// Runs a fuzz target on the files that are named, with no need for libFuzzer.

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerInitialize(int *argc, char ***argv) __attribute__((weak));

int main(int argc, char **argv)
{
	if (LLVMFuzzerInitialize)
		LLVMFuzzerInitialize(&argc, &argv);
	for (int i = 1; i < argc; i++) {
		g_autofree char *bytes = NULL;
		size_t size;
		fprintf(stderr, "%s\n", argv[i]);
		if (!g_file_get_contents(argv[i], &bytes, &size, NULL))
			return 1;
		// An exact copy, so that a sanitizer sees a read past the end.
		g_autofree uint8_t *data = g_malloc(MAX(size, 1));
		LLVMFuzzerTestOneInput(memcpy(data, bytes, size), size);
	}
	return 0;
}
