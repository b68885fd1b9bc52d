# SPDX-License-Identifier: GPL-2.0-only
# Builds what cpp_test.sh runs, on the host, and checks the C++. The top Makefile
# includes this.

CPP_TESTS := $(O)/selftests/cpp

ifneq ($(filter cpp_test.sh,$(TEST_SCRIPTS)),)
userspace-tests: $(addprefix $(CPP_TESTS)/,header json_rpc_client manual) \
	$(O)/examples/json_rpc_server $(INTEROP)/cpp-peer
endif
ifneq ($(filter interop_test.sh,$(TEST_SCRIPTS)),)
userspace-tests: $(INTEROP)/cpp-peer
endif

test-install: cpp-packages

# These are compiled without optimization, which is quicker.
$(CPP_TESTS)/header: selftests/cpp/header.cc selftests/cpp/expect.hpp $(CPP_INPUTS)
	$(call cpp_program,$(ASAN_CFLAGS) -O0 -g1)

$(CPP_TESTS)/json_rpc_client: selftests/cpp/json_rpc_client.cc selftests/cpp/expect.hpp \
		$(CPP_INPUTS)
	$(call cpp_program,-O0)

$(CPP_TESTS)/manual: $(CPP_TESTS)/manual.cc $(CPP_INPUTS)
	$(call cpp_program,-O0)

$(INTEROP)/cpp-peer: selftests/interop/cpp/peer.cc $(CPP_INPUTS)
	$(call cpp_program,-O0 -fno-exceptions -fno-rtti)

$(CPP_TESTS)/manual.cc: docs/cpp.md selftests/cpp/block.awk
	@mkdir -p $(@D)
	awk -v language=cpp -f selftests/cpp/block.awk $< >$@

# clang-tidy spends its time on the standard library and simdjson, once for each file. So
# it reads only what users get: the header, and the example.
CPP_CHECKED := $(wildcard $(addsuffix /*.cc,userspace/cpp userspace/bench/cpp selftests/cpp \
	selftests/interop/cpp))
CPP_TIDIED := userspace/cpp/bslice.hpp userspace/cpp/json_rpc_server.cc

.PHONY: check-cpp $(CPP_CHECKED:%=werror/%) $(CPP_TIDIED:%=tidy/%)
check-cpp: $(CPP_TIDIED:%=tidy/%) $(CPP_CHECKED:%=werror/%)

$(CPP_CHECKED:%=werror/%): werror/%: cpp-packages
	$(CXX) $(CPP_FLAGS) -Werror -fsyntax-only $*

$(CPP_TIDIED:%=tidy/%): tidy/%: cpp-packages
	clang-tidy --quiet $* -- $(CPP_FLAGS) -Werror
