#include "trace/range.h"

#include <string.h>

#include "utils/put.h"
#include "utils/units.h"

const char *parse_timestamp(const char *text, uint64_t *ns)
{
	if (!g_ascii_isdigit(*text))
		return NULL;
	char *end;
	uint64_t seconds = g_ascii_strtoull(text, &end, 10);
	if (seconds >= UINT64_MAX / NS_PER_SECOND)
		return NULL;
	*ns = seconds * NS_PER_SECOND;
	if (*end == '.') {
		for (uint64_t scale = NS_PER_SECOND / 10; g_ascii_isdigit(*++end); scale /= 10)
			*ns += (*end - '0') * scale;
	}
	return end;
}

static struct error *parse_side(const char *text, uint64_t start, uint64_t *time, bool *is_elapsed)
{
	if (!*text)
		return NULL;
	const char *rest = parse_timestamp(text, time);
	if (rest && !*rest)
		return NULL;
	struct error *err = parse_time(text, time);
	if (err)
		return err;
	*time += MIN(start, UINT64_MAX - *time);
	*is_elapsed = true;
	return NULL;
}

struct error *range_parse(const char *text, uint64_t start, struct time_range *ret)
{
	*ret = (struct time_range){ .to = UINT64_MAX };
	if (!text)
		return NULL;
	g_auto(GStrv) sides = g_strsplit(text, "~", -1);
	if (g_strv_length(sides) != 2)
		return error_create("'%s' is not a time range: write START~END, such as 1ms~2ms or 10us~",
				    text);

	struct error *err = parse_side(g_strstrip(sides[0]), start, &ret->from, &ret->is_elapsed);
	if (!err)
		err = parse_side(g_strstrip(sides[1]), start, &ret->to, &ret->is_elapsed);
	if (!err && ret->from > ret->to && start)
		return error_create("the time range '%s' ends before it starts", text);
	return err;
}
