// SPDX-License-Identifier: GPL-2.0-only

// Layouts prints C that compiles only if every constant and struct of the Go on its
// input agrees with <linux/bslice.h>, on 32-bit and on 64-bit machines.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"regexp"
	"strings"
)

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

func snakeCase(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2"))
}

func assert(format string, args ...any) {
	fmt.Printf("_Static_assert(%s, %[1]q);\n", fmt.Sprintf(format, args...))
}

func assertStruct(name string, layout *types.Struct, sizes types.Sizes) {
	var fields []*types.Var

	for i := 0; i < layout.NumFields(); i++ {
		fields = append(fields, layout.Field(i))
	}
	name = "struct bslice_" + snakeCase(name)
	assert("sizeof(%s) == %d", name, sizes.Sizeof(layout))
	for i, offset := range sizes.Offsetsof(fields) {
		field := snakeCase(fields[i].Name())
		assert("offsetof(%s, %s) == %d", name, field, offset)
		assert("sizeof(((%s *)0)->%s) == %d", name, field, sizes.Sizeof(fields[i].Type()))
	}
}

func main() {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "uapi.go", os.Stdin, 0)
	if err != nil {
		log.Fatal(err)
	}
	pkg, err := new(types.Config).Check("uapi", files, []*ast.File{file}, nil)
	if err != nil {
		log.Fatal(err)
	}

	fmt.Println("#include <stddef.h>\n#include <linux/bslice.h>")
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if constant, ok := object.(*types.Const); ok {
			assert("BSLICE_%s == %sULL", name, constant.Val().ExactString())
			continue
		}
		for _, arch := range []string{"386", "amd64", "arm64"} {
			assertStruct(name, object.Type().Underlying().(*types.Struct), types.SizesFor("gc", arch))
		}
	}
}
