// SPDX-License-Identifier: MIT

// Package bslice shares []byte, string and channels of messages among processes
// that need not trust each other. It needs Linux and, for all but connections, the
// bslice module.
//
// Listen and Dial give a Conn, which is a net.Conn that also carries whole messages.
//
// A Slice is mutable memory. A String is bytes that no process can change, with
// Facts that the kernel has checked. A Sender and a Receiver are the ends of a
// channel. Each is an Object: it holds a descriptor, and goes to another process
// by ToSocket or Share.
//
// # Lifetimes
//
// Methods copy, and what they return is ordinary Go memory, except for those whose
// names start with Borrow, and Hold. These lend the kernel's memory to a function for the
// length of the call, and it stays mapped even if the object is closed meanwhile.
// The function must not keep it, nor any part of it: using it later can crash the
// program or read another message. Writing to read-only memory is a crash too, and
// the race detector does not watch the kernel's memory.
//
// Close every object. The garbage collector closes those that are forgotten, but
// it cannot see their size, and so may take long.
//
// All methods are safe for concurrent use.
package bslice
