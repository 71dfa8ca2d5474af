// An input is a byte that picks the command, then blocks. A block is the start of its header, then its
// sections. They get their checksums here, or the fuzzer would never reach the code behind those.

#include "tests/fuzz/read_recording.h"
#include "trace/write/block.h"

#define NEXT_BLOCK \
	"\xfe\xfd" \
	"BLK"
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
	for (struct span rest = { data + 1, size - 1 }; rest.size;)
		append_block(file, builder, take_until(&rest, NEXT_BLOCK));

	static const char info[] = INFO_MAGIC G_STRINGIFY(FORMAT_VERSION) "\nfinished=true\n";
	g_autofree char *directory = g_dir_make_tmp("uftrace-fuzz-XXXXXX", NULL);
	write_file(directory, INFO_FILE, info, strlen(info));
	write_file(directory, BLOCKS_FILE, file->data, file->len);
	read_recording(directory, data[0]);
	return 0;
}
