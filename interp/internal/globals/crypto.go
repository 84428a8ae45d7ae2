package globals

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"hash"

	"github.com/dop251/goja"
)

// fillRandom implements host.fillRandom(array, isRandomValues). It fills a Uint8Array from Env.Random.
func (r *realm) fillRandom(call goja.FunctionCall) goja.Value {
	r.env.Random(r.exportBytes(call.Argument(0)), call.Argument(1).ToBoolean())
	return goja.Undefined()
}

// computeDigest implements host.digest(algorithm, bytes, key). It returns an ArrayBuffer with the hash of bytes, or their HMAC
// if key is defined. It returns undefined for an unknown algorithm.
func (r *realm) computeDigest(call goja.FunctionCall) goja.Value {
	newHash := map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	}[call.Argument(0).String()]
	if newHash == nil {
		return goja.Undefined()
	}
	h := newHash()
	if key := call.Argument(2); !goja.IsUndefined(key) {
		h = hmac.New(newHash, r.exportBytes(key))
	}
	h.Write(r.exportBytes(call.Argument(1)))
	return r.vm.ToValue(r.vm.NewArrayBuffer(h.Sum(nil)))
}
