// The messages between a sender and `recv`. The framing and types 101 to 107 are uftrace's, and integers
// are big-endian.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "utils/error.h"

#define WIRE_VERSION 1
#define WIRE_MAX_MESSAGE (128U << 20)
#define WIRE_MAX_TEXT 4096 // of a name or an answer

enum message_type {
	MESSAGE_NONE, // the peer has closed the connection

	MESSAGE_LEGACY_NAME = 101,
	MESSAGE_LEGACY_TASK,
	MESSAGE_LEGACY_KERNEL,
	MESSAGE_LEGACY_PERF,
	MESSAGE_LEGACY_INFO,
	MESSAGE_LEGACY_FILE,
	MESSAGE_END,

	MESSAGE_HELLO = 201, // a 64-bit number: WIRE_VERSION; then the recording's name
	MESSAGE_INFO,        // the info file, without its first line
	MESSAGE_BLOCK,
	MESSAGE_ALIVE,

	// Answers, which uftrace's own sender never reads. Each starts with a 64-bit number.
	MESSAGE_ACCEPTED = 211, // the idle timeout in nanoseconds; then the name that the recording got
	MESSAGE_REFUSED,        // 0; then why. The connection ends
	MESSAGE_STORED,         // how many blocks are in the file
	MESSAGE_COMPLETE,       // the same, after MESSAGE_END
};

struct message {
	uint16_t type;
	GByteArray *payload; // followed by a NUL
};

void message_clear(struct message *message);
#define scoped_message __attribute__((cleanup(message_clear))) struct message

// How long a read or a write may go without progress.
void wire_set_timeout(int socket, uint64_t nanoseconds);
bool wire_has_input(int socket);

struct error *wire_send(int socket, enum message_type type, const void *payload, size_t size);
struct error *wire_send_number(int socket, enum message_type type, uint64_t number, const char *text);
// Reuses the memory of `message`, which starts as all zeros.
struct error *wire_receive(int socket, uint32_t max_size, struct message *message);
// From now on wire_receive() fails, in the whole process. shutdown() wakes one that waits.
void wire_stop_receiving(void);
// Takes apart what wire_send_number() sent. Gives the text, or NULL if the message is too short.
const char *message_number(const struct message *message, uint64_t *number);
struct error *message_unexpected(const struct message *message);
