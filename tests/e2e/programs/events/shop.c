#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <uftrace/marker.h>

static int evaluations;

static inline __attribute__((always_inline)) void sell(long id, int price)
{
	uftrace_mark(shop, sale, "item %ld price %d", id, price);
}

static __attribute__((noinline)) void every_type(void)
{
	char text[2000] = "";
	memset(text, 'x', sizeof(text) - 1);
	uftrace_mark(type, small, "a=%hhd b=%hhu c=%hd d=%hu e=%c", (signed char)-3, (unsigned char)200,
		     (short)-300, (unsigned short)60000, 'q');
	uftrace_mark(type, wide, "a %" PRId64 ", b: %zu, c 0x%08lx d %o p %p 100%% %u", INT64_MIN, SIZE_MAX,
		     0xabcL, 8, (void *)0x1234, 7U);
	uftrace_mark(type, real, "a %f b %g c %Lf d %e %f %f %f %f %f %f", 0.1, -2.5, 0.1L, 1e300, 4., 5., 6.,
		     7., 8., 9.);
	uftrace_mark(type, text, "a %s b %s c %.2s d %.*s w %*d", "\"hi\"\n", (char *)8, "abc", 1, "xyz", 9,
		     5);
	uftrace_mark(type, network, "port #n%hu address #n%x", htons(8080), htonl(0x7f000001));
	uftrace_mark(type, cut, "long %s after %d tail %s", text, 1, "end");
}

int main(void)
{
	uftrace_mark(shop, open);
	sell(2, -7);
	sell(3, ++evaluations);
	(uftrace_mark(shop, sale, "price %s", "free"), uftrace_mark(shop, count, "n %d", ++evaluations));
	evaluations += uftrace_mark_enabled(shop, close) ? 10 : 0;
	uftrace_mark(shop, close, "reason %s", "done");
	every_type();
	printf("%d\n", evaluations);
	return 0;
}
