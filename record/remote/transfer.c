#include "record/remote/transfer.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "record/remote/legacy_transfer.h"
#include "trace/write/writer.h"

#define GREETING_TIMEOUT_NS 10000000000ULL
#define MAX_NAME_LENGTH 200
#define MAX_NAMESAKES 1000000
#define MAX_INFO_SIZE (8U << 20)
// The sender keeps each block until it is confirmed.
#define CONFIRM_BYTES (1U << 20)
#define LAST_WORDS_TIMEOUT_NS 200000000

// The last component, in characters that mean nothing to a shell or to an option parser.
static char *safe_name(const char *given)
{
	g_autofree char *last = g_path_get_basename(given);
	const char *start = last + strspn(last, "./-");
	return g_strcanon(g_strndup(*start ? start : DEFAULT_DIRECTORY, MAX_NAME_LENGTH),
			  G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-", '_');
}

static struct error *create_directory(const char *parent, const char *given, char **ret)
{
	g_autofree char *name = safe_name(given);
	g_autofree char *first =
		g_str_equal(parent, ".") ? g_strdup(name) : g_build_filename(parent, name, NULL);
	for (unsigned number = 0; number < MAX_NAMESAKES; number++) {
		g_autofree char *path = number ? g_strdup_printf("%s.%u", first, number) : g_strdup(first);
		if (!mkdir(path, 0700)) {
			*ret = g_steal_pointer(&path);
			return NULL;
		}
		if (errno != EEXIST)
			break;
	}
	return error_from_errno("cannot create a directory for %s", name);
}

static struct error *store_info(struct writer *writer, const struct message *message)
{
	if (message->payload->len > MAX_INFO_SIZE)
		return error_create("the info file is over the limit of %u bytes", MAX_INFO_SIZE);
	struct info info = { 0 };
	info_parse(&info, (const char *)message->payload->data);
	struct error *err = writer_set_info(writer, &info);
	info_clear(&info);
	return err;
}

// Readers check the rest.
static struct error *store_block(struct writer *writer, const struct message *message)
{
	const struct block_header *block = (const void *)message->payload->data;
	if (message->payload->len < sizeof(*block) || block->magic != BLOCK_MAGIC ||
	    block_size(block) != message->payload->len)
		return error_create("a block is damaged");
	writer_add(writer, block);
	const char *stop_reason = writer_totals(writer).stop_reason;
	return stop_reason ? error_create("%s", stop_reason) : NULL;
}

static struct error *receive_blocks(int socket, struct writer *writer, struct message *message,
				    uint64_t *stored)
{
	uint64_t unconfirmed = 0;
	struct error *err;
	while (!(err = wire_receive(socket, WIRE_MAX_MESSAGE, message)) && message->type != MESSAGE_END) {
		if (message->type == MESSAGE_BLOCK) {
			err = store_block(writer, message);
			*stored += !err;
			unconfirmed += message->payload->len;
		} else if (message->type == MESSAGE_INFO) {
			err = store_info(writer, message);
		} else if (message->type != MESSAGE_ALIVE) {
			err = message_unexpected(message);
		}
		if (err)
			break;
		if (unconfirmed && (unconfirmed >= CONFIRM_BYTES || !wire_has_input(socket))) {
			error_destroy(wire_send_number(socket, MESSAGE_STORED, *stored, ""));
			unconfirmed = 0;
		}
	}
	return err;
}

static struct error *receive_ours(int socket, const struct remote_options *options, const char *parent,
				  struct message *message, char **path)
{
	uint64_t version = 0, stored = 0;
	const char *name = message_number(message, &version);
	if (!name || version != WIRE_VERSION)
		return error_create(
			"only version %u of the protocol is known; use the same uftrace on both sides",
			WIRE_VERSION);
	scoped(writer) writer = NULL;
	struct error *err = create_directory(parent, name, path);
	if (err || (err = writer_create(*path, options->max_size, &(struct info){ 0 }, &writer)))
		return err;
	g_autofree char *own_name = g_path_get_basename(*path);
	error_destroy(wire_send_number(socket, MESSAGE_ACCEPTED, options->idle_timeout, own_name));
	err = receive_blocks(socket, writer, message, &stored);
	wire_set_timeout(socket, LAST_WORDS_TIMEOUT_NS);
	error_destroy(wire_send_number(socket, err ? MESSAGE_STORED : MESSAGE_COMPLETE, stored, ""));
	return err;
}

struct error *transfer_receive(int socket, const struct remote_options *options, const char *parent,
			       char **path)
{
	scoped_message message = { 0 };
	wire_set_timeout(socket, MIN(options->idle_timeout, GREETING_TIMEOUT_NS));
	struct error *err = wire_receive(socket, WIRE_MAX_TEXT, &message);
	if (err)
		return err;
	wire_set_timeout(socket, options->idle_timeout);
	if (message.type == MESSAGE_LEGACY_NAME) {
		err = create_directory(parent, (const char *)message.payload->data, path);
		return err ? err : legacy_transfer_receive(socket, *path, options->max_size);
	}
	if (message.type != MESSAGE_HELLO)
		return message_unexpected(&message);
	if ((err = receive_ours(socket, options, parent, &message, path)))
		error_destroy(wire_send_number(socket, MESSAGE_REFUSED, 0, error_message(err)));
	return err;
}
