// SPDX-License-Identifier: GPL-2.0-only

package interop

import "testing"

var cpp = []string{build + "/selftests/interop/cpp-peer"}

func TestCToCpp(t *testing.T) { exchange(t, c, cpp) }
func TestCppToC(t *testing.T) { exchange(t, cpp, c) }
