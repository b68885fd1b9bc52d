# SPDX-License-Identifier: MIT
# The C++ header needs no build. This installs it with the CMake package, and serves the
# fragments that build programs on it. The top Makefile includes this.

CXXFLAGS ?= -O2
CPP_FLAGS := -std=c++17 -Iuserspace/cpp $(LIBBSLICE_CPPFLAGS) -pthread -Wall -Wextra \
	-Wpedantic -Wshadow
CPP_INPUTS := userspace/cpp/bslice.hpp $(LIBBSLICE_A)

# $(call cpp_program,FLAGS) builds the first prerequisite.
cpp_program = mkdir -p $(@D) && \
	$(CXX) $(CPP_FLAGS) $(CXXFLAGS) $(LDFLAGS) -o $@ $< $(LIBBSLICE_A) $(1)

.PHONY: cpp-packages install-cpp uninstall-cpp
cpp-packages:
	@selftests/vm/setup cpp

$(O)/examples/json_rpc_server: userspace/cpp/json_rpc_server.cc $(CPP_INPUTS) | cpp-packages
	$(call cpp_program,-lsimdjson -luv)

CMAKEDIR ?= $(LIBDIR)/cmake/bslice
CMAKE_FILES := bslice-config.cmake bslice-config-version.cmake
TO_INCLUDEDIR = $(shell realpath -ms --relative-to=$(CMAKEDIR) $(INCLUDEDIR))
TO_LIBDIR = $(shell realpath -ms --relative-to=$(CMAKEDIR) $(LIBDIR))
POINTER_SIZE = $(shell echo __SIZEOF_POINTER__ | $(CC) $(CFLAGS) -E -P -)
CMAKE_VALUES := CMAKEDIR TO_INCLUDEDIR TO_LIBDIR VERSION LIBBSLICE_SONAME POINTER_SIZE

install: install-cpp
install-cpp:
	install -D -m 644 userspace/cpp/bslice.hpp $(DESTDIR)$(INCLUDEDIR)/bslice.hpp
	for file in $(CMAKE_FILES); do \
		sed $(foreach v,$(CMAKE_VALUES),-e 's|@$(v)@|$($(v))|g') userspace/cpp/$$file.in | \
			install -D -m 644 /dev/stdin $(DESTDIR)$(CMAKEDIR)/$$file || exit; \
	done

uninstall: uninstall-cpp
uninstall-cpp:
	rm -f $(DESTDIR)$(INCLUDEDIR)/bslice.hpp $(CMAKE_FILES:%=$(DESTDIR)$(CMAKEDIR)/%)
	rm -df $(DESTDIR)$(CMAKEDIR)
