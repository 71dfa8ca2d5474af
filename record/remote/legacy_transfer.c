#include "record/remote/legacy_transfer.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "trace/legacy/legacy.h"
#include "trace/write/directory.h"
#include "trace/write/writer.h"

#define MAX_FILES 200000

struct receiver {
	int directory;
	uint64_t max_size, size;
	uint32_t file_count;
};

static struct error *append(struct receiver *receiver, const char *name, const uint8_t *bytes, size_t size)
{
	receiver->size += size;
	if (receiver->max_size && receiver->size > receiver->max_size)
		return error_create("the recording reached --max-size");
	if (disk_would_fill(receiver->directory, size))
		return error_create("the disk is nearly full");
	scoped_fd file = openat(receiver->directory, name, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
	if (file < 0 && ++receiver->file_count > MAX_FILES)
		return error_create("the recording is over the limit of %u files", MAX_FILES);
	if (file < 0)
		file = directory_create_file(receiver->directory, name);
	if (file < 0 || !write_all_at(file, bytes, size, lseek(file, 0, SEEK_END)))
		return error_from_errno("cannot write %s", name);
	return NULL;
}

static struct error *append_info(struct receiver *receiver, GByteArray *payload)
{
	struct legacy_header *header = (void *)payload->data;
	if (payload->len < sizeof(*header))
		return error_create("the info file is cut short");
	if (header->byte_order == ELFDATA2LSB) {
		header->version = GUINT32_SWAP_LE_BE(header->version);
		header->header_size = GUINT16_SWAP_LE_BE(header->header_size);
		header->features = GUINT64_SWAP_LE_BE(header->features);
		header->info_mask = GUINT64_SWAP_LE_BE(header->info_mask);
		header->max_stack = GUINT16_SWAP_LE_BE(header->max_stack);
	}
	return append(receiver, INFO_FILE, payload->data, payload->len);
}

static bool is_plain_name(const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (name[i] == '/' || g_ascii_iscntrl(name[i]))
			return false;
	return g_utf8_validate(name, -1, NULL) && directory_is_legacy_file(name);
}

// The payload starts with a tid, a processor's number or the length of a name.
static struct error *append_numbered(struct receiver *receiver, const struct message *message)
{
	uint32_t number;
	if (message->payload->len < sizeof(number))
		return error_create("a message is cut short");
	memcpy(&number, message->payload->data, sizeof(number));
	number = g_ntohl(number);
	const uint8_t *bytes = message->payload->data + sizeof(number);
	size_t size = message->payload->len - sizeof(number);
	if (message->type != MESSAGE_LEGACY_FILE) {
		const char *prefix = message->type == MESSAGE_LEGACY_KERNEL ? "kernel-cpu"
				     : message->type == MESSAGE_LEGACY_PERF ? "perf-cpu"
									    : "";
		g_autofree char *name = g_strdup_printf("%s%u.dat", prefix, number);
		return append(receiver, name, bytes, size);
	}
	if (number > MIN(size, NAME_MAX))
		return error_create("a file's name is too long");
	g_autofree char *name = g_strndup((const char *)bytes, number);
	if (!is_plain_name(name, number))
		return error_create("'%s' is not the name of a recording's file", name);
	return append(receiver, name, bytes + number, size - number);
}

struct error *legacy_transfer_receive(int socket, const char *path, uint64_t max_size)
{
	scoped_fd directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (directory < 0)
		return error_from_errno("cannot open %s", path);
	struct receiver receiver = { .directory = directory, .max_size = max_size };
	scoped_message message = { 0 };
	struct error *err = NULL;
	while (!err && !(err = wire_receive(socket, WIRE_MAX_MESSAGE, &message)) &&
	       message.type != MESSAGE_END) {
		if (message.type <= MESSAGE_LEGACY_NAME || message.type > MESSAGE_LEGACY_FILE)
			return message_unexpected(&message);
		err = message.type == MESSAGE_LEGACY_INFO ? append_info(&receiver, message.payload)
							  : append_numbered(&receiver, &message);
	}
	return err;
}
