#include "record/events/recipe.h"

#include <string.h>

#include "abi/capture.h"
#include "plan/probes.h"
#include "values/spec.h"

#define NETWORK_ORDER_MARK "#n"

static void recipe_start(struct recipe *recipe)
{
	*recipe = (struct recipe){ .steps = g_malloc0(sizeof(*recipe->steps) +
						      PROBE_MAX_FIELDS * sizeof(struct probe_field)) };
}

void recipe_clear(struct recipe *recipe)
{
	for (uint32_t i = 0; i < recipe->field_count; i++)
		g_free((char *)recipe->fields[i].name);
	g_free(recipe->steps);
	g_free(recipe->problem);
}

// Takes `problem`. Gives false.
static bool leave_out(struct recipe *recipe, char *problem)
{
	if (recipe->problem)
		g_free(problem);
	else
		recipe->problem = problem;
	return false;
}

static char *too_many_values(void)
{
	return g_strdup_printf("an event holds at most %d values", PROBE_MAX_FIELDS);
}

static bool add_step(struct recipe *recipe, struct probe_field step)
{
	if (recipe->steps->field_count == PROBE_MAX_FIELDS)
		return leave_out(recipe, too_many_values());
	recipe->steps->fields[recipe->steps->field_count++] = step;
	return true;
}

static bool has_field(const struct recipe *recipe, const char *name)
{
	for (uint32_t i = 0; i < recipe->field_count; i++)
		if (g_str_equal(recipe->fields[i].name, name))
			return true;
	return false;
}

static bool add_field(struct recipe *recipe, const char *name, struct event_field field,
		      struct probe_field step)
{
	if (!add_step(recipe, step))
		return false;
	char *unique = g_strdup(name);
	for (unsigned number = 2; has_field(recipe, unique); number++) {
		g_free(unique);
		unique = g_strdup_printf("%s%u", name, number);
	}
	field.name = unique;
	field.alignment = PROBE_ALIGNMENT;
	recipe->fields[recipe->field_count++] = field;
	return true;
}

static unsigned stored_size(const struct probe_field *step)
{
	if (step->use == PROBE_STRING || step->use == PROBE_PRECISION)
		return 0;
	return step->size > sizeof(uint32_t) ? sizeof(uint64_t) : sizeof(uint32_t);
}

// Strings get equal shares of what the numbers leave, and each may use what those before it did not.
static void share_out_room(struct probe_recipe *steps)
{
	_Static_assert(CAPTURE_MAX_PAYLOAD / PROBE_MAX_FIELDS >= CAPTURE_MIN_ROOM + 2 * PROBE_ALIGNMENT,
		       "a share suffices");
	unsigned room = CAPTURE_MAX_PAYLOAD, strings = 0, end = 0;
	for (uint32_t i = 0; i < steps->field_count; i++) {
		room -= stored_size(&steps->fields[i]);
		strings += steps->fields[i].use == PROBE_STRING;
	}
	for (uint32_t i = 0; i < steps->field_count; i++) {
		struct probe_field *step = &steps->fields[i];
		end += step->use == PROBE_STRING ? room / strings / PROBE_ALIGNMENT * PROBE_ALIGNMENT
						 : stored_size(step);
		step->end = end;
	}
}

static const struct event_field text_field = { .kind = EVENT_FIELD_CHAR,
					       .size = 1,
					       .flags = EVENT_FIELD_SEQUENCE };

struct conversion {
	char letter;
	unsigned size; // by its length modifier
	bool has_width_argument;
	bool has_precision_argument;
	int64_t precision; // or -1
};

static const char *parse_length(const char *text, unsigned *size)
{
	static const struct {
		const char *text;
		unsigned size;
	} modifiers[] = { { "hh", 1 }, { "h", 2 }, { "ll", 8 }, { "l", 8 },  { "j", 8 }, { "z", 8 },
			  { "Z", 8 },  { "t", 8 }, { "q", 8 },  { "L", 16 }, { "", 4 } };
	size_t i = 0;
	while (!g_str_has_prefix(text, modifiers[i].text))
		i++;
	*size = modifiers[i].size;
	return text + strlen(modifiers[i].text);
}

// `text` follows the '%'. Gives where its letter is.
static const char *parse_conversion(const char *text, struct conversion *conversion)
{
	*conversion = (struct conversion){ .precision = -1 };
	text += strspn(text, "#0- +'I");
	conversion->has_width_argument = *text == '*';
	text += conversion->has_width_argument ? 1 : strspn(text, "0123456789");
	if (g_str_has_prefix(text, ".*")) {
		conversion->has_precision_argument = true;
		text += 2;
	} else if (*text++ == '.') {
		conversion->precision = g_ascii_isdigit(*text) ? g_ascii_strtoll(text, NULL, 10) : 0;
		text += strspn(text, "0123456789");
	} else {
		text--;
	}
	text = parse_length(text, &conversion->size);
	conversion->letter = *text;
	return text;
}

static bool is_name_character(char c)
{
	return g_ascii_isalnum(c) || c == '_' || (c & 0x80);
}

// The last word in the text before a conversion, as in "price %d", "price=%d" or "price: 0x%x".
static char *name_before(const char *start, const char *end, unsigned number)
{
	while (end > start) {
		const char *word = end;
		while (word > start && is_name_character(word[-1]))
			word--;
		if (word < end && !g_ascii_isdigit(*word))
			return g_strndup(word, end - word);
		end = word < end ? word : end - 1;
	}
	return g_strdup_printf("arg%u", number);
}

static enum event_field_kind kind_of_letter(char letter)
{
	switch (letter) {
	case 'd':
	case 'i':
		return EVENT_FIELD_SIGNED;
	case 'u':
		return EVENT_FIELD_UNSIGNED;
	case 'o':
		return EVENT_FIELD_OCTAL;
	case 'c':
		return EVENT_FIELD_CHAR;
	default:
		return strchr("aAeEfFgG", letter) ? EVENT_FIELD_FLOAT : EVENT_FIELD_HEX;
	}
}

static bool add_precision(struct recipe *recipe, const struct conversion *conversion,
			  struct variadic_cursor *cursor)
{
	struct probe_field step = { .source = PROBE_SUM,
				    .base = PROBE_NO_REGISTER,
				    .index = PROBE_NO_REGISTER,
				    .displacement = MIN(conversion->precision, INT32_MAX) };
	if (conversion->has_precision_argument)
		step = variadic_next(cursor, VARIADIC_INTEGER);
	step.use = PROBE_PRECISION;
	step.size = sizeof(int32_t);
	bool is_string = conversion->letter == 's' && conversion->size == sizeof(int);
	return !is_string || (conversion->precision < 0 && !conversion->has_precision_argument) ||
	       add_step(recipe, step);
}

static bool add_conversion(struct recipe *recipe, const struct conversion *conversion, const char *name,
			   bool is_big_endian, struct variadic_cursor *cursor)
{
	char letter = conversion->letter;
	if (!letter || !strchr("diuoxXbBcaAeEfFgGspn", letter))
		return leave_out(recipe, g_strdup_printf("the conversion after '%s' is not supported", name));
	if (conversion->has_width_argument)
		variadic_next(cursor, VARIADIC_INTEGER);
	if (!add_precision(recipe, conversion, cursor))
		return false;

	bool is_plain = conversion->size == sizeof(int), is_long_double = conversion->size > sizeof(double);
	struct event_field field = { .kind = letter == 'c' && !is_plain ? EVENT_FIELD_HEX
									: kind_of_letter(letter),
				     .size = MIN(conversion->size, sizeof(uint64_t)) };
	bool is_float = field.kind == EVENT_FIELD_FLOAT;
	if (is_float || strchr("spn", letter))
		field.size = sizeof(uint64_t);
	else if (letter == 'c')
		field.size = is_plain ? sizeof(char) : sizeof(wchar_t);
	else if (is_big_endian)
		field.flags = EVENT_FIELD_BIG_ENDIAN;

	struct probe_field step = variadic_next(cursor, !is_float        ? VARIADIC_INTEGER
							: is_long_double ? VARIADIC_LONG_DOUBLE
									 : VARIADIC_DOUBLE);
	step.use = is_float && is_long_double  ? PROBE_LONG_DOUBLE
		   : letter == 's' && is_plain ? PROBE_STRING
					       : PROBE_NUMBER;
	step.size = step.use == PROBE_LONG_DOUBLE ? conversion->size : field.size;
	return add_field(recipe, name, step.use == PROBE_STRING ? text_field : field, step);
}

void recipe_from_format(struct recipe *recipe, const char *format)
{
	recipe_start(recipe);
	struct variadic_cursor cursor = { 0 };
	struct conversion conversion;
	for (const char *percent; (percent = strchr(format, '%'));) {
		const char *letter = parse_conversion(percent + 1, &conversion);
		size_t mark_size = strlen(NETWORK_ORDER_MARK);
		bool is_big_endian = (size_t)(percent - format) >= mark_size &&
				     g_str_has_prefix(percent - mark_size, NETWORK_ORDER_MARK);
		g_autofree char *name = name_before(format, percent - (is_big_endian ? mark_size : 0),
						    recipe->field_count + 1);
		if (*letter != '%' && *letter != 'm' &&
		    !add_conversion(recipe, &conversion, name, is_big_endian, &cursor))
			break;
		format = letter + 1;
	}
	share_out_room(recipe->steps);
}

// An operand is "SIZE@PLACE": a negative size is signed, and an 'f' after it means floating point.
static const char *parse_operand_type(const char *text, struct event_field *field)
{
	*field = (struct event_field){ .kind = EVENT_FIELD_WORD, .size = sizeof(uint64_t), .alignment = 1 };
	char *end;
	int64_t size = g_ascii_strtoll(text, &end, 10);
	bool is_float = *end == 'f';
	if (end == text || end[is_float] != '@')
		return text;
	field->size = size < -UINT8_MAX || size > UINT8_MAX ? 0 : llabs(size);
	if (is_float || size != sizeof(uint64_t))
		field->kind = is_float   ? EVENT_FIELD_FLOAT
			      : size < 0 ? EVENT_FIELD_SIGNED
					 : EVENT_FIELD_UNSIGNED;
	return end + is_float + 1;
}

static void apply_specs(const GArray *specs, unsigned number, struct event_field *field,
			struct probe_field *step)
{
	const struct value_spec *spec = NULL;
	for (guint i = 0; i < specs->len; i++)
		if (g_array_index(specs, struct value_spec, i).index == number)
			spec = &g_array_index(specs, struct value_spec, i);
	if (!spec)
		return;
	if (spec->format == VALUE_C_STRING) {
		*field = text_field;
		step->use = PROBE_STRING;
		return;
	}
	field->kind = kind_of_letter((char)spec->format);
	step->size = field->size = field->kind == EVENT_FIELD_CHAR ? 1 : field->size;
}

static bool locate(const char *place, struct probe_field *step, symbol_finder *find, void *context)
{
	g_autofree char *symbol = NULL;
	int64_t distance;
	if (!probe_parse_operand(place, step, &symbol))
		return false;
	if (!symbol)
		return true;
	if ((step->base != PROBE_NO_REGISTER && step->index != PROBE_NO_REGISTER) ||
	    !find(context, symbol, &distance))
		return false;
	if (step->base != PROBE_NO_REGISTER)
		step->index = step->base;
	step->base = PROBE_SITE;
	step->displacement = (int64_t)((uint64_t)step->displacement + distance);
	return true;
}

// Spaces part the operands, except within brackets.
static char *take_operand(const char **text)
{
	const char *start = *text + strspn(*text, " "), *end = start;
	for (bool is_inside = false; *end && (is_inside || *end != ' '); end++)
		is_inside = *end == '[' || (is_inside && *end != ']');
	*text = end;
	return end > start ? g_strndup(start, end - start) : NULL;
}

void recipe_from_operands(struct recipe *recipe, const char *operands, const GArray *specs,
			  symbol_finder *find, void *context)
{
	recipe_start(recipe);
	for (unsigned number = 1;; number++) {
		g_autofree char *operand = take_operand(&operands), *name = g_strdup_printf("arg%u", number);
		if (!operand)
			break;
		struct event_field field;
		struct probe_field step;
		bool is_found = locate(parse_operand_type(operand, &field), &step, find, context) &&
				event_field_is_valid(&field);
		step.size = field.size;
		if (is_found)
			apply_specs(specs, number, &field, &step);
		field.alignment = PROBE_ALIGNMENT;
		if (is_found && event_field_is_valid(&field))
			add_field(recipe, name, field, step);
		else
			leave_out(recipe,
				  g_strdup_printf("%s is at %s, which cannot be read", name, operand));
	}
	share_out_room(recipe->steps);
}

static struct event_field field_of_tracepoint(const struct tracepoint_field *field)
{
	if (field->shape == TRACEPOINT_TEXT)
		return text_field;
	return (struct event_field){ .kind = !field->base        ? EVENT_FIELD_FLOAT
					     : field->base == 16 ? EVENT_FIELD_HEX
					     : field->is_signed  ? EVENT_FIELD_SIGNED
								 : EVENT_FIELD_UNSIGNED,
				     .size = field->size,
				     .flags = (field->is_reversed ? EVENT_FIELD_BIG_ENDIAN : 0) |
					      (field->shape == TRACEPOINT_NUMBERS ? EVENT_FIELD_SEQUENCE
										  : 0) };
}

void recipe_from_tracepoint(struct recipe *recipe, const struct tracepoint_query *query,
			    const char *const *names)
{
	recipe_start(recipe);
	for (uint32_t i = 0; !recipe->problem && i < MIN(query->field_count, PROBE_MAX_FIELDS); i++) {
		struct event_field field = field_of_tracepoint(&query->fields[i]);
		struct probe_field step = { .use = field.flags & EVENT_FIELD_SEQUENCE ? PROBE_STRING
										      : PROBE_NUMBER,
					    .size = field.size };
		field.alignment = PROBE_ALIGNMENT;
		if (event_field_is_valid(&field))
			add_field(recipe, names[i], field, step);
		else
			leave_out(recipe, g_strdup_printf("the type of %s is not supported", names[i]));
	}
	if (query->field_count > PROBE_MAX_FIELDS)
		leave_out(recipe, too_many_values());
	share_out_room(recipe->steps);
}
