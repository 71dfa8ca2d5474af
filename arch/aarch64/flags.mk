# Each register that libmcount never uses is one that the fast hooks need not save.
GUEST_FLAGS += $(foreach number,9 10 11 12 13 14 15 18,-ffixed-x$(number)) -fno-omit-frame-pointer \
	-mno-outline-atomics -mbranch-protection=none
# These name the registers of x86-64.
export FOREIGN_UNIT_TESTS := capture value_rules
