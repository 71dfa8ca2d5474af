#include "trace/kernel/legacy_files.h"

#include <stdio.h>
#include <string.h>

#include "trace/kernel/ftrace.h"
#include "trace/kernel/kallsyms.h"
#include "trace/notice.h"
#include "utils/log.h"

#define FILE_PREFIX "kernel-cpu"
#define FORMAT_MARK "TRACEFS: events/"
#define MAX_PAGE_SIZE (1 << 16)
// A page starts with a time and a length. The length's top bits are flags.
#define PAGE_HEADER_SIZE 16
#define PAGE_LENGTH_MASK ((1U << 27) - 1)
// The library reads the head of a record, and the count of lost ones, without looking at the page's end.
#define PAGE_SLACK 16
// Above those of uftrace's SDT probes.
#define FIRST_TRACEPOINT (NOTICE_FIRST_USER + 500000)

struct loader {
	struct trace *trace;
	struct tep_handle *parser;
	struct call_format entry, exit;
	GHashTable *tracepoints; // struct tep_event, by id
	struct kallsyms *symbols;
	struct trace_module *module;
	size_t page_size;
	void (*add)(void *context, uint32_t tid, const struct side_event *event);
	void *context;
};

static void loader_clear(struct loader *loader)
{
	kallsyms_destroy(loader->symbols);
	g_hash_table_unref(loader->tracepoints);
	ftrace.tep_free(loader->parser);
}

static void add_tracepoint(struct loader *loader, struct tep_event *format)
{
	struct trace *trace = loader->trace;
	GArray *described = ftrace_describe_fields(format);
	uint32_t count = described->len;
	struct event_field *fields = store_keep(trace, g_array_free(described, false));
	for (uint32_t i = 0; i < count; i++)
		fields[i].name = store_string(trace, fields[i].name);
	struct event_type *type = store_keep(trace, g_new(struct event_type, 1));
	*type = (struct event_type){ store_string(trace, format->system), store_string(trace, format->name),
				     "", fields, count };
	store_event_type(trace, FIRST_TRACEPOINT + (uint16_t)format->id, type);
	g_hash_table_insert(loader->tracepoints, GUINT_TO_POINTER((uint16_t)format->id), format);
}

// Each starts with a line "TRACEFS: events/GROUP/NAME/format: LENGTH".
static void read_formats(struct loader *loader, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, FORMAT_MARK, -1);
	for (char **part = parts + (*parts != NULL); *part; part++) {
		g_autofree char *group = g_strndup(*part, strcspn(*part, "/\n"));
		const char *lines = strchr(*part, '\n');
		struct tep_event *format =
			lines ? ftrace_parse_format(loader->parser, group, lines + 1) : NULL;
		if (format && g_str_equal(format->name, "funcgraph_entry"))
			ftrace_find_call_format(format, &loader->entry);
		else if (format && g_str_equal(format->name, "funcgraph_exit"))
			ftrace_find_call_format(format, &loader->exit);
		else if (format)
			add_tracepoint(loader, format);
	}
}

// The module's ids are consecutive, because nothing else adds functions meanwhile.
static uint32_t function_at(struct loader *loader, uint64_t address)
{
	struct kernel_symbol *symbol = kallsyms_find(loader->symbols, address);
	struct trace_module *module = loader->module;
	if (symbol->function)
		return symbol->function;
	uint32_t first = module->first_function, index = module->function_count;
	symbol->function = first + index;
	*store_functions(loader->trace, module, symbol->function, 1) =
		(struct trace_function){ .symbol = store_string(loader->trace, symbol->name),
					 .module = module,
					 .offset = (index + 1) * KERNEL_FUNCTION_SIZE,
					 .size = KERNEL_FUNCTION_SIZE,
					 .type = 'T' };
	module->first_function = first;
	module->function_count = index + 1;
	module->size = (index + 2) * KERNEL_FUNCTION_SIZE;
	return symbol->function;
}

static void add_event(struct loader *loader, struct side_event side, const uint8_t *event, size_t size)
{
	int id = ftrace_number(loader->entry.type, event, size);
	const struct tep_event *tracepoint = g_hash_table_lookup(loader->tracepoints, GINT_TO_POINTER(id));
	if (id == loader->entry.id) {
		side.kind = SYSTEM_ENTER;
		side.notice = function_at(loader, ftrace_number(loader->entry.address, event, size));
	} else if (id == loader->exit.id) {
		side.kind = SYSTEM_LEAVE;
	} else if (tracepoint) {
		g_autoptr(GByteArray) payload = g_byte_array_new();
		side.notice = FIRST_TRACEPOINT + id;
		ftrace_append_fields(tracepoint, notice_type(loader->trace, side.notice)->fields, event, size,
				     payload);
		side.size = MIN(payload->len, UINT16_MAX);
		side.text = store_keep(loader->trace, g_memdup2(payload->data, side.size));
	} else {
		return;
	}
	loader->add(loader->context, ftrace_number(loader->entry.tid, event, size), &side);
}

// The library follows the lengths in a page wherever they lead. A record's low 5 bits are its length in
// words, or one of the kinds in the kernel's <linux/ring_buffer.h>.
static bool page_is_sound(const uint8_t *page, size_t page_size)
{
	enum {
		KIND_MASK = 31,
		KIND_LONG = 0,
		KIND_PADDING = 29
	};
	const uint32_t *words = (const void *)(page + PAGE_HEADER_SIZE);
	uint64_t length = ((const uint64_t *)page)[1] & PAGE_LENGTH_MASK, at = 0;
	while (length <= page_size - PAGE_HEADER_SIZE && at < length) {
		uint32_t kind = words[at / 4] & KIND_MASK, next = words[at / 4 + 1];
		bool has_length = kind == KIND_LONG || kind == KIND_PADDING;
		if (has_length && (next < 4 || next % 4))
			return false;
		at += 4 + (has_length ? (uint64_t)next : kind > KIND_PADDING ? 4 : 4 * kind);
	}
	return at == length;
}

static void read_file(struct loader *loader, const char *name)
{
	g_autofree char *path = store_file_path(loader->trace, name);
	FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
	if (!file)
		return;
	g_autofree uint8_t *page = g_malloc0(loader->page_size + PAGE_SLACK);
	const uint8_t *end = page + loader->page_size;
	struct kbuffer *decoder = ftrace.kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE);
	uint32_t cpu = strtoul(name + strlen(FILE_PREFIX), NULL, 10);
	while (fread(page, 1, loader->page_size, file) > PAGE_HEADER_SIZE) {
		if (!page_is_sound(page, loader->page_size)) {
			log_note("%s is damaged: the kernel's later events are missing", path);
			break;
		}
		ftrace.kbuffer_load_subbuffer(decoder, page);
		unsigned long long time;
		for (const uint8_t *event = ftrace.kbuffer_read_event(decoder, &time); event && event < end;
		     event = ftrace.kbuffer_next_event(decoder, &time))
			add_event(loader, (struct side_event){ .time = time, .cpu = cpu }, event,
				  end - event);
	}
	ftrace.kbuffer_free(decoder);
	fclose(file);
}

struct error *kernel_files_read(struct trace *trace, const char *formats,
				void (*add)(void *context, uint32_t tid, const struct side_event *event),
				void *context)
{
	const char *page_size = strstr(formats, "PAGE_SIZE: ");
	size_t size = page_size ? strtoul(page_size + strlen("PAGE_SIZE: "), NULL, 10) : 0;
	if (size <= PAGE_HEADER_SIZE || size > MAX_PAGE_SIZE || !strstr(formats, "LONG_SIZE: 8\n"))
		return error_create(KERNEL_FORMATS_FILE " is damaged, or of a 32-bit kernel");
	struct error *err = ftrace_load();
	if (err)
		return err;
	__attribute__((cleanup(loader_clear))) struct loader loader = { .trace = trace,
									.parser = ftrace.tep_alloc(),
									.tracepoints =
										g_hash_table_new(NULL, NULL),
									.page_size = size,
									.add = add,
									.context = context };
	read_formats(&loader, formats);
	if (!loader.entry.id || !loader.exit.id)
		return error_create(KERNEL_FORMATS_FILE " does not describe the function graph");
	g_autofree char *symbols = store_file_path(trace, "kallsyms");
	if ((err = kallsyms_load(symbols, &loader.symbols)))
		return err;
	loader.module = store_module(trace, trace->modules->len);
	store_set_module_path(trace, loader.module, KERNEL_MODULE);
	loader.module->first_function = trace->functions->len;

	g_autoptr(GDir) listing = g_dir_open(trace->path, 0, NULL);
	for (const char *name; listing && (name = g_dir_read_name(listing));)
		if (g_str_has_prefix(name, FILE_PREFIX))
			read_file(&loader, name);
	return NULL;
}
