package formats

import (
	"math/big"
	"strconv"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/numeral"
)

const maxSafeInteger = 1<<53 - 1

// newInteger converts validated digits with an optional sign. A value outside the safe range of a number becomes a BigInt.
func (r *Realm) newInteger(digits string, base int) (goja.Value, error) {
	small, err := strconv.ParseInt(digits, base, 64)
	if err == nil && -maxSafeInteger <= small && small <= maxSafeInteger {
		return r.vm.ToValue(small), nil
	}
	if len(digits) > numeral.MaxDigits {
		return nil, numeral.ErrTooLong
	}
	large, _ := new(big.Int).SetString(digits, base)
	return r.vm.ToValue(large), nil
}
