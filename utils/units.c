#include "utils/units.h"

#include <inttypes.h>
#include <stdbool.h>

#include "utils/put.h"

struct unit {
	const char *name;
	uint64_t factor;
};

static const struct unit time_units[] = {
	{ "", 1 },
	{ "ns", 1 },
	{ "nsec", 1 },
	{ "us", NS_PER_US },
	{ "µs", NS_PER_US },
	{ "usec", NS_PER_US },
	{ "ms", NS_PER_MS },
	{ "msec", NS_PER_MS },
	{ "s", NS_PER_SECOND },
	{ "sec", NS_PER_SECOND },
	{ "m", 60 * NS_PER_SECOND },
	{ "min", 60 * NS_PER_SECOND },
	{ "h", 3600 * NS_PER_SECOND },
	{ NULL, 0 },
};

static const struct unit size_units[] = {
	{ "", 1 },          { "B", 1 },        { "K", 1 << 10 },   { "KB", 1 << 10 },
	{ "KiB", 1 << 10 }, { "M", 1 << 20 },  { "MB", 1 << 20 },  { "MiB", 1 << 20 },
	{ "G", 1 << 30 },   { "GB", 1 << 30 }, { "GiB", 1 << 30 }, { NULL, 0 },
};

// In integers, so that "1234.567890123s" is exact.
static bool parse_scaled(const char *text, const struct unit *unit, uint64_t *ret)
{
	g_autofree char *trimmed = g_strstrip(g_strdup(text));
	unsigned __int128 digits = 0, divisor = 1;
	size_t digit_count = 0;
	bool in_fraction = false;
	for (text = trimmed; g_ascii_isdigit(*text) || (*text == '.' && !in_fraction); text++) {
		if (*text == '.') {
			in_fraction = true;
			continue;
		}
		if (++digit_count > 24)
			return false;
		digits = digits * 10 + (*text - '0');
		divisor *= in_fraction ? 10 : 1;
	}
	text += strspn(text, " ");
	while (unit->name && g_ascii_strcasecmp(unit->name, text))
		unit++;
	unsigned __int128 value = digits * unit->factor / divisor;
	*ret = value;
	return digit_count && unit->name && value <= INT64_MAX;
}

struct error *parse_time(const char *text, uint64_t *ns)
{
	if (parse_scaled(text, time_units, ns))
		return NULL;
	return error_create("'%s' is not a time; write a number and ns, us, ms, s or m, as in 1.5ms", text);
}

struct error *parse_time_with_unit(const char *text, uint64_t *ns)
{
	struct error *err = parse_time(text, ns);
	if (!err && *ns && !strpbrk(text, "sSmMhH"))
		return error_create("'%s' needs a unit, as in %ss or %sms", text, text, text);
	return err;
}

struct error *parse_size(const char *text, uint64_t *bytes)
{
	if (parse_scaled(text, size_units, bytes))
		return NULL;
	return error_create("'%s' is not a size; write a number and optionally K, M or G, as in 128K", text);
}

struct error *parse_count(const char *text, uint64_t min, uint64_t max, uint64_t *count)
{
	g_autofree char *trimmed = g_strstrip(g_strdup(text));
	if (g_ascii_string_to_unsigned(trimmed, 10, min, max, count, NULL))
		return NULL;
	return error_create("'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text, min, max);
}
