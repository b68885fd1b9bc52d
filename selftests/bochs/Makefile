# SPDX-License-Identifier: GPL-2.0-only
# The AVX-512 routines inside a kernel. QEMU cannot emulate them, and Bochs can.

# The guest has only an initramfs, so its programs are static.
BOCHS := $(O)/bochs
BOCHS_TESTS := rune_test string_test text_oracle_test utf16_text_test

.PHONY: test-bochs bochs-guest
test-bochs:
	@selftests/vm/setup vm test bochs
	@kernel=$$(selftests/vm/kernel 6.1) && \
		$(MAKE) -s $(JOBS) bochs-guest KDIR=$$kernel/build \
		BOCHS_IMAGE=$$(echo $$kernel/boot/vmlinuz-*)

bochs-guest: $(MODULE_DIR)/bslice.ko oracles $(NATIVE_ORACLES)
	+@$(MAKE) O=$(BOCHS) LDFLAGS=-static $(BOCHS_TESTS:%=$(BOCHS)/selftests/%) \
		$(BOCHS)/native/fuzz_test
	@selftests/bochs/run $(BOCHS_IMAGE) $< $(O)/oracle $(O)/console-bochs.log \
		$(BOCHS_TESTS:%=$(BOCHS)/selftests/%) $(BOCHS)/native/fuzz_test
