# Each register that libmcount never uses is one that the fast hooks need not save.
GUEST_FLAGS += $(foreach number,9 10 11 12 13 14 15 18,-ffixed-x$(number)) -fno-omit-frame-pointer \
	-mno-outline-atomics -mbranch-protection=none
# What code from libmcount needs in a unit test.
CPU_SOURCES := arch/aarch64/runtime/cpu.c arch/aarch64/runtime/system_call.S
