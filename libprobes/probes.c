// Connects probes to markers. Firing takes no lock: a thread counts itself in on the marker and follows its
// links. Detaching takes a link out, and frees it once each of the marker's two counts has been seen at 0.
#include <errno.h>
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libprobes/sites.h"

#define EXPORTED __attribute__((visibility("default")))
#define WAIT_MICROSECONDS 50

struct attachment {
	struct attachment *next;
	struct uftrace_marker wanted; // its format may be NULL
	uftrace_probe *probe;
	void *data;
};

struct link {
	struct link *next;
	const struct attachment *attachment;
	struct marker *marker;
	struct link *next_removed;
};

// Never freed: the sites of a file point here, and get the same one if the file is loaded again.
struct marker {
	void (*fire)(struct marker *marker, ...); // first: a site jumps through it
	struct link *links;
	long readers[2];
	unsigned new_readers; // which count they use, so that the other one can drain
	unsigned last_visit;
	struct uftrace_marker public;
	struct marker *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct attachment *attachments;
static struct marker *markers;
static __thread unsigned probes_running __attribute__((tls_model("initial-exec")));

struct reader {
	long *count;
	int saved_errno;
};

static void reader_leave(const struct reader *reader)
{
	probes_running--;
	__atomic_fetch_sub(reader->count, 1, __ATOMIC_RELEASE);
	errno = reader->saved_errno;
}

static void fire(struct marker *marker, ...)
{
	__attribute__((cleanup(reader_leave))) const struct reader reader = {
		&marker->readers[__atomic_load_n(&marker->new_readers, __ATOMIC_RELAXED)], errno
	};
	__atomic_fetch_add(reader.count, 1, __ATOMIC_SEQ_CST);
	probes_running++;
	for (struct link *const *next = &marker->links, *link;
	     (link = __atomic_load_n(next, __ATOMIC_SEQ_CST)); next = &link->next) {
		va_list arguments;
		va_start(arguments, marker);
		link->attachment->probe(&marker->public, link->attachment->data, arguments);
		va_end(arguments);
	}
}

static void wait_for_readers(struct marker *marker)
{
	for (unsigned side = 0; side < 2; side++) {
		while (__atomic_load_n(&marker->readers[side], __ATOMIC_SEQ_CST) > 0) {
			__atomic_store_n(&marker->new_readers, !side, __ATOMIC_RELAXED);
			usleep(WAIT_MICROSECONDS);
		}
	}
}

static bool has_same_name(const struct uftrace_marker *a, const struct uftrace_marker *b)
{
	return !strcmp(a->name, b->name) && !strcmp(a->provider, b->provider);
}

static bool is_for(const struct attachment *attachment, const struct uftrace_marker *marker)
{
	const char *format = attachment->wanted.format;
	return has_same_name(&attachment->wanted, marker) &&
	       (!format || !marker->format || !strcmp(format, marker->format));
}

// Zeros, with a copy of `from` at `position` and its strings after the end.
static void *allocate_with_copy(size_t size, size_t position, const struct uftrace_marker *from)
{
	struct uftrace_marker copy = *from;
	const char **texts[] = { &copy.provider, &copy.name, &copy.format, &copy.file, NULL };
	size_t total = size;
	for (const char ***text = texts; *text; text++)
		total += **text ? strlen(**text) + 1 : 0;
	char *block = calloc(1, total);
	if (!block)
		return NULL;
	for (const char ***text = texts; *text; text++) {
		size_t length = **text ? strlen(**text) + 1 : 0;
		**text = length ? memcpy(block + size, **text, length) : NULL;
		size += length;
	}
	memcpy(block + position, &copy, sizeof(copy));
	return block;
}

static struct marker *marker_of(const struct site *site)
{
	const struct uftrace_marker *wanted = &site->marker;
	struct marker *marker = *site->handler;
	if (marker)
		return marker;
	for (marker = markers; marker; marker = marker->next)
		if (marker->public.line == wanted->line && has_same_name(&marker->public, wanted) &&
		    !strcmp(marker->public.format, wanted->format) &&
		    !strcmp(marker->public.file, wanted->file))
			break;
	if (!marker &&
	    (marker = allocate_with_copy(sizeof(*marker), offsetof(struct marker, public), wanted))) {
		marker->fire = fire;
		marker->next = markers;
		markers = marker;
	}
	__atomic_store_n(site->handler, marker, __ATOMIC_RELEASE);
	return marker;
}

static struct link **find_link(struct marker *marker, const struct attachment *attachment)
{
	struct link **link = &marker->links;
	while (*link && (*link)->attachment != attachment)
		link = &(*link)->next;
	return link;
}

static int add_link(struct marker *marker, const struct attachment *attachment)
{
	struct link **end = marker ? find_link(marker, attachment) : NULL;
	if (end && *end)
		return 0;
	struct link *link = end ? malloc(sizeof(*link)) : NULL;
	if (!link)
		return -ENOMEM;
	*link = (struct link){ .attachment = attachment, .marker = marker };
	__atomic_store_n(end, link, __ATOMIC_SEQ_CST);
	return 0;
}

static int update_site(const struct site *site, void *first_error)
{
	int result = 0;
	bool is_wanted = false;
	for (const struct attachment *attachment = attachments; !result && attachment;
	     attachment = attachment->next) {
		if (!is_for(attachment, &site->marker))
			continue;
		is_wanted = true;
		result = site->gate ? 0 : add_link(marker_of(site), attachment);
	}
	if (site->gate && (is_wanted || *site->is_wanted))
		result = site_switch_gate(site, is_wanted);
	*(int *)first_error = *(int *)first_error ? *(int *)first_error : result;
	return 0;
}

// Makes the loaded files follow `attachments`.
static int update_sites(void)
{
	int result = 0;
	sites_visit(update_site, &result);
	return result;
}

static struct attachment **find_attachment(const struct attachment *wanted)
{
	struct attachment **found = &attachments;
	while (*found && ((*found)->probe != wanted->probe || (*found)->data != wanted->data ||
			  !has_same_name(&(*found)->wanted, &wanted->wanted)))
		found = &(*found)->next;
	return found;
}

// Gives the links that it had.
static struct link *remove_attachment(struct attachment **place)
{
	const struct attachment *attachment = *place;
	struct link *removed = NULL;
	*place = attachment->next;
	for (struct marker *marker = markers; marker; marker = marker->next) {
		struct link **link_place = find_link(marker, attachment), *link = *link_place;
		if (!link)
			continue;
		__atomic_store_n(link_place, link->next, __ATOMIC_SEQ_CST);
		link->next_removed = removed;
		removed = link;
	}
	update_sites();
	return removed;
}

// Without the lock, since a probe may be waiting for it.
static void free_when_unused(struct attachment *attachment, struct link *links)
{
	for (struct link *next; links; links = next) {
		next = links->next_removed;
		wait_for_readers(links->marker);
		free(links);
	}
	free(attachment);
}

struct format_check {
	const struct attachment *attachment;
	bool has_other_format;
};

static int has_wanted_format(const struct site *site, void *context)
{
	struct format_check *check = context;
	check->has_other_format |= !site->gate && has_same_name(&check->attachment->wanted, &site->marker);
	return !site->gate && is_for(check->attachment, &site->marker);
}

EXPORTED int uftrace_probe_attach(const char *provider, const char *name, const char *format,
				  uftrace_probe *probe, void *data)
{
	struct attachment wanted = { .wanted = { provider, name, format }, .probe = probe, .data = data };
	struct format_check check = { .attachment = &wanted };
	if (!provider || !name || !probe ||
	    (!sites_visit(has_wanted_format, &check) && check.has_other_format))
		return -EINVAL;
	struct attachment *attachment =
		allocate_with_copy(sizeof(wanted), offsetof(struct attachment, wanted), &wanted.wanted);
	if (!attachment)
		return -ENOMEM;
	attachment->probe = probe;
	attachment->data = data;

	pthread_mutex_lock(&lock);
	struct attachment **end = find_attachment(attachment);
	int result = -EEXIST;
	if (!*end) {
		*end = attachment;
		result = update_sites();
	}
	struct link *links = result && *end == attachment ? remove_attachment(end) : NULL;
	pthread_mutex_unlock(&lock);
	if (result && !(links && probes_running))
		free_when_unused(attachment, links);
	return result;
}

EXPORTED int uftrace_probe_detach(const char *provider, const char *name, uftrace_probe *probe, void *data)
{
	if (!provider || !name || probes_running)
		return probes_running ? -EDEADLK : -EINVAL;
	pthread_mutex_lock(&lock);
	struct attachment **place = find_attachment(
		&(struct attachment){ .wanted = { provider, name }, .probe = probe, .data = data });
	struct attachment *attachment = *place;
	struct link *links = attachment ? remove_attachment(place) : NULL;
	pthread_mutex_unlock(&lock);
	free_when_unused(attachment, links);
	return attachment ? 0 : -ENOENT;
}

struct listing {
	const struct uftrace_marker **items;
	size_t count, capacity;
	unsigned visit;
};

static int list_site(const struct site *site, void *context)
{
	struct listing *listing = context;
	if (site->gate)
		return 0;
	struct marker *marker = marker_of(site);
	if (!marker)
		return -ENOMEM;
	if (listing->count == listing->capacity) {
		listing->capacity = 2 * listing->capacity + 64;
		void *items = reallocarray(listing->items, listing->capacity, sizeof(void *));
		if (!items)
			return -ENOMEM;
		listing->items = items;
	}
	if (marker->last_visit != listing->visit)
		listing->items[listing->count++] = &marker->public;
	marker->last_visit = listing->visit;
	return 0;
}

// Listed first, so that `visit` may attach probes.
EXPORTED int uftrace_markers_visit(int (*visit)(const struct uftrace_marker *marker, void *data), void *data)
{
	static unsigned visits;
	pthread_mutex_lock(&lock);
	struct listing listing = { .visit = ++visits };
	int result = sites_visit(list_site, &listing);
	pthread_mutex_unlock(&lock);
	for (size_t i = 0; !result && i < listing.count; i++)
		result = visit(listing.items[i], data);
	free(listing.items);
	return result;
}

EXPORTED void uftrace_markers_loaded_(void)
{
	pthread_mutex_lock(&lock);
	if (attachments)
		update_sites();
	pthread_mutex_unlock(&lock);
}

static void before_fork(void)
{
	pthread_mutex_lock(&lock);
}

static void after_fork(void)
{
	pthread_mutex_unlock(&lock);
}

// The other threads' probes will never return here. A fork from within a probe keeps all counts.
static void after_fork_in_child(void)
{
	for (struct marker *marker = markers; marker && !probes_running; marker = marker->next)
		marker->readers[0] = marker->readers[1] = 0;
	after_fork();
}

__attribute__((constructor)) static void start(void)
{
	pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
