# SPDX-License-Identifier: GPL-2.0-only
# The module's text routines, compiled for the host, and their tests.

NATIVE := $(O)/native
NATIVE_CPU := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
# As in Linux since 6.2, char is unsigned. The sanitized build has it signed.
NATIVE_CFLAGS = -std=gnu11 -funsigned-char -Wall -Wextra -Wno-unused-parameter \
	-Wno-missing-field-initializers -Werror -MMD -MP -Ikmod/utf8 $(CFLAGS)

# The routines get the kernel's code generation, so that what is tested and
# measured here is what runs there. Only the vector files may touch vector registers.
UTF8_A := $(NATIVE)/libutf8.a
UTF8_CFLAGS := -fno-strict-aliasing -fno-strict-overflow -falign-loops=1 \
	-fno-delete-null-pointer-checks -fstack-protector-strong
UTF8_VECTOR_x86_64 := avx2 avx512
UTF8_VECTOR_aarch64 := neon
UTF8_VECTOR := $(UTF8_VECTOR_$(NATIVE_CPU))
UTF8_SCALAR := $(filter-out avx2 avx512 neon,$(basename $(notdir $(wildcard kmod/utf8/*.c))))
UTF8_ISA = $(if $(UTF8_VECTOR),-mgeneral-regs-only)
UTF8_ISA_avx2 := -mavx2 -mpopcnt -mno-red-zone
UTF8_ISA_avx512 := -mavx512bw -mavx512vbmi -mavx512vbmi2 -mpopcnt -mno-red-zone
$(UTF8_VECTOR:%=$(NATIVE)/utf8/%.o): UTF8_ISA = $(UTF8_ISA_$*)

$(NATIVE)/utf8/%.o: kmod/utf8/%.c
	@mkdir -p $(@D)
	$(CC) $(NATIVE_CFLAGS) $(UTF8_CFLAGS) $(UTF8_ISA) -c -o $@ $<

$(UTF8_A): $(patsubst %,$(NATIVE)/utf8/%.o,$(UTF8_SCALAR) $(UTF8_VECTOR))
	$(AR) rcs $@ $^

$(NATIVE)/%.o: selftests/native/%.c
	@mkdir -p $(@D)
	$(CC) $(NATIVE_CFLAGS) -c -o $@ $<

$(NATIVE)/oracle_test.o: NATIVE_CFLAGS += -DANSWERS='"$(NATIVE)/answers"'

NATIVE_VERDICTS := $(UTF8_VECTOR:%=$(NATIVE)/verdict_%.o)
$(NATIVE_VERDICTS): $(NATIVE)/verdict_%.o: selftests/native/verdict.c
	@mkdir -p $(@D)
	$(CC) $(NATIVE_CFLAGS) $(UTF8_ISA_$*) -DSOURCE='"$*.c"' -DVERDICT=verdict_$* -c -o $@ $<

# This one also gives every test the AVX-512 routines, for a CPU that lacks them.
# GCC 12 miscompiles SIMDe's byte blends if char is unsigned.
NATIVE_EMULATED := $(if $(filter avx512,$(UTF8_VECTOR)),$(NATIVE)/verdict_emulated.o)
$(NATIVE)/verdict_emulated.o: selftests/native/verdict.c
	@mkdir -p $(@D)
	$(CC) $(NATIVE_CFLAGS) -g0 -fsigned-char -mavx2 -mpopcnt -Wno-psabi \
		-include selftests/native/emulate_avx512.h \
		-DSOURCE='"avx512.c"' -DVERDICT=verdict_emulated -c -o $@ $<

NATIVE_TESTS := $(patsubst selftests/%.c,$(O)/%,$(wildcard selftests/native/*_test.c))

# These sweeps can take long under emulation, so they get no time limit.
$(NATIVE_TESTS:=.o): NATIVE_CFLAGS += -D_GNU_SOURCE -DTEST_TIMEOUT_DEFAULT=0 -isystem $(dir $(HARNESS))
$(NATIVE_TESTS): %: %.o $(NATIVE)/support.o $(NATIVE)/inputs.o $(NATIVE_EMULATED) $(UTF8_A)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.o,$^) $(UTF8_A)

$(NATIVE)/lanes_test: $(NATIVE_VERDICTS)
$(NATIVE)/oracle_test: | $(NATIVE)/answers
$(NATIVE)/answers: selftests/native/answers.go
	go build -o $@ $<

# selftests/device/utf16_text_test.c replays the same answers in the guest.
NATIVE_ORACLES := $(patsubst %,$(O)/oracle/%.bin,go-utf16 python-utf16 python-subparts)
test-inputs: $(NATIVE_ORACLES)
$(O)/oracle/go-%.bin: $(NATIVE)/answers
	@mkdir -p $(@D)
	$< $* >$@
$(O)/oracle/python-%.bin: selftests/native/answers.py
	@mkdir -p $(@D)
	python3 -B $< $* >$@

NATIVE_SANITIZED := $(O)/native/sanitized/native/fuzz_test

.PHONY: $(NATIVE_SANITIZED) test-native test-native-arm64 test-native-s390x run-native
# SIMDe stays as it is: UBSan finds faults in it, and it would be slow to build.
$(NATIVE_SANITIZED): $(NATIVE_EMULATED)
	+$(MAKE) O=$(O)/native/sanitized $@ NATIVE_EMULATED=$(NATIVE_EMULATED) \
		CFLAGS='-O1 -g1 -fsigned-char -fsanitize=address,undefined \
		-fno-sanitize-recover=all'

# Runs every prerequisite, even after one has failed.
run_native = status=0; for test in $^; do \
	echo "\# $$test"; $(NATIVE_EMULATOR) $$test || status=1; done; exit $$status

test-native: $(NATIVE_TESTS) $(NATIVE_SANITIZED)
	@$(run_native)

run-native: $(NATIVE_TESTS)
	@$(run_native)

test-native-arm64: CPU = aarch64
test-native-s390x: CPU = s390x
test-native-arm64 test-native-s390x: test-native-%:
	@selftests/vm/setup test $*
	+$(MAKE) O=$(O)/native/$* CC=$(CPU)-linux-gnu-gcc AR=$(CPU)-linux-gnu-ar \
		LDFLAGS=-static NATIVE_EMULATOR=qemu-$(CPU) run-native

-include $(wildcard $(NATIVE)/*.d $(NATIVE)/utf8/*.d)
