// The parts of LTTng-UST 2.13's provider ABI (lttng/ust-events.h) that we use. A provider is
// compiled into the program, so this layout holds for as long as its major version does.
//
// Checked by: tests/unit/lttng_abi.c.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum ust_kind {
	UST_INTEGER,
	UST_STRING,
	UST_FLOAT,
	UST_ENUM = 4,
	UST_ARRAY,
	UST_SEQUENCE,
};

struct ust_type {
	enum ust_kind kind;
	uint32_t struct_size;
	union {
		struct {
			unsigned bits;
			unsigned short alignment;
			unsigned is_signed : 1;
			unsigned is_reversed : 1;
			unsigned base;
		} integer;
		struct {
			unsigned exponent_bits, mantissa_bits;
			unsigned short alignment;
			unsigned is_reversed : 1;
		} floating;
		struct {
			const void *labels;
			const struct ust_type *container;
		} enumeration;
		struct {
			const struct ust_type *element;
			unsigned length, alignment, encoding;
		} array;
		struct {
			const char *length_name;
			const struct ust_type *element;
			unsigned alignment, encoding;
		} sequence;
	};
};

struct ust_field {
	uint32_t struct_size;
	const char *name;
	const struct ust_type *type;
	unsigned is_unwritten : 1;
};

struct ust_class {
	uint32_t struct_size;
	const struct ust_field *const *fields;
	size_t field_count;
	void (*probe)(void);
	const char *signature;
};

struct ust_description {
	uint32_t struct_size;
	const char *name;
	const struct ust_provider *provider;
	const struct ust_class *class;
};

struct ust_provider {
	uint32_t struct_size;
	const char *name;
	const struct ust_description *const *events;
	unsigned event_count;
	uint32_t major;
};

// The start of what lttng_ust_probe_register() returns. It is private to LTTng, so only the end-to-end tests
// check this one.
struct ust_registration {
	const struct ust_provider *provider;
};

// A probe gets a ust_event, checks that all it belongs to is on, and writes each field with one call.
struct ust_context {
	uint32_t struct_size;
	struct ust_recorder *recorder;
	size_t size;
	int alignment;
	void *probe_context;
	void *own;
};

struct ust_operations {
	uint32_t struct_size;
	void *own;
	int (*reserve)(struct ust_context *context);
	void (*commit)(struct ust_context *context);
	void (*write)(struct ust_context *context, const void *bytes, size_t size, size_t alignment);
	void (*write_string)(struct ust_context *context, const char *text, size_t size);
	void (*write_padded_string)(struct ust_context *context, const char *text, size_t size);
};

struct ust_session {
	uint32_t struct_size;
	void *own;
	int is_active;
};

struct ust_channel {
	uint32_t struct_size;
	void *own;
	int kind;
	const struct ust_buffer *buffer;
	int is_enabled;
	const struct ust_session *session;
};

struct ust_buffer {
	uint32_t struct_size;
	const struct ust_channel *channel;
	void *own;
	const struct ust_operations *operations;
};

struct ust_recorder {
	uint32_t struct_size;
	struct ust_event *event;
	void *own;
	const struct ust_buffer *buffer;
};

struct ust_event {
	uint32_t struct_size;
	void *own;
	int kind; // 0: it has a recorder
	struct ust_recorder *recorder;
	int is_enabled;
	int has_filter;
	void *filter;
};

typedef int ust_probe_function(const char *provider, const char *name, void (*probe)(void),
			       struct ust_event *event, const char *signature);
