#include "record/remote/wire.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#define WIRE_MAGIC 0xface
// Memory follows what has arrived, not what a header claims.
#define READ_STEP (1U << 20)

struct header {
	uint16_t magic;
	uint16_t type;
	uint32_t size;
};

static gint is_stopping;

void wire_stop_receiving(void)
{
	g_atomic_int_set(&is_stopping, true);
}

void message_clear(struct message *message)
{
	g_clear_pointer(&message->payload, g_byte_array_unref);
}

void wire_set_timeout(int socket, uint64_t nanoseconds)
{
	struct timeval time = { nanoseconds / 1000000000, nanoseconds % 1000000000 / 1000 };
	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof(time));
	setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof(time));
}

bool wire_has_input(int socket)
{
	return poll(&(struct pollfd){ .fd = socket, .events = POLLIN }, 1, 0) > 0;
}

static struct error *error_of_socket(void)
{
	return error_create("%s", errno == EAGAIN ? "the connection timed out" : g_strerror(errno));
}

static struct error *send_all(int socket, const void *bytes, size_t size, int flags)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = send(socket, (const char *)bytes + done, size - done, flags | MSG_NOSIGNAL);
		if (count < 0 && errno != EINTR)
			return error_of_socket();
		done += MAX(count, 0);
	}
	return NULL;
}

struct error *wire_send(int socket, enum message_type type, const void *payload, size_t size)
{
	if (size > WIRE_MAX_MESSAGE)
		return error_create("a block of %zu bytes is too large to send", size);
	struct header header = { g_htons(WIRE_MAGIC), g_htons(type), g_htonl(size) };
	struct error *err = send_all(socket, &header, sizeof(header), size ? MSG_MORE : 0);
	return err ? err : send_all(socket, payload, size, 0);
}

struct error *wire_send_number(int socket, enum message_type type, uint64_t number, const char *text)
{
	number = GUINT64_TO_BE(number);
	g_autoptr(GString) payload = g_string_new_len((const char *)&number, sizeof(number));
	g_string_append(payload, text);
	return wire_send(socket, type, payload->str, MIN(payload->len, WIRE_MAX_TEXT));
}

// `is_closed`, if not NULL, is set when the connection ends before the first byte.
static struct error *read_all(int socket, void *bytes, size_t size, bool *is_closed)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = read(socket, (char *)bytes + done, size - done);
		if (g_atomic_int_get(&is_stopping))
			return error_create("recv was stopped");
		if (count < 0 && errno != EINTR)
			return error_of_socket();
		if (!count && !done && is_closed) {
			*is_closed = true;
			return NULL;
		}
		if (!count)
			return error_create("the connection was closed within a message");
		done += MAX(count, 0);
	}
	return NULL;
}

struct error *wire_receive(int socket, uint32_t max_size, struct message *message)
{
	struct header header = { 0 };
	bool is_closed = false;
	struct error *err = read_all(socket, &header, sizeof(header), &is_closed);
	if (err)
		return err;
	uint32_t size = g_ntohl(header.size);
	message->type = g_ntohs(header.type);
	if (!is_closed && (g_ntohs(header.magic) != WIRE_MAGIC || message->type == MESSAGE_NONE))
		return error_create("the peer does not speak uftrace's protocol");
	if (size > max_size)
		return error_create("a message of %u bytes is over the limit of %u", size, max_size);

	GByteArray *payload = message->payload = message->payload ? message->payload : g_byte_array_new();
	for (uint32_t done = 0, step; done < size; done += step) {
		step = MIN(size - done, READ_STEP);
		g_byte_array_set_size(payload, done + step);
		if ((err = read_all(socket, payload->data + done, step, NULL)))
			return err;
	}
	g_byte_array_set_size(payload, size + 1)->data[size] = '\0';
	payload->len = size;
	return NULL;
}

const char *message_number(const struct message *message, uint64_t *number)
{
	if (message->payload->len < sizeof(*number))
		return NULL;
	memcpy(number, message->payload->data, sizeof(*number));
	*number = GUINT64_FROM_BE(*number);
	return (const char *)message->payload->data + sizeof(*number);
}

struct error *message_unexpected(const struct message *message)
{
	return message->type == MESSAGE_NONE ? error_create("the connection was closed")
					     : error_create("unexpected message type %u", message->type);
}
