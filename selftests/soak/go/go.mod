module soak

go 1.19

require (
	bslice v0.0.0
	golang.org/x/net v0.0.0
)

replace bslice => ../../../userspace/go

// Debian's golang-golang-x-net-dev, for nettest.
replace golang.org/x/net => /usr/share/gocode/src/golang.org/x/net
