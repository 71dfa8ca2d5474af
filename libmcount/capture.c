// Runs inside the hooks, so possibly in a signal handler.
//
// - No address from the program is read until the kernel has said that its page is readable.
// - errno, the signal mask and the floating registers are left as found.
// - Padding is zero, so that nothing is recorded that was not asked for.
//
// Checked by: tests/unit/capture.c and tests/e2e/test_values.py.
#include "libmcount/capture.h"

#include <errno.h>

#include "libmcount/system.h"
#include "runtime/float_registers.h"

#define WORD sizeof(uint64_t)
#define SMALLEST_PAGE 4096UL
// A value that outgrows its two vector registers goes on in the next ones.
#define MAX_VALUE_REGISTERS 4
#define ELLIPSIS "..."

struct capture {
	const uint64_t *saved;
	uintptr_t readable_page; // the last one that was probed
};

static uintptr_t page_of(uintptr_t address)
{
	return address & ~(SMALLEST_PAGE - 1);
}

// The kernel copies the new mask in before it looks at `how`, so this fails either way and changes
// nothing. Unlike process_vm_readv, no seccomp filter forbids it.
static bool is_readable(struct capture *capture, uintptr_t address)
{
	uintptr_t page = page_of(address);
	if (!page)
		return false;
	if (page == capture->readable_page || page == page_of((uintptr_t)capture->saved))
		return true;
	if (system_call(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) != -EINVAL)
		return false;
	capture->readable_page = page;
	return true;
}

// Returns how many bytes it copied before an unreadable page or, with `is_text`, a NUL.
static size_t copy_from(struct capture *capture, uint8_t *to, uintptr_t from, size_t size, bool is_text)
{
	size_t done = 0;
	while (done < size && is_readable(capture, from + done)) {
		size_t page_end = page_of(from + done) + SMALLEST_PAGE - from;
		for (size_t end = page_end < size ? page_end : size; done < end; done++) {
			to[done] = *(const volatile uint8_t *)(from + done);
			if (is_text && !to[done])
				return done;
		}
	}
	return done;
}

static void clear(uint8_t *from, const uint8_t *end)
{
	for (volatile uint8_t *byte = from; byte < end; byte++)
		*byte = 0;
}

static uint8_t *pad(uint8_t *start, size_t size)
{
	uint8_t *end = start + ((size + 3) & ~3UL);
	clear(start + size, end);
	return end;
}

static void read_register(const struct capture *capture, const struct capture_step *step,
			  const struct capture_piece *piece, uint8_t *to)
{
	if (piece->source == SOURCE_SAVED)
		__builtin_memcpy(to, &capture->saved[piece->index], WORD);
	else if (piece->source == SOURCE_CONSTANT)
		__builtin_memcpy(to, &step->constant, WORD);
	else if (piece->source == SOURCE_VECTOR)
		read_vector_register(piece->index, (struct float_register *)to);
	else if (piece->source == SOURCE_X87)
		read_x87_top((struct float_register *)to);
}

// Returns how many of the bytes at the step's place there were.
static size_t read_place(struct capture *capture, const struct capture_step *step, uint8_t *to, size_t size)
{
	const struct capture_piece *pieces = step->pieces;
	if (pieces[0].source == SOURCE_STACK)
		return copy_from(capture, to, (uintptr_t)(capture->saved + pieces[0].index), size, false);

	uint8_t bytes[MAX_VALUE_REGISTERS * FLOAT_REGISTER_SIZE] = { 0 };
	read_register(capture, step, &pieces[0], bytes);
	read_register(capture, step, &pieces[1], bytes + pieces[1].offset);
	struct capture_piece next = pieces[1];
	for (size_t count = 2;
	     next.source == SOURCE_VECTOR && count < MAX_VALUE_REGISTERS && count * next.offset < size;
	     count++) {
		next.index++;
		read_register(capture, step, &next, bytes + count * next.offset);
	}
	size_t done = 0;
	size = size < sizeof(bytes) ? size : sizeof(bytes);
	for (; done + WORD <= size; done += WORD)
		__builtin_memcpy(to + done, bytes + done, WORD);
	for (; done < size; done++)
		to[done] = bytes[done];
	return done;
}

// What cannot be read is zero. False if `*address`, where the value should be, is unreadable.
static bool read_value(struct capture *capture, const struct capture_step *step, void *value, size_t size,
		       uintptr_t *address)
{
	uint8_t *to = value;
	*address = 0;
	if (!step->is_indirect) {
		clear(to + read_place(capture, step, to, size), to + size);
		return true;
	}
	read_place(capture, step, (uint8_t *)address, sizeof(*address));
	size_t done = copy_from(capture, to, *address, size, false);
	clear(to + done, to + size);
	return done == size;
}

#define put_text(to, literal) (__builtin_memcpy(to, literal, sizeof(literal) - 1), sizeof(literal) - 1)

static size_t describe_bad_pointer(uint8_t *to, uintptr_t address)
{
	if (!address)
		return put_text(to, "NULL");
	size_t length = put_text(to, "<0x");
	for (int shift = (63 - __builtin_clzl(address)) & ~3; shift >= 0; shift -= 4)
		to[length++] = "0123456789abcdef"[address >> shift & 15];
	return length + put_text(to + length, ">");
}

// `length` is SIZE_MAX for a string that ends in a NUL.
static size_t copy_text(struct capture *capture, uint8_t *to, uintptr_t address, size_t length, size_t limit)
{
	if (length && !is_readable(capture, address))
		return describe_bad_pointer(to, address);
	bool is_terminated = length == SIZE_MAX;
	size_t done = copy_from(capture, to, address, length <= limit ? length : limit + 1, is_terminated);
	if (done <= limit && (is_terminated ? is_readable(capture, address + done) : done == length))
		return done;

	size_t kept = limit + 1 - (sizeof(ELLIPSIS) - 1);
	kept = done < kept ? done : kept;
	return kept + put_text(to + kept, ELLIPSIS);
}

void capture_memory(void *to, uintptr_t from, size_t size)
{
	copy_from(&(struct capture){ .saved = to }, to, from, size, false);
}

size_t capture_text(uint8_t *to, uintptr_t address, bool is_mapped, size_t precision, size_t room)
{
	struct capture capture = { (const void *)to, is_mapped ? page_of(address) : 0 };
	if (precision <= room && (!precision || is_readable(&capture, address)))
		return copy_from(&capture, to, address, precision, true);
	return copy_text(&capture, to, address, SIZE_MAX, room);
}

static uint8_t *capture_string(struct capture *capture, const struct capture_step *step, uint8_t *out)
{
	uint64_t words[2] = { 0, SIZE_MAX };
	uintptr_t holder;
	uint8_t *text = out + sizeof(uint16_t);
	bool length_is_first = step->kind == CAPTURE_LENGTH_SPAN;
	uint16_t length;
	if (read_value(capture, step, words, step->kind == CAPTURE_C_STRING ? WORD : 2 * WORD, &holder))
		length =
			copy_text(capture, text, words[length_is_first], words[!length_is_first], step->size);
	else
		length = describe_bad_pointer(text, holder);
	__builtin_memcpy(out, &length, sizeof(length));
	return pad(out, sizeof(length) + length);
}

static uint8_t *capture_pointee(struct capture *capture, const struct capture_step *step, uint8_t *out)
{
	uintptr_t pointer = 0, holder;
	read_value(capture, step, &pointer, sizeof(pointer), &holder);
	uint8_t *bytes = out + sizeof(pointer) + sizeof(uint32_t);
	size_t done = copy_from(capture, bytes, pointer, step->size, false);
	uint32_t was_readable = done == step->size;
	clear(bytes + done, bytes + step->size);
	__builtin_memcpy(out, &pointer, sizeof(pointer));
	__builtin_memcpy(out + sizeof(pointer), &was_readable, sizeof(was_readable));
	return pad(bytes, step->size);
}

uint8_t *capture_steps(const struct capture_step *step, const struct capture_step *end, const uint64_t *saved,
		       uint8_t *out)
{
	struct capture capture = { saved, page_of((uintptr_t)saved) };
	for (uintptr_t holder; step < end; step++) {
		if (step->kind == CAPTURE_SAVED_WORD) {
			out = capture_saved_word(saved, step, out);
		} else if (step->kind == CAPTURE_BYTES) {
			read_value(&capture, step, out, step->size, &holder);
			out = pad(out, step->size);
		} else if (step->kind == CAPTURE_POINTEE) {
			out = capture_pointee(&capture, step, out);
		} else {
			out = capture_string(&capture, step, out);
		}
	}
	return out;
}
