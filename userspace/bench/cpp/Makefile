# SPDX-License-Identifier: MIT
# The benchmark's entrants in C++. The top Makefile includes this.

$(BENCH)/cpp-stream: userspace/bench/cpp/stream.cc $(CPP_INPUTS)
	$(call cpp_program)

$(BENCH)/json-rpc: userspace/bench/cpp/json_rpc.cc $(CPP_INPUTS) | cpp-packages
	$(call cpp_program,-lsimdjson)

bench-guest: $(addprefix $(BENCH)/,c-stream cpp-stream json-rpc)
bench-one: $(if $(filter cpp-%,$(WHAT)),$(BENCH)/c-stream $(BENCH)/cpp-stream) \
	$(if $(filter json-%,$(WHAT)),$(BENCH)/json-rpc)
