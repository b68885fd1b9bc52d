# SPDX-License-Identifier: GPL-2.0-only
# Installation from the checkout. Debian's packages go through the same rules.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man

# Only an installation into the running system tells that system about it.
if_live = $(if $(DESTDIR),,$(1))
refresh_libraries = $(call if_live,[ $$(id -u) != 0 ] || ldconfig)

# Lists of SOURCE:DESTINATION serve both to install and to uninstall.
USER_FILES = \
	$(foreach h,$(LIBBSLICE_HEADERS),$(h):$(h:userspace/include/%=$(INCLUDEDIR)/%)) \
	uapi/linux/bslice.h:$(INCLUDEDIR)/linux/bslice.h \
	$(foreach l,$(LIBBSLICE_A) $(LIBBSLICE_SO),$(l):$(LIBDIR)/$(notdir $(l))) \
	userspace/cli/bslice.bash:$(DATADIR)/bash-completion/completions/bslice \
	$(foreach p,bslice.1 libbslice.3 bslice.4, \
		$(O)/man/$(p):$(MANDIR)/man$(subst .,,$(suffix $(p)))/$(p))
SYSTEM_FILES = \
	packaging/bslice.rules:/etc/udev/rules.d/60-bslice.rules \
	packaging/bslice.conf:/etc/modules-load.d/bslice.conf
DKMS_DIR = /usr/src/bslice-$(VERSION)
DKMS_FILES = $(foreach f,$(MODULE_SOURCES),$(f):$(DKMS_DIR)/$(f))

define newline


endef
install_files = $(foreach f,$(1),install -D -m 644 $(subst :, $(DESTDIR),$(f))$(newline))
remove_files = rm -f $(foreach f,$(1),$(DESTDIR)$(lastword $(subst :, ,$(f))))

PC_FILE = $(DESTDIR)$(LIBDIR)/pkgconfig/bslice.pc

.PHONY: install uninstall
install: userspace man ## the library, the CLI and the manual; PREFIX=, DESTDIR=
	$(call install_files,$(USER_FILES))
	install -D $(O)/bin/bslice $(DESTDIR)$(BINDIR)/bslice
	ln -sf $(notdir $(LIBBSLICE_SO)) $(DESTDIR)$(LIBDIR)/$(LIBBSLICE_SONAME)
	ln -sf $(LIBBSLICE_SONAME) $(DESTDIR)$(LIBDIR)/libbslice.so
	sed $(foreach v,PREFIX LIBDIR INCLUDEDIR VERSION,-e 's|@$(v)@|$($(v))|') \
		userspace/lib/bslice.pc.in | install -D -m 644 /dev/stdin $(PC_FILE)
	$(refresh_libraries)

uninstall:
	$(call remove_files,$(USER_FILES))
	rm -f $(DESTDIR)$(BINDIR)/bslice $(PC_FILE)
	rm -f $(DESTDIR)$(LIBDIR)/$(LIBBSLICE_SONAME) $(DESTDIR)$(LIBDIR)/libbslice.so
	rm -df $(DESTDIR)$(INCLUDEDIR)/bslice
	$(refresh_libraries)

# For Debian's package. Everybody else installs userspace/python with pip.
.PHONY: python-stage
python-stage: python
	install -D -m 644 -t $(DESTDIR)/usr/lib/python3/dist-packages/bslice \
		$(PYTHON_CORE) $(PYTHON_FILES)

.PHONY: system-install modules_install dkms-sources dkms-install dkms-uninstall
# udev looks the group up as it reads the rule, so the group comes first.
system-install:
	$(call if_live,groupadd --force --system bslice)
	$(call install_files,$(SYSTEM_FILES))
	$(call if_live,-udevadm control --reload)

# Kbuild skips depmod where the headers come without a System.map.
modules_install: module system-install
	+$(KBUILD) modules_install $(DESTDIR:%=INSTALL_MOD_PATH=%)
	$(call if_live,depmod $(KERNEL_RELEASE))

dkms-sources:
	$(call install_files,$(DKMS_FILES))
	sed 's/#MODULE_VERSION#/$(VERSION)/' packaging/dkms.conf | \
		install -m 644 /dev/stdin $(DESTDIR)$(DKMS_DIR)/dkms.conf

dkms-install: dkms-sources system-install ## the module, rebuilt for every new kernel
	$(call if_live,dkms install bslice/$(VERSION))

dkms-uninstall:
	$(call if_live,dkms remove --all bslice/$(VERSION))
	rm -rf $(DESTDIR)$(DKMS_DIR)
	$(call remove_files,$(SYSTEM_FILES))

# dpkg-buildpackage writes into the source tree and beside it, hence the copy.
.PHONY: deb
deb: ## Debian packages, in build/deb
	@selftests/vm/setup deb
	rm -rf $(O)/deb
	mkdir -p $(O)/deb/source
	cp -r Makefile Kbuild README.md debian docs kmod packaging selftests uapi userspace \
		$(O)/deb/source
	cd $(O)/deb/source && env -u MAKEFLAGS -u O DEB_BUILD_OPTIONS=noautodbgsym \
		dpkg-buildpackage --build=binary --no-sign
	lintian --fail-on error $(O)/deb/*.changes

# test-install upgrades from the packages of each release.
$(O)/compat/%/.packaged: $(O)/compat/%/.unpacked
	$(MAKE) -C $(@D) O=build deb
	@touch $@

test-install: $(RELEASES:%=$(O)/compat/%/.packaged)
