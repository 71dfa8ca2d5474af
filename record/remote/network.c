#include "record/remote/network.h"

#include <arpa/inet.h>

#define MAPPED_PREFIX_BITS 96

static struct in6_addr mapped(struct in_addr address)
{
	return (struct in6_addr){ .s6_addr32 = { 0, 0, htonl(0xffff), address.s_addr } };
}

static struct in6_addr address_of(const struct sockaddr *address)
{
	return address->sa_family == AF_INET ? mapped(((const struct sockaddr_in *)address)->sin_addr)
					     : ((const struct sockaddr_in6 *)address)->sin6_addr;
}

struct error *network_parse(const char *text, struct network *network)
{
	g_auto(GStrv) parts = g_strsplit(text, "/", 2);
	struct in_addr narrow;
	bool is_narrow = parts[0] && inet_pton(AF_INET, parts[0], &narrow) == 1;
	guint64 most = is_narrow ? 32 : 128, bits = most;
	if (is_narrow)
		network->address = mapped(narrow);
	if ((!is_narrow && (!parts[0] || inet_pton(AF_INET6, parts[0], &network->address) != 1)) ||
	    (parts[1] && !g_ascii_string_to_unsigned(parts[1], 10, 0, most, &bits, NULL)))
		return error_create("'%s' is not an address or a network, such as 192.0.2.0/24", text);
	network->bits = bits + (is_narrow ? MAPPED_PREFIX_BITS : 0);
	return NULL;
}

bool network_contains(const struct network *network, const struct sockaddr *address)
{
	struct in6_addr other = address_of(address);
	// "::/0" is not meant to let IPv4 in.
	if (IN6_IS_ADDR_V4MAPPED(&other) && network->bits < MAPPED_PREFIX_BITS)
		return false;
	for (unsigned bit = 0; bit < network->bits; bit++)
		if ((other.s6_addr[bit / 8] ^ network->address.s6_addr[bit / 8]) & (0x80 >> bit % 8))
			return false;
	return true;
}

bool address_is_loopback(const struct sockaddr *address)
{
	const struct network narrow = { mapped((struct in_addr){ htonl(INADDR_LOOPBACK) }),
					MAPPED_PREFIX_BITS + 8 };
	return network_contains(&narrow, address) ||
	       network_contains(&(struct network){ in6addr_loopback, 128 }, address);
}
