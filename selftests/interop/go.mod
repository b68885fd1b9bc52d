module interop

go 1.19

require bslice v0.0.0

replace bslice => ../../userspace/go
