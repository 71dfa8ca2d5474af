#include "record/remote/sender.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <string.h>

#include "record/clock.h"
#include "record/remote/wire.h"
#include "utils/log.h"

// The program may be waiting for us all this time.
#define STALL_TIMEOUT_NS 15000000000ULL
#define MAX_UNCONFIRMED_BYTES (64U << 20)
#define SIGNS_OF_LIFE_PER_TIMEOUT 4

struct sender {
	GMutex lock;
	const struct remote_options *options;
	const char *path;
	char *remote_name;
	struct info info;
	uint64_t max_size;
	struct writer_totals totals; // not counting `local`

	int socket; // -1 once the connection is lost
	uint64_t quiet_interval, last_sent;
	uint16_t last_answer;

	GPtrArray *descriptions; // the confirmed blocks that give meaning to later chunks
	GQueue unconfirmed;
	uint64_t unconfirmed_bytes;
	uint64_t confirmed; // blocks
	struct writer *local;
};

static struct error *connect_to_host(struct sender *sender)
{
	g_autofree char *port = g_strdup_printf("%u", sender->options->port);
	struct addrinfo *addresses;
	int failure = getaddrinfo(sender->options->host, port,
				  &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &addresses);
	if (failure)
		return error_create("%s", gai_strerror(failure));
	for (const struct addrinfo *address = addresses; address && sender->socket < 0;
	     address = address->ai_next) {
		scoped_fd fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
		wire_set_timeout(fd, STALL_TIMEOUT_NS);
		setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ true }, sizeof(int));
		if (!connect(fd, address->ai_addr, address->ai_addrlen))
			sender->socket = g_steal_fd(&fd);
		failure = errno == EINPROGRESS ? ETIMEDOUT : errno;
	}
	freeaddrinfo(addresses);
	return sender->socket < 0 ? error_create("%s; is `uftrace recv` running there?", g_strerror(failure))
				  : NULL;
}

static void confirm(struct sender *sender, uint64_t count)
{
	for (; sender->confirmed < count && sender->unconfirmed.length; sender->confirmed++) {
		struct block_header *block = g_queue_pop_head(&sender->unconfirmed);
		sender->unconfirmed_bytes -= block_size(block);
		if (block->type == BLOCK_CHUNK || block->type == BLOCK_SYSTEM)
			g_free(block);
		else
			g_ptr_array_add(sender->descriptions, block);
	}
}

static struct error *take_answer(struct sender *sender)
{
	scoped_message answer = { 0 };
	struct error *err = wire_receive(sender->socket, WIRE_MAX_TEXT, &answer);
	if (err)
		return err;
	uint64_t number;
	const char *text = message_number(&answer, &number);
	sender->last_answer = answer.type;
	if (answer.type == MESSAGE_NONE)
		return error_create("the receiver closed the connection");
	if (text && answer.type == MESSAGE_REFUSED)
		return error_create("the receiver says: %s", text);
	if (text && answer.type == MESSAGE_ACCEPTED && !sender->remote_name) {
		sender->remote_name = g_strdup(text);
		sender->quiet_interval = number / SIGNS_OF_LIFE_PER_TIMEOUT;
		wire_set_timeout(sender->socket, MIN(number, STALL_TIMEOUT_NS));
		return NULL;
	}
	if (!text || !sender->remote_name ||
	    (answer.type != MESSAGE_STORED && answer.type != MESSAGE_COMPLETE))
		return error_create("the receiver's answer makes no sense");
	confirm(sender, number);
	return NULL;
}

static struct error *take_answers(struct sender *sender)
{
	struct error *err = NULL;
	while (!err && (sender->unconfirmed_bytes > MAX_UNCONFIRMED_BYTES || wire_has_input(sender->socket)))
		err = take_answer(sender);
	return err;
}

static struct error *transmit(struct sender *sender, enum message_type type, const void *payload, size_t size)
{
	sender->last_sent = clock_monotonic_ns();
	scoped(error) err = wire_send(sender->socket, type, payload, size);
	// After a failure too: the receiver's last words tell what it has, and maybe why it stopped.
	struct error *answer = type != MESSAGE_END || err ? take_answers(sender) : NULL;
	return answer ? answer : g_steal_pointer(&err);
}

static struct error *send_info(struct sender *sender, const struct info *info)
{
	g_autofree char *text = info_to_text(info);
	const char *lines = strchr(text, '\n') + 1;
	info_clear(&sender->info);
	info_parse(&sender->info, lines);
	return transmit(sender, MESSAGE_INFO, lines, strlen(lines));
}

static struct error *greet(struct sender *sender, const struct info *info)
{
	g_autofree char *name = g_path_get_basename(sender->path);
	// If this fails, the answer tells more.
	error_destroy(wire_send_number(sender->socket, MESSAGE_HELLO, WIRE_VERSION, name));
	struct error *err = take_answer(sender);
	if (err && sender->last_answer != MESSAGE_REFUSED)
		return error_wrap(err, "no answer (the original uftrace's recv gives none)");
	return err ? err : send_info(sender, info);
}

struct error *sender_create(const struct remote_options *options, const char *path, uint64_t max_size,
			    const struct info *info, struct sender **ret)
{
	scoped(sender) sender = g_new(struct sender, 1);
	*sender = (struct sender){ .options = options,
				   .path = path,
				   .max_size = max_size,
				   .socket = -1,
				   .descriptions = g_ptr_array_new_with_free_func(g_free) };
	g_mutex_init(&sender->lock);
	struct error *err = connect_to_host(sender);
	if (err || (err = greet(sender, info)))
		return error_wrap(err, "cannot send to %s port %u", options->host, options->port);
	*ret = g_steal_pointer(&sender);
	return NULL;
}

void sender_destroy(struct sender *sender)
{
	if (!sender)
		return;
	fd_release(&sender->socket);
	writer_destroy(sender->local);
	g_queue_clear_full(&sender->unconfirmed, g_free);
	g_ptr_array_unref(sender->descriptions);
	info_clear(&sender->info);
	g_free(sender->remote_name);
	g_mutex_clear(&sender->lock);
	g_free(sender);
}

// Takes `cause`, and does nothing if that is NULL.
static void go_local(struct sender *sender, struct error *cause)
{
	scoped(error) err = cause;
	if (!err)
		return;
	close(g_steal_fd(&sender->socket));
	scoped(error) failure = writer_create(sender->path, sender->max_size, &sender->info, &sender->local);
	log_note("lost the connection to %s (%s); %s%s", sender->options->host, error_message(err),
		 failure ? "" : "the rest of the recording goes into ",
		 failure ? error_message(failure) : sender->path);
	if (failure)
		sender->totals.stop_reason = "the connection was lost";

	for (guint i = 0; sender->local && i < sender->descriptions->len; i++)
		writer_add(sender->local, sender->descriptions->pdata[i]);
	for (struct block_header *block; (block = g_queue_pop_head(&sender->unconfirmed)); g_free(block)) {
		sender->totals.calls -= block->calls;
		sender->totals.bytes -= block_size(block);
		if (sender->local)
			writer_add(sender->local, block);
		else
			sender->totals.dropped_calls += block->calls;
	}
}

void sender_add(struct sender *sender, const struct block_header *block)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&sender->lock);
	struct writer_totals *totals = &sender->totals;
	size_t size = block_size(block);
	if (sender->local) {
		writer_add(sender->local, block);
		return;
	}
	if (!totals->stop_reason && sender->max_size && totals->bytes + size > sender->max_size)
		totals->stop_reason = "the recording reached --max-size";
	if (totals->stop_reason) {
		totals->dropped_calls += block->calls;
		return;
	}
	totals->calls += block->calls;
	totals->bytes += size;
	sender->unconfirmed_bytes += size;
	g_queue_push_tail(&sender->unconfirmed, g_memdup2(block, size));
	go_local(sender, transmit(sender, MESSAGE_BLOCK, block, size));
}

struct writer_totals sender_totals(struct sender *sender)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&sender->lock);
	if (sender->socket >= 0 && clock_monotonic_ns() - sender->last_sent > sender->quiet_interval)
		go_local(sender, transmit(sender, MESSAGE_ALIVE, NULL, 0));
	if (!sender->local)
		return sender->totals;
	struct writer_totals totals = writer_totals(sender->local);
	totals.calls += sender->totals.calls;
	totals.bytes += sender->totals.bytes;
	return totals;
}

static struct error *complete(struct sender *sender, const struct info *info)
{
	struct error *err = send_info(sender, info);
	if (!err)
		err = transmit(sender, MESSAGE_END, NULL, 0);
	while (!err && sender->last_answer != MESSAGE_COMPLETE)
		err = take_answer(sender);
	return err;
}

struct error *sender_finish(struct sender *sender, const struct info *info)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&sender->lock);
	if (sender->socket >= 0)
		go_local(sender, complete(sender, info));
	if (sender->local) {
		log_note("the first %" G_GUINT64_FORMAT " calls are in %s on %s, and the rest here in %s",
			 sender->totals.calls, sender->remote_name, sender->options->host, sender->path);
		return writer_set_info(sender->local, info);
	}
	if (sender->socket < 0)
		log_note("only the first %" G_GUINT64_FORMAT " calls are sure to be in %s on %s",
			 sender->totals.calls, sender->remote_name, sender->options->host);
	else if (isatty(STDERR_FILENO))
		log_note("sent %" G_GUINT64_FORMAT " calls to %s, which keeps them in %s",
			 sender->totals.calls, sender->options->host, sender->remote_name);
	return NULL;
}
