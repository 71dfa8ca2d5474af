#include "record/requests.h"

#include <string.h>

#include "record/events/tracepoints.h"
#include "record/live/mappings.h"
#include "record/process.h"
#include "record/python/python.h"
#include "utils/log.h"

struct program_image {
	struct session_record record;
	GArray *scope;     // uint32_t: module ids, in load order
	GHashTable *bases; // module id -> where it was last mapped
};

struct requests {
	struct segment *segment;
	struct planner *planner;
	struct store *store;
	struct drain *drain;
	struct python *python;
	GPtrArray *sessions;
	struct execs *execs;
	void (*before_first_plan)(void *context);
	void *context;
};

static void image_destroy(gpointer pointer)
{
	struct program_image *image = pointer;
	g_array_unref(image->scope);
	g_hash_table_unref(image->bases);
	g_free(image);
}

struct requests *requests_create(struct segment *segment, struct planner *planner, struct store *store,
				 struct drain *drain, struct execs *execs)
{
	struct requests *requests = g_new(struct requests, 1);
	*requests = (struct requests){ .segment = segment,
				       .planner = planner,
				       .store = store,
				       .drain = drain,
				       .python = python_create(planner, segment),
				       .sessions = g_ptr_array_new_with_free_func(image_destroy),
				       .execs = execs };
	return requests;
}

void requests_destroy(struct requests *requests)
{
	if (!requests)
		return;
	python_destroy(requests->python);
	g_ptr_array_unref(requests->sessions);
	g_free(requests);
}

void requests_before_first_plan(struct requests *requests, void (*function)(void *context), void *context)
{
	requests->before_first_plan = function;
	requests->context = context;
}

static uint64_t begin_session(struct requests *requests, uint32_t pid)
{
	execs_settle(requests->execs, pid, true);
	drain_release_process(requests->drain, pid);
	struct program_image *image = g_new(struct program_image, 1);
	*image = (struct program_image){
		.record = { .time = clock_read(&requests->segment->settings).nanoseconds,
			    .cookie = (uint64_t)g_random_int() << 32 | g_random_int(),
			    .id = requests->sessions->len,
			    .pid = pid },
		.scope = g_array_new(false, false, sizeof(uint32_t)),
		.bases = g_hash_table_new(NULL, NULL)
	};
	g_ptr_array_add(requests->sessions, image);
	return image->record.id;
}

static const char *second_string(const struct request *request)
{
	size_t length = strlen(request->text);
	return request->text + MIN(length + 1, sizeof(request->text) - 1);
}

static uint32_t add_module(struct requests *requests, struct program_image *image, uint32_t pid,
			   const struct module_query *query)
{
	bool is_executable = query->is_executable;
	if (g_str_has_prefix(query->path, "linux-vdso"))
		return 0;
	const char *path = is_executable && pid ? "/proc/self/exe" : query->path;
	// Since a running process loaded the file, it may have changed its directory, or the file been
	// replaced.
	g_autofree char *mapped =
		planner_job(requests->planner)->pid ? mapped_file_at(pid, query->dynamic) : NULL;
	scoped_fd fd = process_open(mapped ? 0 : pid, mapped ? mapped : path);
	const struct module *module =
		fd < 0 ? NULL : planner_open_module(requests->planner, fd, is_executable);
	if (!module) {
		log_debug("session", "cannot read %s of process %u", path, pid);
		segment_count_loss(requests->segment, LOSS_MODULE);
		return 0;
	}
	if (is_executable) {
		image->record.executable = module->id;
		store_record(requests->store, BLOCK_SESSION, &image->record, sizeof(image->record), NULL);
	}

	struct mapping_record mapping = { .time = clock_read(&requests->segment->settings).nanoseconds,
					  .base = query->bias + module->facts->low,
					  .session = image->record.id,
					  .module = module->id };
	gpointer last_base = g_hash_table_lookup(image->bases, GUINT_TO_POINTER(module->id));
	if (!last_base)
		g_array_append_val(image->scope, module->id);
	g_hash_table_insert(image->bases, GUINT_TO_POINTER(module->id), GSIZE_TO_POINTER(mapping.base));
	store_record(requests->store, BLOCK_MAPPING, &mapping, sizeof(mapping), NULL);
	return module->id + 1;
}

static void add_modules(struct requests *requests, struct program_image *image, struct request *request)
{
	struct module_query *query;
	for (size_t at = 0; at + sizeof(*query) < MIN(request->size, sizeof(request->text));
	     at += query->size) {
		query = (void *)(request->text + at);
		if (!query->size || query->size % _Alignof(struct module_query))
			return;
		query->id = add_module(requests, image, request->pid, query);
	}
}

static void make_plans(struct requests *requests, const struct program_image *image, struct request *request)
{
	for (struct plan_query *query = request->plans;
	     query < request->plans + MIN(request->size, MAX_PLAN_QUERIES); query++) {
		struct published_plan plan =
			request->kind == REQUEST_SITES
				? planner_plan_sites(requests->planner, query->module)
				: planner_plan(requests->planner, query->module, image->scope);
		query->offset = plan.offset;
		query->size = plan.size;
	}
	if (requests->before_first_plan)
		requests->before_first_plan(requests->context);
	requests->before_first_plan = NULL;
}

static void answer(struct requests *requests, struct request *request)
{
	struct program_image *image = request->session < requests->sessions->len
					      ? requests->sessions->pdata[request->session]
					      : NULL;
	request->result = 0;
	if (request->kind == REQUEST_EXIT || request->kind == REQUEST_EXEC ||
	    request->kind == REQUEST_EXEC_FAILED)
		drain_expect_end(requests->drain, request->pid, request->kind != REQUEST_EXEC_FAILED);
	if (request->kind == REQUEST_SESSION)
		request->result = begin_session(requests, request->pid);
	else if (request->kind == REQUEST_EXEC)
		request->result = execs_prepare(requests->execs, request, second_string(request));
	else if (request->kind == REQUEST_EXEC_FAILED)
		execs_settle(requests->execs, request->pid, false);
	else if (request->kind == REQUEST_MODULES && image)
		add_modules(requests, image, request);
	else if ((request->kind == REQUEST_PLANS || request->kind == REQUEST_SITES) && image)
		make_plans(requests, image, request);
	else if (request->kind == REQUEST_PYTHON && image)
		request->result = python_answer(requests->python, request,
						&(struct process_files){ image->scope, image->bases });
	else if (request->kind == REQUEST_TRACEPOINT && image)
		request->result = tracepoint_answer(requests->planner, image->bases, request);
	else if (request->kind == REQUEST_COUNTERS)
		request->result = branches_find_counters(planner_events(requests->planner)->branches,
							 request->argument, &request->size);
}

void requests_serve(struct requests *requests)
{
	struct session *session = requests->segment->session;
	for (unsigned i = 0; i < MAX_REQUESTS; i++) {
		uint32_t *state = &session->request_states[i],
			 seen = __atomic_load_n(state, __ATOMIC_ACQUIRE);
		// Its process was killed while it waited.
		if (seen == SLOT_ANSWERED && process_has_ended(session->requests[i].pid, false))
			__atomic_compare_exchange_n(state, &seen, SLOT_FREE, false, __ATOMIC_RELEASE,
						    __ATOMIC_RELAXED);
		if (seen != SLOT_READY || session->requests[i].kind == REQUEST_COMMAND)
			continue;
		struct request request = session->requests[i];
		request.text[sizeof(request.text) - 1] = '\0';
		answer(requests, &request);
		requests_answer(requests, i, &request);
	}
}

void requests_answer(struct requests *requests, unsigned index, const struct request *answer)
{
	struct session *session = requests->segment->session;
	session->requests[index] = *answer;
	__atomic_store_n(&session->request_states[index], SLOT_ANSWERED, __ATOMIC_RELEASE);
	wake_waiters(&session->request_states[index]);
}

bool requests_find_command(const struct requests *requests, unsigned *index, struct request *ret)
{
	const struct session *session = requests->segment->session;
	for (*index = 0; *index < MAX_REQUESTS; ++*index) {
		if (__atomic_load_n(&session->request_states[*index], __ATOMIC_ACQUIRE) == SLOT_READY &&
		    session->requests[*index].kind == REQUEST_COMMAND) {
			*ret = session->requests[*index];
			return true;
		}
	}
	return false;
}

void requests_list_processes(const struct requests *requests, GArray *pids)
{
	for (guint i = 0; i < requests->sessions->len; i++)
		g_array_append_val(pids,
				   ((const struct program_image *)requests->sessions->pdata[i])->record.pid);
}
