// libmcount's copy of LTTng-UST's layouts, against the installed headers.
#include <lttng/ust-events.h>
#include <lttng/ust-ringbuffer-context.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "abi/lttng.h"
#include "abi/tracepoint.h"

#define SAME(ours, member, theirs, their_member)              \
	assert_int_equal(offsetof(struct ust_##ours, member), \
			 offsetof(struct lttng_ust_##theirs, their_member))
#define SAME_SIZE(ours, theirs) assert_int_equal(sizeof(struct ust_##ours), sizeof(struct lttng_ust_##theirs))

static void test_descriptions(void **state)
{
	(void)state;
	assert_int_equal(TRACEPOINT_PROVIDER_MAJOR, LTTNG_UST_PROVIDER_MAJOR);
	assert_int_equal(UST_ENUM, lttng_ust_type_enum);
	assert_int_equal(UST_SEQUENCE, lttng_ust_type_sequence);
	SAME(type, integer.base, type_integer, base);
	SAME(type, floating.mantissa_bits, type_float, mant_dig);
	SAME(type, enumeration.container, type_enum, container_type);
	SAME(type, array.encoding, type_array, encoding);
	SAME(type, sequence.encoding, type_sequence, encoding);
	SAME_SIZE(field, event_field);
	SAME(class, signature, tracepoint_class, signature);
	SAME(description, class, event_desc, tp_class);
	SAME(provider, major, probe_desc, major);
}

static void test_channel(void **state)
{
	(void)state;
	SAME(context, recorder, ring_buffer_ctx, client_priv);
	SAME(context, own, ring_buffer_ctx, priv);
	SAME(operations, write_padded_string, channel_buffer_ops, event_pstrcpy_pad);
	SAME(session, is_active, session, active);
	SAME(channel, session, channel_common, session);
	SAME(buffer, operations, channel_buffer, ops);
	SAME(recorder, buffer, event_recorder, chan);
	SAME(event, has_filter, event_common, eval_filter);
	SAME_SIZE(event, event_common);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_descriptions),
					    cmocka_unit_test(test_channel) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
