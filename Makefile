# `make help` lists the targets. ./configure writes config.mk.

MAKEFLAGS += --no-print-directory
JOBS ?= $(shell nproc)

# `make setup GOAL...` reaches the other goals through a second make, which finds what setup installed.
ifneq ($(filter setup,$(MAKECMDGOALS)),)

LATER_GOALS := $(filter-out setup,$(MAKECMDGOALS))
.PHONY: $(MAKECMDGOALS)
setup: ## install the Debian packages that the build, the tests and lint need
	@scripts/setup
	@$(if $(LATER_GOALS),$(MAKE) -j$(JOBS) $(LATER_GOALS))
$(LATER_GOALS): setup
	@:

else

CONFIG ?= config.mk
ifneq ($(filter-out help clean distclean,$(or $(MAKECMDGOALS),all)),)
ifeq ($(wildcard $(CONFIG)),)
$(if $(shell cd '$(dir $(CONFIG))' && '$(CURDIR)/configure' || echo failed),$(error configure failed))
endif
include $(CONFIG)
endif

# GNU's name for it is taken too.
ifeq ($(origin prefix),command line)
PREFIX := $(prefix)
endif
PREFIX ?= /usr/local
ifeq ($(filter /%,$(firstword $(PREFIX) /)),)
$(error PREFIX must start with /, as in PREFIX=$$HOME/.local)
endif
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib/uftrace
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man

BUILD ?= build
PROGRAM ?= uftrace
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3

# -Wno-pass-failed: `#pragma GCC unroll` is a hint, which clang may decline.
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef -Wvla \
	-Wwrite-strings -Wpointer-arith -Wno-missing-field-initializers -Wno-pass-failed $(if $(WERROR),-Werror)
COMMON_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -Iarch/$(ARCH) -Iarch/common $(WARNINGS)
# -fwrapv: a damaged recording can hold any times, and their sums must not be undefined.
FRONT_FLAGS := $(COMMON_FLAGS) -fwrapv -pthread $(CPPFLAGS) $(LIBRARY_CFLAGS) $(FEATURE_FLAGS) -I$(BUILD) \
	-DUFTRACE_ARCH='"$(ARCH)"'
# libmcount links to nothing and leaves the vector registers alone, so a hook need not save them.
GUEST_FLAGS := $(COMMON_FLAGS) -O2 -g -fPIC -ffreestanding -fvisibility=hidden -mgeneral-regs-only \
	-fno-stack-protector -ftls-model=initial-exec -U_FORTIFY_SOURCE
-include arch/$(ARCH)/flags.mk

sources = $(filter-out $(UNBUILT:=%),$(sort $(shell find $(wildcard $1) -name '*.c' -o -name '*.S')))
objects = $(patsubst %,$(BUILD)/%.o,$(basename $1))

FRONT_SOURCES := $(call sources,cmds record trace values symbols utils arch/common/plan arch/$(ARCH)/plan)
GUEST_SOURCES := $(call sources,libmcount arch/$(ARCH)/runtime)
FRONT_OBJECTS := $(call objects,$(FRONT_SOURCES))
GUEST_OBJECTS := $(call objects,$(GUEST_SOURCES))
LIBMCOUNT := $(dir $(PROGRAM))libmcount/libmcount.so

.PHONY: all demo clean distclean help
all: $(PROGRAM) $(if $(GUEST_SOURCES),$(LIBMCOUNT)) ## build ./uftrace and its runtime library

$(CONFIG): configure packages.txt
	cd '$(@D)' && '$(CURDIR)/configure' $(CONFIGURE_ARGUMENTS)

# `make install PREFIX=...` rebuilds only the files that name LIBDIR.
LIBDIR_OBJECTS := $(call objects,$(shell grep -lw LIBDIR $(FRONT_SOURCES)))
$(LIBDIR_OBJECTS): $(BUILD)/libdir
$(LIBDIR_OBJECTS): FLAGS = $(FRONT_FLAGS) $(CFLAGS) $(LIBDIR_FLAG)
LIBDIR_FLAG = -DLIBDIR='"$(LIBDIR)"'
$(BUILD)/libdir: FORCE
	@mkdir -p $(@D)
	@echo '$(LIBDIR)' | cmp -s - $@ || echo '$(LIBDIR)' >$@
FORCE:

$(BUILD)/front.a: $(FRONT_OBJECTS)
	@rm -f $@
	$(AR) qcsT $@ $^

# Not from the archive, which would let two functions share a name.
$(PROGRAM): $(BUILD)/uftrace.o $(FRONT_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -Wl,--as-needed $(LIBRARIES)

$(LIBMCOUNT): $(GUEST_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared -nostdlib -Wl,-z,now,-z,initfirst,-z,nodelete,-z,noexecstack,-Bsymbolic -o $@ $^

$(GUEST_OBJECTS): FLAGS = $(GUEST_FLAGS)
FLAGS = $(FRONT_FLAGS) $(CFLAGS)

$(BUILD)/%.o: %.c $(CONFIG)
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/cmds/view/page_sources.o: $(wildcard cmds/view/page/*)

$(BUILD)/record/system/kernel/syscalls.o: $(BUILD)/syscall_names.h
$(BUILD)/syscall_names.h: $(CONFIG)
	@mkdir -p $(@D)
	echo '#include <asm/unistd.h>' | $(CC) -dM -E - | \
		sed -En '/__NR_(syscalls|arch_specific_syscall) /d; s/^#define __NR_(\w+) .*/X(\1)/p' | sort >$@

$(BUILD)/%.o: %.S $(CONFIG)
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/examples/%: examples/%.c
	@mkdir -p $(@D)
	$(CC) -pg -g -o $@ $<

demo: all $(BUILD)/examples/words ## trace a small example
	@examples/demo $(abspath $(PROGRAM)) $(BUILD)/examples

include libprobes/rules.mk
include packaging/rules.mk
include tests/rules.mk
include bench/rules.mk

clean: ## remove what was built
	rm -rf $(BUILD) $(PROGRAM) $(LIBMCOUNT) $(LIBPROBES)

distclean: clean ## and config.mk too
	rm -f $(CONFIG)

help:
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/\1\t\2/p' $(MAKEFILE_LIST) | expand -t 18

-include $(patsubst %.o,%.d,$(FRONT_OBJECTS) $(GUEST_OBJECTS) $(BUILD)/uftrace.o)

endif
