package interp

import "github.com/codemode/codemode/interp/internal/gojaunsafe"

// CheckCompatibility returns an error if the goja that is linked into the program cannot be used.
//
// The interpreter depends on the memory layout of goja's private types, and another module in the build can select a
// different version of goja. The error names the required version and the mismatch. After such an error, compiling or
// running a script panics. The check runs once; later calls return the cached result.
func CheckCompatibility() error { return gojaunsafe.CheckLayout() }
