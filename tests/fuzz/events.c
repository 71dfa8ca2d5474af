// The input is an ELF file with notes, or else a marker's format or SDT operands, a NUL, and an event's
// fields.
#include "abi/capture.h"
#include "record/events/recipe.h"
#include "record/events/sites.h"
#include "runtime/probe_registers.h"
#include "symbols/elf_internal.h"
#include "values/spec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool find_any(void *context, const char *symbol, int64_t *distance)
{
	(void)context;
	*distance = (int64_t)strlen(symbol);
	return true;
}

static bool is_register(uint8_t number)
{
	return number < PROBE_REGISTER_COUNT || number == PROBE_NO_REGISTER;
}

// libmcount trusts all of this.
static void check_steps(const struct probe_recipe *steps)
{
	unsigned end = 0;
	for (const struct probe_field *step = steps->fields; step < steps->fields + steps->field_count;
	     step++) {
		g_assert_true(step->size && step->size <= (step->use == PROBE_LONG_DOUBLE ? 16 : 8));
		g_assert_true(step->source == PROBE_VECTOR ||
			      (is_register(step->base) && is_register(step->index)));
		g_assert_true(step->source != PROBE_REGISTER || step->base != PROBE_NO_REGISTER);
		g_assert_true(step->use != PROBE_STRING ||
			      step->end >= end + sizeof(uint16_t) + CAPTURE_MIN_ROOM);
		end = step->end;
	}
	g_assert_true(end <= CAPTURE_MAX_PAYLOAD);
}

static void try_text(const char *text, const uint8_t *fields, size_t size)
{
	g_autoptr(GArray) specs = value_specs_create();
	g_autoptr(GString) shown = g_string_new(NULL);
	g_assert_null(value_specs_parse("arg1/s,arg2/c,arg3/f", specs));
	for (int is_format = 0; is_format < 2; is_format++) {
		scoped_recipe recipe = { 0 };
		if (is_format)
			recipe_from_format(&recipe, text);
		else
			recipe_from_operands(&recipe, text, specs, find_any, NULL);
		check_steps(recipe.steps);
		for (uint32_t i = 0; i < recipe.field_count; i++)
			g_assert_true(event_field_is_valid(&recipe.fields[i]));
		event_fields_append(&(struct event_type){ "", "", text, recipe.fields, recipe.field_count },
				    fields, size, shown);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
	try_text(text, size ? data + strlen(text) : NULL, size - strlen(text));

	scoped(elf_file) file = NULL;
	scoped(error) err = size ? elf_file_open_image(g_memdup2(data, size), size, "input", &file) : NULL;
	g_autoptr(GArray) sites = file ? event_sites_read(file) : NULL;
	for (guint i = 0; sites && i < sites->len; i++) {
		const struct event_site *site = &g_array_index(sites, struct event_site, i);
		try_text(site->text ? site->text : site->name, data, size);
	}
	return 0;
}
