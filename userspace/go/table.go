// SPDX-License-Identifier: MIT

package bslice

import (
	"runtime"

	"bslice/internal/uapi"
)

// A Table interns strings for the processes that hold it. A string leaves the table
// when its last holder closes it.
type Table struct {
	handle
}

// NewTable makes an empty table.
func NewTable() (*Table, error) {
	fd, err := deviceIoctl(uapi.IOC_MAKE_TABLE, &uapi.MakeTableArgs{})
	if err != nil {
		return nil, wrap("new table", err)
	}
	return &Table{newHandle(fd)}, nil
}

// Intern returns the table's one copy of text, and adds it if need be.
func (t *Table) Intern(text string) (*String, error) {
	s, err := t.intern(text, 0)
	return s, wrap("intern", err)
}

// Lookup is Intern, but adds nothing and needs no right. If the table lacks text,
// the error matches fs.ErrNotExist.
func (t *Table) Lookup(text string) (*String, error) {
	s, err := t.intern(text, uapi.INTERN_LOOKUP)
	return s, wrap("lookup", err)
}

func (t *Table) intern(text string, flags uint32) (*String, error) {
	data := bytesOf(text)
	defer runtime.KeepAlive(data)
	return stringFrom(call(&t.handle, uapi.IOC_INTERN, &uapi.InternArgs{Flags: flags, Src: memorySpan(data)}))
}

// Close lets go of the table. Its strings stay usable.
func (t *Table) Close() error { return t.close() }

func (t *Table) share(rights Rights) (int, error) {
	return call(&t.handle, uapi.IOC_RESLICE, &uapi.ResliceArgs{Rights: uint32(rights)})
}
