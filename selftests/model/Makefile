# SPDX-License-Identifier: GPL-2.0-only
# The models of a channel's wake-ups. The top Makefile includes this.

MODEL := $(O)/selftests/model

# spin writes its verifier into the current folder.
$(MODEL)/%/pan: $(wildcard selftests/model/*.pml)
	@mkdir -p $(@D)
	cd $(@D) && spin -a $(abspath selftests/model/$*.pml) && \
		$(CC) -O1 -w -DSAFETY -DMEMLIM=1024 -o pan pan.c

.PHONY: test-model
test-model:
	@selftests/vm/setup test
	@$(MAKE) -s $(MODEL)/channel/pan $(MODEL)/lane/pan
	@cd $(MODEL) && $(abspath selftests/model/check)
