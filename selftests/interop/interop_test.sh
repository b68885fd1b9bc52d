#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Strings, slices, channels and connections between the languages.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

export PYTHON_PEER=$top/selftests/interop/peer.py
go_tests interop "$BSLICE_BUILD/selftests/interop/driver"
finish
