// The ELF files in another process, and the stacks of its stopped threads.
#pragma once

#include "record/live/mappings.h"
#include "symbols/eh_frame.h"

struct image {
	char *open_path;
	struct elf_file *file;
	struct eh_frame *frames;
	uint64_t start, end;
	uint64_t bias;
	bool is_program;
};

struct images {
	uint32_t pid;
	GArray *list; // of struct image
	uint64_t main_stack_top;
	uint64_t vdso;
	char *identity; // changes when a file is loaded or unloaded
	struct Dwfl *unwinder;
};

// Replaces `*images`, which may be NULL, unless the process still has the same files.
struct error *images_refresh(uint32_t pid, struct images **images);
void images_destroy(struct images *images);
DEFINE_SCOPED(images, images_destroy)

// These give NULL or 0 if there is none.
const struct image *images_named(const struct images *images, const char *prefix);
const struct image *images_at(const struct images *images, uint64_t address);
bool image_is_named(const struct image *image, const char *prefix);
uint64_t image_export(const struct image *image, const char *name);
// The word that the loader has relocated against a symbol.
uint64_t image_relocated_slot(const struct image *image, const char *name);
uint64_t image_find_code(const struct image *image, const void *bytes, size_t size);
bool image_has_code_at(const struct image *image, uint64_t address);

// An exception in flight knows the frame that will catch it by its CFA, which a thunk below that frame
// changes. So a return address for which this is true can neither gain nor lose one.
bool images_may_catch_at(const struct images *images, uint64_t return_address);

struct stack_frame {
	uint64_t address;
	uint64_t stack_pointer;
	bool is_interrupted; // `address` is the next instruction, and not where a call returns to
};

// Of struct stack_frame, innermost first, as far as the stack can be followed.
GArray *images_unwind(const struct images *images, uint32_t tid);
