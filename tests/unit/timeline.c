// Random kernel calls and sleeps, stored at random moments, read back as exactly those over the threshold.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "record/system/timeline.h"
#include "trace/native/chunk_cache.h"
#include "trace/native/system.h"
#include "trace/notice.h"
#include "trace/write/directory.h"

#define TID 77
#define ROOT_CALLS 3000

struct model {
	GRand *random;
	struct timeline *timeline;
	uint64_t threshold;
	struct moment now;
	GString *expected;
};

static struct moment tick(struct model *model)
{
	if (!g_rand_int_range(model->random, 0, 500))
		timeline_flush(model->timeline, TID);
	model->now.time += g_rand_int_range(model->random, 0, 40);
	return model->now;
}

static void describe(GString *text, unsigned kind, uint32_t value, uint64_t time, uint8_t payload)
{
	g_string_append_printf(text, "%u %u %lu %u\n", kind, value, time, payload);
}

static void sleep_once(struct model *model)
{
	struct moment out = tick(model);
	timeline_switch_out(model->timeline, out, false);
	timeline_switch_in(model->timeline, tick(model));
	if (model->now.time - out.time < model->threshold)
		return;
	describe(model->expected, SYSTEM_NOTICE, NOTICE_SCHED_OUT, out.time, 0);
	describe(model->expected, SYSTEM_NOTICE, NOTICE_SCHED_IN, model->now.time, 0);
}

static void call(struct model *model, unsigned level)
{
	size_t mark = model->expected->len;
	uint8_t value = g_rand_int(model->random);
	struct moment start = tick(model);
	timeline_enter(model->timeline, start, level, value, &value, sizeof(value));
	describe(model->expected, SYSTEM_ENTER, value, start.time, value);
	for (int choice; (choice = g_rand_int_range(model->random, 0, level < 6 ? 4 : 3)) > 1;) {
		if (choice == 2)
			sleep_once(model);
		else
			call(model, level + 1);
	}
	timeline_leave(model->timeline, tick(model), level, &value, sizeof(value));
	describe(model->expected, SYSTEM_LEAVE, 0, model->now.time, value);
	if (model->now.time - start.time < model->threshold)
		g_string_truncate(model->expected, mark);
}

static GString *read_back(const char *path)
{
	scoped(trace) trace = NULL;
	assert_null(trace_open(path, &(struct trace_options){ 0 }, &trace));
	scoped(chunk_cache) chunks = chunk_cache_create(trace->native, false);
	struct system_reader *reader = system_reader_create(
		&(struct reading){ .trace = trace, .chunks = chunks }, task_of(trace, 0));
	GString *text = g_string_new(NULL);
	for (const struct side_event *event, *end; system_reader_next(reader, &event, &end);)
		for (; event < end; event++)
			describe(text, event->kind, event->notice, event->time,
				 event->size ? *event->text : 0);
	system_reader_destroy(reader);
	return text;
}

static void check_seed(unsigned seed)
{
	g_autofree char *path = g_dir_make_tmp("uftrace-timeline-XXXXXX", NULL);
	struct info info = { 0 };
	info_set(&info, INFO_FINISHED, "true");
	struct store *store = NULL;
	assert_null(store_create(path, 0, &info, NULL, &store));
	store_record(store, BLOCK_TASK, &(struct task_record){ .tid = TID }, sizeof(struct task_record),
		     NULL);

	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(GString) expected = g_string_new(NULL);
	struct model model = {
		random, timeline_create(store, seed * 15ULL), seed * 15ULL, { 1, TID, 0 }, expected
	};
	for (int i = 0; i < ROOT_CALLS; i++)
		call(&model, 0);
	timeline_destroy(model.timeline);
	store_destroy(store);
	info_clear(&info);

	g_autoptr(GString) found = read_back(path);
	assert_true(directory_remove_recording(path));
	assert_true(expected->len && g_string_equal(found, expected));
}

static void test_round_trip(void **state)
{
	(void)state;
	for (unsigned seed = 0; seed < 10; seed++)
		check_seed(seed);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_round_trip) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
