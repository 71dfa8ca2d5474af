// What the programs here share. test_transparency.py reads the lines at the top of each.
#pragma once

#ifdef __clang__
#define TRACED __attribute__((noinline))
#else
#define TRACED __attribute__((noipa))
#endif

// A call that no compiler can remove.
#define DEFINE_LEAF                     \
	TRACED static int leaf(int x)   \
	{                               \
		volatile int value = x; \
		return value + 1;       \
	}
