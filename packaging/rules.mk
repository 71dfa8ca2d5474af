# Installing and packaging; included by the Makefile.

PACKAGE := uftrace-alt
VERSION := $(shell sed -n 's/^.define UFTRACE_VERSION "\(.*\)"/\1/p' utils/version.h)
MANUAL := $(BUILD)/manual
MANUAL_WRITER := $(BUILD)/packaging/write_manual
MANUAL_OBJECTS := $(call objects,$(wildcard packaging/*.c))

HEADERDIR = $(INCLUDEDIR)/uftrace
MAN1DIR = $(MANDIR)/man1
PKGCONFIGDIR = $(DATADIR)/pkgconfig
BASHDIR = $(DATADIR)/bash-completion/completions
ZSHDIR = $(DATADIR)/zsh/site-functions
DOCDIR = $(DATADIR)/doc/$(PACKAGE)
MANUALDIR = $(DOCDIR)/doc
EXAMPLEDIR = $(DOCDIR)/examples
SCRIPTDIR = $(EXAMPLEDIR)/scripts

# What goes into each of those folders. The ones in OWN_FOLDERS are removed with their last file.
OWN_FOLDERS := LIBDIR HEADERDIR MANUALDIR SCRIPTDIR EXAMPLEDIR DOCDIR
FOLDERS := BINDIR MAN1DIR PKGCONFIGDIR BASHDIR ZSHDIR $(OWN_FOLDERS)
INSTALL_BINDIR += $(PROGRAM)
INSTALL_LIBDIR += $(LIBMCOUNT)
INSTALL_HEADERDIR += $(wildcard include/uftrace/*.h)
INSTALL_MAN1DIR += $(wildcard $(MANUAL)/*.1)
INSTALL_PKGCONFIGDIR += $(BUILD)/uftrace.pc
INSTALL_BASHDIR += $(MANUAL)/uftrace
INSTALL_ZSHDIR += $(MANUAL)/_uftrace
INSTALL_DOCDIR += $(wildcard *.md) LICENSE
INSTALL_MANUALDIR += $(wildcard doc/*.md doc/*.png)
INSTALL_EXAMPLEDIR += $(wildcard examples/*.c)
INSTALL_SCRIPTDIR += $(wildcard examples/scripts/*.*)

define newline


endef
staged = '$(DESTDIR)$($1)$(if $2,/$(notdir $2))'
for_each_folder = $(foreach folder,$(FOLDERS),$(if $(strip $(INSTALL_$(folder))),$(call $1,$(folder))$(newline)))
install_folder = install -D -m $(if $(filter BINDIR,$1),755,644) -t $(call staged,$1) $(INSTALL_$1)
uninstall_folder = rm -f $(foreach file,$(INSTALL_$1),$(call staged,$1,$(file)))

.PHONY: manual install uninstall install-files uninstall-files dist deb

$(MANUAL_WRITER): $(MANUAL_OBJECTS) $(BUILD)/front.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -Wl,--as-needed $(LIBRARIES)

# Built with the rest, so that `sudo make install` leaves nothing of root's here; but it has to run.
all: $(if $(filter $(ARCH),$(shell uname -m)),manual)
manual: $(MANUAL)/uftrace.1 ## write the manual pages and shell completion into build/manual
$(MANUAL)/uftrace.1: $(MANUAL_WRITER) doc/commands.md
	@rm -rf $(@D) && mkdir -p $(@D)
	$(MANUAL_WRITER) doc/commands.md $(@D)

$(BUILD)/%.pc: packaging/%.pc.in FORCE
	@rm -f $@
	sed 's|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' $< >$@

# Through a second make, whose wildcards see the generated pages.
install: all manual ## install under PREFIX (/usr/local); DESTDIR stages it
	@$(MAKE) install-files
uninstall: manual ## remove what install put there
	@$(MAKE) uninstall-files

install-files: $(INSTALL_PKGCONFIGDIR)
	$(call for_each_folder,install_folder)

uninstall-files:
	$(call for_each_folder,uninstall_folder)
	@for folder in $(foreach folder,$(OWN_FOLDERS),$(call staged,$(folder))); do \
		[ ! -d "$$folder" ] || find "$$folder" -type d -empty -delete; done

dist: ## pack the sources that git tracks into uftrace-alt-VERSION.tar.gz
	@mkdir -p $(BUILD)
	git ls-files -z >$(BUILD)/dist.list
	tar -czf $(dir $(PROGRAM))$(PACKAGE)-$(VERSION).tar.gz --null -T $(BUILD)/dist.list \
		--transform 's|^|$(PACKAGE)-$(VERSION)/|S' --owner=0 --group=0 --numeric-owner

DEB_ROOT = $(abspath $(BUILD))/deb/debian/$(PACKAGE)
deb: ## build uftrace-alt_VERSION_ARCH.deb
	rm -rf $(BUILD)/deb
	@$(MAKE) install DESTDIR='$(DEB_ROOT)' PREFIX=/usr BINDIR=/usr/bin LIBDIR=/usr/lib/uftrace \
		INCLUDEDIR=/usr/include DATADIR=/usr/share MANDIR=/usr/share/man ZSHDIR=/usr/share/zsh/vendor-completions
	packaging/make_deb '$(DEB_ROOT)' $(VERSION) $(abspath $(dir $(PROGRAM)))

-include $(MANUAL_OBJECTS:.o=.d)
