# SPDX-License-Identifier: GPL-2.0-only
#
# Go and Python work out the expected answers here, on the host. The guest only
# replays them, so it needs neither, whatever its architecture.

GO ?= go
PYTHON ?= python3
ORACLE_SEED ?= 1

ORACLE := $(O)/oracle
GO_ORACLES := $(addprefix $(ORACLE)/,$(addsuffix .bin, \
	slices texts facts ranges runes cuts encodings windows))
ORACLES := $(GO_ORACLES) $(ORACLE)/rune_slices.bin $(ORACLE)/slices-16k.bin

$(ORACLE)/oracle: $(wildcard selftests/oracle/*.go)
	@mkdir -p $(@D)
	GOCACHE=$(abspath $(@D))/cache CGO_ENABLED=0 $(GO) build -o $@ $^

$(GO_ORACLES): $(ORACLE)/%.bin: $(ORACLE)/oracle
	$< -seed $(ORACLE_SEED) $* > $@.tmp && mv $@.tmp $@

$(ORACLE)/slices-16k.bin: $(ORACLE)/oracle
	$< -seed $(ORACLE_SEED) -page 16384 slices > $@.tmp && mv $@.tmp $@

$(ORACLE)/rune_slices.bin: selftests/oracle/rune_slices.py $(ORACLE)/texts.bin
	$(PYTHON) $< $(ORACLE_SEED) < $(ORACLE)/texts.bin > $@.tmp && mv $@.tmp $@

.PHONY: oracles
oracles: $(ORACLES)
