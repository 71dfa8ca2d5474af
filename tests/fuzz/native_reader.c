// An input is a byte that picks the command, then blocks, then lines for the info file. A block is the
// start of its header, then its sections. They get their checksums here, or the fuzzer would never reach the
// code behind those.

#include "tests/fuzz/read_recording.h"
#include "trace/write/block.h"

#define NEXT_BLOCK \
	"\xfe\xfd" \
	"BLK"
#define INFO_LINES "\xfe\xfdMETA"
#define NEXT_SECTION \
	"\xfe\xfd"   \
	"S"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// A block of type 0 stands for damage, and goes into the file as it is.
static void append_block(GByteArray *file, struct block_builder *builder, struct span text)
{
	if (!text.size || text.bytes[0] == 0) {
		g_byte_array_append(file, text.bytes, text.size);
		return;
	}
	struct block_header header = { 0 };
	struct span start = take_until(&text, NEXT_SECTION);
	size_t skipped = offsetof(struct block_header, type);
	memcpy((char *)&header + skipped, start.bytes, MIN(start.size, sizeof(header) - skipped));

	struct section sections[BLOCK_MAX_SECTIONS];
	for (header.section_count = 0; text.size && header.section_count < BLOCK_MAX_SECTIONS;) {
		struct span section = take_until(&text, NEXT_SECTION);
		sections[header.section_count++] = (struct section){ section.bytes, section.size };
	}
	const struct block_header *block = block_build(builder, header, sections);
	g_byte_array_append(file, (const uint8_t *)block, block_size(block));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	scoped(block_builder) builder = block_builder_create();
	g_autoptr(GByteArray) file = g_byte_array_new();
	struct span lines = { data + 1, size - 1 };
	for (struct span rest = take_until(&lines, INFO_LINES); rest.size;)
		append_block(file, builder, take_until(&rest, NEXT_BLOCK));

	g_autofree char *info = g_strdup_printf(INFO_MAGIC "%d\nfinished=true\n%.*s", FORMAT_VERSION,
						(int)lines.size, (const char *)lines.bytes);
	g_autofree char *directory = g_dir_make_tmp("uftrace-fuzz-XXXXXX", NULL);
	write_file(directory, INFO_FILE, info, strlen(info));
	write_file(directory, BLOCKS_FILE, file->data, file->len);
	read_recording(directory, data[0]);
	return 0;
}
