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

ifneq ($(filter-out help clean distclean,$(or $(MAKECMDGOALS),all)),)
ifeq ($(wildcard config.mk),)
$(if $(shell ./configure || echo failed),$(error ./configure failed))
endif
include config.mk
endif

BUILD ?= build
PROGRAM ?= uftrace
ARCH ?= x86_64
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef -Wvla \
	-Wwrite-strings -Wpointer-arith $(if $(WERROR),-Werror)
COMMON_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -Iarch/$(ARCH) -Iarch/common $(WARNINGS)
FRONT_FLAGS := $(COMMON_FLAGS) -pthread $(LIBRARY_CFLAGS) -DLIBDIR='"$(LIBDIR)"' -DUFTRACE_ARCH='"$(ARCH)"'
# libmcount links to nothing and leaves the vector registers alone, so a hook need not save them.
GUEST_FLAGS := $(COMMON_FLAGS) -O2 -g -fPIC -ffreestanding -fvisibility=hidden -mgeneral-regs-only \
	-fno-stack-protector -fcf-protection=none -ftls-model=initial-exec -U_FORTIFY_SOURCE

sources = $(sort $(foreach folder,$(wildcard $1),$(shell find $(folder) -name '*.c' -o -name '*.S')))
objects = $(patsubst %,$(BUILD)/%.o,$(basename $1))

FRONT_SOURCES := $(call sources,cmds record trace values symbols utils arch/common/plan arch/$(ARCH)/plan)
GUEST_SOURCES := $(call sources,libmcount arch/$(ARCH)/runtime)
FRONT_OBJECTS := $(call objects,$(FRONT_SOURCES))
GUEST_OBJECTS := $(call objects,$(GUEST_SOURCES))
LIBMCOUNT := $(dir $(PROGRAM))libmcount/libmcount.so

.PHONY: all install uninstall demo clean distclean help
all: $(PROGRAM) $(if $(GUEST_SOURCES),$(LIBMCOUNT)) ## build ./uftrace and its runtime library

config.mk: configure packages.txt
	./configure $(CONFIGURE_ARGUMENTS)

# `make install PREFIX=...` rebuilds only the files that name LIBDIR.
$(call objects,$(shell grep -lw LIBDIR $(FRONT_SOURCES))): $(BUILD)/libdir
$(BUILD)/libdir: FORCE
	@mkdir -p $(@D)
	@echo '$(LIBDIR)' | cmp -s - $@ || echo '$(LIBDIR)' >$@
FORCE:

$(BUILD)/front.a: $(FRONT_OBJECTS)
	@rm -f $@
	$(AR) qcs $@ $^

$(PROGRAM): $(BUILD)/uftrace.o $(BUILD)/front.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -Wl,--as-needed $(LIBRARIES)

$(LIBMCOUNT): $(GUEST_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared -nostdlib -Wl,-z,now,-z,initfirst,-z,nodelete,-z,noexecstack,-Bsymbolic -o $@ $^

$(GUEST_OBJECTS): FLAGS = $(GUEST_FLAGS)
FLAGS = $(FRONT_FLAGS) $(CFLAGS)

$(BUILD)/%.o: %.c config.mk
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.o: %.S config.mk
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

install: all ## install under PREFIX (/usr/local); DESTDIR stages it
	install -D $(PROGRAM) '$(DESTDIR)$(BINDIR)/uftrace'
	install -D -m 644 $(LIBMCOUNT) '$(DESTDIR)$(LIBDIR)/libmcount.so'

uninstall: ## remove what install put there
	rm -f '$(DESTDIR)$(BINDIR)/uftrace' '$(DESTDIR)$(LIBDIR)/libmcount.so'
	-rmdir '$(DESTDIR)$(LIBDIR)'

$(BUILD)/examples/%: examples/%.c
	@mkdir -p $(@D)
	$(CC) -pg -g -o $@ $<

demo: all $(BUILD)/examples/words ## trace a small example
	@examples/demo $(abspath $(PROGRAM)) $(BUILD)/examples

include tests/rules.mk

clean: ## remove what was built
	rm -rf $(BUILD) $(PROGRAM) $(LIBMCOUNT)

distclean: clean ## and config.mk too
	rm -f config.mk

help:
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' $(MAKEFILE_LIST) | expand -t 16

-include $(patsubst %.o,%.d,$(FRONT_OBJECTS) $(GUEST_OBJECTS) $(BUILD)/uftrace.o)

endif
