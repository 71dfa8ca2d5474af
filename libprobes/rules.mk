# libuftrace-probes, for programs that put their own functions on their markers; included by the Makefile.

LIBPROBES := $(dir $(PROGRAM))libprobes/libuftrace-probes.so
LIBPROBES_OBJECTS := $(call objects,$(wildcard libprobes/*.c))

all: $(LIBPROBES)

# No sanitizer, whatever CFLAGS say: it goes into other programs.
$(LIBPROBES_OBJECTS): FLAGS = $(COMMON_FLAGS) -O2 -g -fPIC -fexceptions -fvisibility=hidden

$(LIBPROBES): $(LIBPROBES_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared -pthread -Wl,-soname,$(@F),-z,nodelete -o $@ $^

INSTALL_LIBDIR += $(LIBPROBES)
INSTALL_PKGCONFIGDIR += $(BUILD)/uftrace-probes.pc

-include $(LIBPROBES_OBJECTS:.o=.d)
