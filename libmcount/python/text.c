#include "libmcount/python/text.h"

#include "abi/capture.h"
#include "libmcount/memory.h"

#define ELLIPSIS "..."
// With the character that closes a string or a description.
#define ENDING_SIZE sizeof(ELLIPSIS)

static void add_bytes(struct text *text, const char *bytes, size_t size)
{
	text->is_cut |= size > (size_t)(text->end - text->next);
	if (!text->is_cut)
		text->next = (char *)memcpy(text->next, bytes, size) + size;
}

static void add_run(struct text *text, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size && !text->is_cut; i++)
		add_bytes(text, bytes + i, 1);
}

void text_add(struct text *text, const char *piece)
{
	add_run(text, piece, text_length(piece));
}

static void add_character(struct text *text, uint32_t character)
{
	// Python keeps the bytes of a name that is not UTF-8 as these surrogates.
	bool is_raw_byte = character >= 0xdc80 && character <= 0xdcff;
	size_t size = character < 0x80 || is_raw_byte ? 1
		      : character < 0x800             ? 2
		      : character < 0x10000           ? 3
						      : 4;
	char bytes[4];
	for (size_t i = size - 1; i > 0; i--, character >>= 6)
		bytes[i] = (char)(0x80 | (character & 0x3f));
	bytes[0] = (char)(size == 1 ? character : character | 0xff00 >> size);
	add_bytes(text, bytes, size);
}

// Not by PyUnicode_AsUTF8(), which leaves a copy in the object.
void text_add_string(struct text *text, struct py_object *object)
{
	intptr_t length = object && object->type == PY(PyUnicode_Type) ? PY(PyUnicode_GetLength)(object) : 0;
	for (intptr_t i = 0; i < length && !text->is_cut; i++)
		add_character(text, PY(PyUnicode_ReadChar)(object, i));
}

void text_add_type_name(struct text *text, const struct py_type *type)
{
	const char *name = type->name;
	for (const char *next = name; *next; next++)
		if (*next == '.')
			name = next + 1;
	text_add(text, name);
}

static void add_number(struct text *text, uint64_t number)
{
	char digits[20], *first = digits + sizeof(digits);
	do
		*--first = (char)('0' + number % 10);
	while (number /= 10);
	add_bytes(text, first, digits + sizeof(digits) - first);
}

// repr() of a long number may run the program's signal handlers. Gives what closes the text.
static const char *add_integer(struct text *text, struct py_object *object)
{
	int overflow;
	long number = PY(PyLong_AsLongAndOverflow)(object, &overflow);
	if (!overflow) {
		text_add(text, number < 0 ? "-" : "");
		add_number(text, number < 0 ? -(uint64_t)number : (uint64_t)number);
		return "";
	}
	size_t bits = PY(_PyLong_NumBits)(object);
	if (overflow > 0 && bits == 64) {
		add_number(text, PY(PyLong_AsUnsignedLongMask)(object));
		return "";
	}
	text_add(text, "<int bits=");
	add_number(text, bits);
	return ">";
}

static void add_description(struct text *text, struct py_object *object)
{
	const struct py_type *type = object->type;
	text_add(text, type->flags & PY_TYPE_IS_METACLASS ? "<class " : "<");
	text_add_type_name(text, type->flags & PY_TYPE_IS_METACLASS ? (const struct py_type *)object : type);
	if (type == PY(PyList_Type) || type == PY(PyTuple_Type) || type == PY(PyDict_Type) ||
	    type == PY(PySet_Type)) {
		text_add(text, " len=");
		add_number(text, PY(PyObject_Size)(object));
	}
}

// Only the exact types count as simple: a subclass may be anything. Gives what closes the text.
static const char *add_object(struct text *text, struct py_object *object)
{
	const struct py_type *type = object ? object->type : NULL;
	if (!object) {
		text_add(text, "<unbound");
		return ">";
	}
	if (type == PY(PyLong_Type))
		return add_integer(text, object);
	if (type == PY(PyUnicode_Type)) {
		text_add(text, "\"");
		text_add_string(text, object);
		return "\"";
	}
	if (type == PY(PyBytes_Type)) {
		const struct py_bytes *bytes = (const struct py_bytes *)object;
		text_add(text, "b\"");
		add_run(text, bytes->bytes, bytes->size);
		return "\"";
	}
	if (type == PY(PyFloat_Type) || type == PY(PyBool_Type) || object == PY(_Py_NoneStruct)) {
		scoped_object repr = type->repr(object);
		text_add_string(text, repr);
		return "";
	}
	add_description(text, object);
	return ">";
}

size_t value_put(struct py_object *object, uint8_t *to, size_t room)
{
	uint16_t length;
	char *start = (char *)to + sizeof(length);
	size_t limit = (room & ~3UL) - sizeof(length) - ENDING_SIZE;
	struct text text = { start, start + (limit < CAPTURE_MAX_STRING ? limit : CAPTURE_MAX_STRING),
			     false };
	const char *closer = add_object(&text, object);

	struct text ending = { text.next, text.next + ENDING_SIZE, false };
	text_add(&ending, text.is_cut ? ELLIPSIS : "");
	text_add(&ending, closer);
	length = ending.next - start;
	memcpy(to, &length, sizeof(length));
	size_t size = sizeof(length) + length;
	while (size % 4)
		to[size++] = 0;
	return size;
}
