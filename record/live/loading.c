#include "record/live/loading.h"

#include <dlfcn.h>
#include <string.h>

#include "abi/lttng.h"
#include "abi/python.h"
#include "abi/takeover.h"
#include "abi/tracepoint.h"
#include "record/clock.h"
#include "record/live/safe_call.h"

// A C function may hold Python's lock for any time. Tracing then begins when it lets go.
#define PYTHON_WAIT_NS 2000000000
#define PYTHON_POLL_US 1000

static uint64_t libc_function(const struct tracee *tracee, const char *name)
{
	return image_export(images_named(tracee->images, "libc.so."), name);
}

struct error *library_load(struct tracee *tracee, const char *path)
{
	if (images_named(tracee->images, LIBRARY_NAME))
		return NULL;
	if (!libc_function(tracee, "dlopen"))
		return error_create(
			"it does not use glibc 2.34 or later; start it with uftrace record instead");
	g_autofree char *argument = g_strdup(path);
	struct error *err = safe_call(tracee, "libc.so.", "dlopen", argument, strlen(path) + 1, RTLD_NOW);
	if (err || images_named(tracee->images, LIBRARY_NAME))
		return err;
	return error_create("it cannot load %s; install uftrace where the process's user can read it, or "
			    "give --libmcount-path",
			    path);
}

static bool has_python(const struct images *images)
{
	for (guint i = 0; i < images->list->len; i++)
		if (image_export(&g_array_index(images->list, struct image, i), "Py_Initialize"))
			return true;
	return false;
}

struct error *library_start_python(struct tracee *tracee)
{
	if (!has_python(tracee->images))
		return NULL;
	uint64_t deadline = clock_monotonic_ns() + PYTHON_WAIT_NS;
	struct python_attach attach = { .pthread_create = libc_function(tracee, "pthread_create"),
					.pthread_detach = libc_function(tracee, "pthread_detach"),
					.result = TAKEOVER_BUSY };
	for (unsigned tries = 0; attach.result == TAKEOVER_BUSY; tries++) {
		if (tries && (!tracee_wait_for_retry(tracee, tries) || clock_monotonic_ns() > deadline))
			return error_create("its Python interpreter is not running; give --python=no");
		struct error *err =
			safe_call(tracee, LIBRARY_NAME, PYTHON_ATTACH_FUNCTION, &attach, sizeof(attach), 0);
		if (err)
			return err;
	}
	if (attach.result == TAKEOVER_FAILED)
		return error_create("it cannot start the thread that gets into Python; raise its limit of "
				    "processes, or give --python=no");
	for (uint32_t count; tracee_read(tracee, attach.waiting_threads, &count, sizeof(count)) && count &&
			     clock_monotonic_ns() < deadline;)
		g_usleep(PYTHON_POLL_US);
	return NULL;
}

// Its first tracepoint points back at it.
static bool is_provider(const struct tracee *tracee, uint64_t address, const uint8_t *bytes)
{
	struct ust_provider provider;
	struct ust_description first;
	uint64_t first_address;
	memcpy(&provider, bytes, sizeof(provider));
	return provider.major == TRACEPOINT_PROVIDER_MAJOR && provider.event_count &&
	       tracee_read(tracee, (uintptr_t)provider.events, &first_address, sizeof(first_address)) &&
	       tracee_read(tracee, first_address, &first, sizeof(first)) &&
	       (uintptr_t)first.provider == address;
}

// LTTng exports no list of them, and their symbols may be stripped. They are among their file's constants.
static void find_providers(const struct tracee *tracee, const struct image *image, GArray *updates)
{
	static const char *const sections[] = { ".data.rel.ro", ".rodata" };
	const struct elf_facts *facts = elf_file_facts(image->file);
	if (!image_is_named(image, TRACEPOINT_LIBRARY) &&
	    !g_strv_contains(facts->needed, TRACEPOINT_LIBRARY TRACEPOINT_LIBRARY_VERSION))
		return;
	struct provider_update update = { .dlopen = libc_function(tracee, "dlopen"),
					  .dlclose = libc_function(tracee, "dlclose"),
					  .bias = image->bias };
	g_strlcpy(update.path, image->is_program ? "" : facts->path, sizeof(update.path));
	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		struct elf_range range = elf_file_section(image->file, sections[i]);
		uint64_t start = image->bias + range.address;
		g_autofree uint8_t *bytes = g_malloc(range.size);
		if (!tracee_read(tracee, start, bytes, range.size))
			continue;
		for (size_t at = -start % sizeof(uint64_t); at + sizeof(struct ust_provider) <= range.size;
		     at += sizeof(uint64_t)) {
			update.provider = start + at;
			if (is_provider(tracee, update.provider, bytes + at))
				g_array_append_val(updates, update);
		}
	}
}

static struct error *update_provider(struct tracee *tracee, struct provider_update *update)
{
	return safe_call(tracee, LIBRARY_NAME, PROVIDER_UPDATE_FUNCTION, update, sizeof(*update), 0);
}

struct error *library_update_tracepoints(struct tracee *tracee)
{
	g_autoptr(GArray) updates = g_array_new(false, false, sizeof(struct provider_update));
	for (guint i = 0; i < tracee->images->list->len; i++)
		find_providers(tracee, &g_array_index(tracee->images->list, struct image, i), updates);
	struct error *err = NULL;
	for (guint i = 0; !err && i < updates->len; i++)
		err = update_provider(tracee, &g_array_index(updates, struct provider_update, i));
	return err;
}

struct error *library_disconnect_tracepoints(struct tracee *tracee)
{
	return images_named(tracee->images, TRACEPOINT_LIBRARY)
		       ? update_provider(tracee, &(struct provider_update){ 0 })
		       : NULL;
}
