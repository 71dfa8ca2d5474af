// Frame-pointer walks, an unwinder, RTLD_NEXT and function addresses give what they do untraced.
// expect-calls: outer=1 middle=1 inner=1
// flags: -rdynamic -fno-omit-frame-pointer
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unwind.h>

#include "traced.h"

static const char *name_at(void *address)
{
	Dl_info info;
	return dladdr(address, &info) && info.dli_sname ? info.dli_sname : "?";
}

// A saved return address may carry a signature, which differs from run to run.
static inline __attribute__((always_inline, no_instrument_function)) void *unsigned_address(void *address)
{
#ifdef __aarch64__
	__asm__("mov x30, %0; hint 7 /* xpaclri */; mov %0, x30" : "+r"(address) : : "x30");
#endif
	return address;
}

static _Unwind_Reason_Code print_frame(struct _Unwind_Context *context, void *left)
{
	printf("unwound %s\n", name_at((void *)_Unwind_GetIP(context)));
	return --*(int *)left ? _URC_NO_REASON : _URC_END_OF_STACK;
}

TRACED int inner(void);
TRACED int middle(void);
TRACED int outer(void);

int inner(void)
{
	void **frame = __builtin_frame_address(0);
	for (int i = 0; i < 3; i++, frame = frame[0])
		printf("walked %s\n", name_at(unsigned_address(frame[1])));
	int left = 4;
	_Unwind_Backtrace(print_frame, &left);
	return dlsym(RTLD_NEXT, "abs") == (void *)abs;
}

int middle(void)
{
	volatile int result = inner();
	return result;
}

int outer(void)
{
	volatile int result = middle();
	return result;
}

int main(void)
{
	printf("%d %d\n", outer(), dlsym(RTLD_DEFAULT, "puts") == (void *)puts);
	return 0;
}
