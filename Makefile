# `make help` lists the targets. ./configure writes config.mk.

-include config.mk

BUILD ?= build
PROGRAM ?= uftrace
ARCH ?= x86_64
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef -Wvla \
	-Wwrite-strings -Wpointer-arith $(if $(WERROR),-Werror)
COMMON_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -Iarch/$(ARCH) $(WARNINGS)
FRONT_FLAGS := $(COMMON_FLAGS) -pthread $(LIBRARY_CFLAGS) -DLIBDIR='"$(LIBDIR)"' -DUFTRACE_ARCH='"$(ARCH)"'
# libmcount links to nothing and leaves the vector registers alone, so a hook need not save them.
GUEST_FLAGS := $(COMMON_FLAGS) -O2 -g -fPIC -ffreestanding -fvisibility=hidden -mgeneral-regs-only \
	-fno-stack-protector -fcf-protection=none -ftls-model=initial-exec -U_FORTIFY_SOURCE

sources = $(sort $(foreach folder,$(wildcard $1),$(shell find $(folder) -name '*.c' -o -name '*.S')))
objects = $(patsubst %,$(BUILD)/%.o,$(basename $1))

FRONT_SOURCES := $(call sources,cmds record trace values symbols utils arch/$(ARCH)/plan)
GUEST_SOURCES := $(call sources,libmcount arch/$(ARCH)/runtime)
UNIT_SOURCES := $(wildcard tests/unit/*.c)
FRONT_OBJECTS := $(call objects,$(FRONT_SOURCES))
GUEST_OBJECTS := $(call objects,$(GUEST_SOURCES))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(UNIT_SOURCES))
LIBMCOUNT := libmcount/libmcount.so

.PHONY: all unit-tests clean
all: $(PROGRAM) $(if $(GUEST_SOURCES),$(LIBMCOUNT))

config.mk: configure
	./configure

$(BUILD)/front.a: $(FRONT_OBJECTS)
	@rm -f $@
	$(AR) qcs $@ $^

$(PROGRAM): $(BUILD)/uftrace.o $(BUILD)/front.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -Wl,--as-needed $(LIBRARIES)

$(LIBMCOUNT): $(GUEST_OBJECTS)
	$(CC) -shared -nostdlib -Wl,-z,now,-z,initfirst,-z,nodelete,-z,noexecstack,-Bsymbolic -o $@ $^

$(GUEST_OBJECTS): FLAGS = $(GUEST_FLAGS)
FLAGS = $(FRONT_FLAGS) $(CFLAGS)

$(BUILD)/%.o: %.c config.mk
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.o: %.S config.mk
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

unit-tests: $(UNIT_TESTS)

$(UNIT_TESTS): %: %.o $(BUILD)/front.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -Wl,--as-needed $(LIBRARIES) -lcmocka

clean:
	rm -rf $(BUILD) $(PROGRAM) $(LIBMCOUNT)

-include $(patsubst %.o,%.d,$(FRONT_OBJECTS) $(GUEST_OBJECTS) $(BUILD)/uftrace.o $(UNIT_TESTS:=.o))
