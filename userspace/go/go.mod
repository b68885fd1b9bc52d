module bslice

go 1.19
