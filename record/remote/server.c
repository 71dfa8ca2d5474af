#include "record/remote/server.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "record/remote/network.h"
#include "record/remote/transfer.h"
#include "record/remote/wire.h"
#include "utils/log.h"

// Each holds three descriptors, and a process may have 1024 by default.
#define MAX_SENDERS 256
#define MIN_IDLE_TIMEOUT_NS 1000000

struct server {
	const struct remote_options *options;
	const char *directory;
	char **command;
	GArray *networks;
	GArray *watched; // struct pollfd: the listening sockets, and at last the signals
	uint16_t port;
	sigset_t original_mask;

	GThreadPool *transfers;
	GThreadPool *commands; // one at a time, so that their output does not mix
	GMutex lock;
	GHashTable *sockets; // of the transfers that are running
};

struct client {
	int socket;
	char address[NI_MAXHOST];
};

static void server_clear(struct server *server)
{
	for (guint i = 0; i < server->watched->len; i++)
		close(g_array_index(server->watched, struct pollfd, i).fd);
	g_array_unref(server->watched);
	g_array_unref(server->networks);
	g_hash_table_unref(server->sockets);
	g_strfreev(server->command);
}

static void watch(struct server *server, int fd)
{
	struct pollfd descriptor = { .fd = fd, .events = POLLIN };
	g_array_append_val(server->watched, descriptor);
}

static struct error *read_options(struct server *server)
{
	const struct remote_options *options = server->options;
	for (guint i = 0; options->networks && i < options->networks->len; i++) {
		struct network network;
		struct error *err = network_parse(options->networks->pdata[i], &network);
		if (err)
			return error_wrap(err, "--allow");
		g_array_append_val(server->networks, network);
	}
	if (options->idle_timeout < MIN_IDLE_TIMEOUT_NS)
		return error_create("--idle-timeout is too short; try 90s");
	if (!options->command)
		return NULL;
	g_autoptr(GError) failure = NULL;
	if (!g_shell_parse_argv(options->command, NULL, &server->command, &failure))
		return error_create("--run-cmd: %s", failure->message);
	g_autofree char *program = g_find_program_in_path(server->command[0]);
	return program ? NULL : error_create("--run-cmd: there is no program '%s'", server->command[0]);
}

static struct error *open_listener(struct server *server, const struct addrinfo *address)
{
	if (!address_is_loopback(address->ai_addr) && !server->networks->len)
		return error_create(
			"whoever reaches it could write here; name the senders with --allow NETWORK, "
			"or stay on loopback and use an SSH tunnel");
	scoped_fd fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ true }, sizeof(int));
	if (address->ai_family == AF_INET6)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ true }, sizeof(int));
	// The port is at the same place in both families.
	struct sockaddr_in6 bound = { 0 };
	if (fd < 0 || bind(fd, address->ai_addr, address->ai_addrlen) || listen(fd, SOMAXCONN) ||
	    getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){ sizeof(bound) }))
		return error_create("%s%s", g_strerror(errno),
				    errno == EADDRINUSE ? "; choose another with --port" : "");
	server->port = ntohs(bound.sin6_port);
	watch(server, g_steal_fd(&fd));
	return NULL;
}

static struct error *listen_on(struct server *server, const char *host, GString *names)
{
	g_autofree char *port = g_strdup_printf("%u", server->port);
	struct addrinfo *address;
	int failure = getaddrinfo(host, port, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &address);
	struct error *err =
		failure ? error_create("%s", gai_strerror(failure)) : open_listener(server, address);
	if (!failure)
		freeaddrinfo(address);
	if (!err)
		g_string_append_printf(names, "%s%s", names->len ? " and " : "", host);
	return error_wrap(err, "cannot listen on %s port %s", host, port);
}

static struct error *listen_on_all(struct server *server, GString *names)
{
	const GPtrArray *addresses = server->options->addresses;
	struct error *err = addresses ? NULL : listen_on(server, "127.0.0.1", names);
	if (!addresses && !err)
		error_destroy(listen_on(server, "::1", names));
	for (guint i = 0; !err && addresses && i < addresses->len; i++)
		err = listen_on(server, addresses->pdata[i], names);
	return err;
}

static void restore_signals(gpointer mask)
{
	sigprocmask(SIG_SETMASK, mask, NULL);
}

// There is no shell, and the name travels only in the environment.
static void run_command(gpointer pointer, gpointer context)
{
	g_autofree char *path = pointer;
	struct server *server = context;
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), RECEIVED_VARIABLE, absolute, true);
	environment = g_environ_setenv(environment, "PAGER", "cat", true);
	g_autoptr(GError) failure = NULL;
	int status;
	if (!g_spawn_sync(NULL, server->command, environment, G_SPAWN_SEARCH_PATH, restore_signals,
			  &server->original_mask, NULL, NULL, &status, &failure) ||
	    !g_spawn_check_wait_status(status, &failure))
		log_note("--run-cmd for %s: %s", path, failure->message);
}

static void serve_client(gpointer pointer, gpointer context)
{
	g_autofree struct client *client = pointer;
	struct server *server = context;
	g_autofree char *path = NULL;
	scoped(error) err = transfer_receive(client->socket, server->options, server->directory, &path);
	g_mutex_lock(&server->lock);
	g_hash_table_remove(server->sockets, GINT_TO_POINTER(client->socket));
	close(client->socket);
	g_mutex_unlock(&server->lock);

	if (err && path)
		log_note("%s from %s is incomplete: %s", path, client->address, error_message(err));
	else if (err)
		log_note("nothing received from %s: %s", client->address, error_message(err));
	else
		log_note("received %s from %s", path, client->address);
	if (!err && server->command)
		g_thread_pool_push(server->commands, g_steal_pointer(&path), NULL);
}

static const char *reason_to_refuse(struct server *server, const struct sockaddr *address)
{
	bool is_allowed = !server->networks->len;
	for (guint i = 0; i < server->networks->len; i++)
		is_allowed |= network_contains(&g_array_index(server->networks, struct network, i), address);
	if (!is_allowed)
		return "--allow does not cover this address";
	return g_hash_table_size(server->sockets) >= MAX_SENDERS
		       ? "there are " G_STRINGIFY(MAX_SENDERS) " senders already"
		       : NULL;
}

static void accept_client(struct server *server, int listener)
{
	struct sockaddr_storage storage;
	struct sockaddr *address = (struct sockaddr *)&storage;
	socklen_t size = sizeof(storage);
	scoped_fd fd = accept4(listener, address, &size, SOCK_CLOEXEC);
	if (fd < 0 && errno != EAGAIN)
		g_usleep(G_USEC_PER_SEC / 10); // out of descriptors, most likely: do not spin
	if (fd < 0)
		return;
	g_autofree struct client *client = g_new0(struct client, 1);
	getnameinfo(address, size, client->address, sizeof(client->address), NULL, 0, NI_NUMERICHOST);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ true }, sizeof(int));

	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&server->lock);
	const char *reason = reason_to_refuse(server, address);
	if (reason) {
		log_note("refused %s: %s", client->address, reason);
		error_destroy(wire_send_number(fd, MESSAGE_REFUSED, 0, reason));
		return;
	}
	client->socket = g_steal_fd(&fd);
	g_hash_table_add(server->sockets, GINT_TO_POINTER(client->socket));
	g_thread_pool_push(server->transfers, g_steal_pointer(&client), NULL);
}

static void accept_until_stopped(struct server *server)
{
	struct pollfd *watched = (void *)server->watched->data;
	guint listeners = server->watched->len - 1;
	while (!watched[listeners].revents) {
		poll(watched, listeners + 1, -1);
		for (guint i = 0; i < listeners; i++)
			if (watched[i].revents)
				accept_client(server, watched[i].fd);
	}
	struct signalfd_siginfo signal;
	if (read(watched[listeners].fd, &signal, sizeof(signal)) > 0)
		log_debug("uftrace", "stopping on signal %u", signal.ssi_signo);
}

// Each transfer still tells its sender how much is stored.
static void end_transfers(struct server *server)
{
	wire_stop_receiving();
	g_mutex_lock(&server->lock);
	GHashTableIter sockets;
	g_hash_table_iter_init(&sockets, server->sockets);
	for (gpointer socket; g_hash_table_iter_next(&sockets, &socket, NULL);)
		shutdown(GPOINTER_TO_INT(socket), SHUT_RD);
	g_mutex_unlock(&server->lock);
	// A second signal now ends the process, in case a command does not end.
	restore_signals(&server->original_mask);
	g_thread_pool_free(server->transfers, false, true);
	g_thread_pool_free(server->commands, false, true);
}

struct error *server_run(const struct remote_options *options, const char *directory)
{
	__attribute__((cleanup(server_clear))) struct server server = {
		.options = options,
		.directory = directory,
		.networks = g_array_new(false, false, sizeof(struct network)),
		.watched = g_array_new(false, false, sizeof(struct pollfd)),
		.port = options->port,
		.sockets = g_hash_table_new(NULL, NULL),
	};
	g_autoptr(GString) names = g_string_new(NULL);
	struct error *err = read_options(&server);
	if (err || (err = listen_on_all(&server, names)))
		return err;
	if (g_mkdir_with_parents(directory, 0700) || access(directory, W_OK))
		return error_from_errno("cannot keep recordings in %s", directory);

	sigset_t stopping;
	sigemptyset(&stopping);
	sigaddset(&stopping, SIGINT);
	sigaddset(&stopping, SIGTERM);
	sigprocmask(SIG_BLOCK, &stopping, &server.original_mask);
	watch(&server, signalfd(-1, &stopping, SFD_CLOEXEC));
	server.transfers = g_thread_pool_new(serve_client, &server, -1, false, NULL);
	server.commands = g_thread_pool_new(run_command, &server, 1, false, NULL);
	log_note("listening on %s port %u", names->str, server.port);
	accept_until_stopped(&server);
	end_transfers(&server);
	return NULL;
}
