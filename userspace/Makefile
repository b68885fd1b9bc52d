# SPDX-License-Identifier: MIT
# The library, the CLI and the examples. The top Makefile includes this.

LIBBSLICE_CPPFLAGS := -Iuserspace/include -Iuapi
LIBBSLICE_A := $(O)/lib/libbslice.a
LIBBSLICE_SONAME := libbslice.so.0
LIBBSLICE_SO := $(O)/lib/libbslice.so.$(VERSION)
# In the order of the manual page.
LIBBSLICE_HEADERS := userspace/include/bslice.h \
	$(patsubst %,userspace/include/bslice/%.h,view rune buf slice text share channel \
		conn pool recycler stream)

USERSPACE_CPPFLAGS := $(LIBBSLICE_CPPFLAGS) -D_GNU_SOURCE \
	-D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"'
USERSPACE_CFLAGS := -std=gnu11 -pthread -Wall -Wextra -Wshadow \
	-Wmissing-prototypes -Wformat=2
USERSPACE_LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@

userspace_objects = $(patsubst %.c,$(O)/%.o,$(wildcard userspace/$(1)/*.c))
LIBBSLICE_OBJECTS := $(call userspace_objects,lib)
CLI_OBJECTS := $(call userspace_objects,cli)
EXAMPLE_OBJECTS := $(call userspace_objects,examples)
EXAMPLES := $(EXAMPLE_OBJECTS:$(O)/userspace/%.o=$(O)/%)
# This one needs libuv, so only the tests build it unasked.
UV_EXAMPLE := $(O)/examples/echo_uv
USERSPACE_OBJECTS := $(LIBBSLICE_OBJECTS) $(CLI_OBJECTS) $(EXAMPLE_OBJECTS)

userspace: $(O)/bin/bslice $(O)/man/bslice.1
userspace: $(LIBBSLICE_A) $(LIBBSLICE_SO) $(filter-out $(UV_EXAMPLE),$(EXAMPLES))

USERSPACE_COMPILE = $(CC) $(USERSPACE_CPPFLAGS) $(CPPFLAGS) $(USERSPACE_CFLAGS) \
	$(CFLAGS) -MMD -MP -c -o $@ $<

$(USERSPACE_OBJECTS): $(O)/%.o: %.c
	@mkdir -p $(@D)
	$(USERSPACE_COMPILE)

# The library shares the module's scan.
$(LIBBSLICE_OBJECTS): USERSPACE_CPPFLAGS += -Ikmod/utf8
$(LIBBSLICE_OBJECTS): USERSPACE_CFLAGS += -fPIC -fno-semantic-interposition
$(O)/userspace/lib/device.o: debian/changelog

$(LIBBSLICE_A): $(filter-out %/old_symbols.o,$(LIBBSLICE_OBJECTS))
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) rcs $@ $^

$(LIBBSLICE_SO): $(LIBBSLICE_OBJECTS) userspace/lib/libbslice.map
	@mkdir -p $(@D)
	$(USERSPACE_LINK) -shared -Wl,-soname,$(LIBBSLICE_SONAME) \
		-Wl,--version-script,$(lastword $^) $(LIBBSLICE_OBJECTS)
	ln -sf $(@F) $(@D)/$(LIBBSLICE_SONAME)
	ln -sf $(LIBBSLICE_SONAME) $(@D)/libbslice.so

# tsort fails on a cycle among the objects. Then every function in the headers
# must be exported, and the headers must compile as C++.
.PHONY: check-library
check-library: $(LIBBSLICE_SO)
	@nm -Ag $(LIBBSLICE_OBJECTS) | awk -F '[: ]+' \
		'$$(NF - 1) == "U" { uses[$$1, $$NF]; next } { home[$$NF] = $$1 } \
		END { for (use in uses) { split(use, by, SUBSEP); \
			if (by[2] in home) print by[1], home[by[2]] } }' | tsort >/dev/null
	@! sed -n '/^ \* bslice_for_each/d; s/^ \* \(bslice_[a-z0-9_]*\)() - .*/\1/p' \
		$(LIBBSLICE_HEADERS) | grep -vxF "$$(nm -Dj $< | sed 's/@.*//')" | \
		sed 's/$$/ is not in libbslice.map/' | grep .
	@$(CXX) $(LIBBSLICE_CPPFLAGS) -Wall -Wextra -Werror -fsyntax-only -x c++ \
		$(firstword $(LIBBSLICE_HEADERS))

# --help and bslice(1) are both made from help.txt.
$(O)/userspace/cli/help.c: userspace/cli/help.txt
	@mkdir -p $(@D)
	{ echo 'const char *const help_lines[] = {'; \
		sed '/^#/d; s/["\]/\\&/g; s/.*/"&",/' $<; echo '0 };'; } >$@

$(O)/man/bslice.1: userspace/cli/man.awk userspace/cli/help.txt debian/changelog
	@mkdir -p $(@D)
	awk -v version=$(VERSION) -f $< userspace/cli/help.txt >$@

$(O)/bin/bslice: $(CLI_OBJECTS) $(O)/userspace/cli/help.c $(LIBBSLICE_A)
	@mkdir -p $(@D)
	$(USERSPACE_LINK) $^

$(EXAMPLES): $(O)/%: $(O)/userspace/%.o $(LIBBSLICE_A)
	@mkdir -p $(@D)
	$(USERSPACE_LINK) $^ $(if $(filter $(UV_EXAMPLE),$@),-luv)

-include $(USERSPACE_OBJECTS:.o=.d)
