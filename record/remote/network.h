// Sets of addresses, as --allow takes them. IPv4 is held as IPv4-mapped IPv6.
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

#include "utils/error.h"

struct network {
	struct in6_addr address;
	unsigned bits;
};

// "ADDRESS" or "ADDRESS/BITS".
struct error *network_parse(const char *text, struct network *network);
bool network_contains(const struct network *network, const struct sockaddr *address);
bool address_is_loopback(const struct sockaddr *address);
