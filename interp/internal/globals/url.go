package globals

import (
	"github.com/dop251/goja"
	"github.com/nlnwa/whatwg-url/url"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// parseURL implements host.parseURL(input, base). It returns the components of the URL, or null if input or base is invalid.
func (r *realm) parseURL(call goja.FunctionCall) goja.Value {
	input := call.Argument(0).String()
	base := call.Argument(1)
	if goja.IsUndefined(base) {
		return r.newURLComponents(url.Parse(input))
	}
	parsedBase, err := url.Parse(base.String())
	if err != nil {
		return goja.Null()
	}
	return r.newURLComponents(parsedBase.Parse(input))
}

// setURLComponent implements host.setURLComponent(href, component, value). It returns the components of the modified URL.
func (r *realm) setURLComponent(call goja.FunctionCall) goja.Value {
	u, err := url.Parse(call.Argument(0).String())
	if err == nil {
		setters := map[string]func(string){
			"protocol": u.SetProtocol, "username": u.SetUsername, "password": u.SetPassword,
			"host": u.SetHost, "hostname": u.SetHostname, "port": u.SetPort,
			"pathname": u.SetPathname, "search": u.SetSearch, "hash": u.SetHash,
		}
		setComponent := setters[call.Argument(1).String()]
		setComponent(call.Argument(2).String())
	}
	return r.newURLComponents(u, err)
}

func (r *realm) newURLComponents(u *url.Url, err error) goja.Value {
	if err != nil {
		return goja.Null()
	}
	parts := r.vm.CreateObject(nil)
	for _, part := range [...][2]string{
		{"href", u.Href(false)}, {"origin", serializeOrigin(u)}, {"protocol", u.Protocol()}, {"username", u.Username()},
		{"password", u.Password()}, {"host", u.Host()}, {"hostname", u.Hostname()}, {"port", u.Port()},
		{"pathname", u.Pathname()}, {"search", u.Search()}, {"hash", u.Hash()},
	} {
		gojaunsafe.Must(parts.Set(part[0], part[1]))
	}
	return parts
}

func serializeOrigin(u *url.Url) string {
	if u.Scheme() == "blob" {
		if inner, err := url.Parse(u.Pathname()); err == nil && (inner.Scheme() == "http" || inner.Scheme() == "https") {
			return serializeOrigin(inner)
		}
	}
	if !u.IsSpecialScheme() || u.Scheme() == "file" {
		return "null"
	}
	return u.Protocol() + "//" + u.Host()
}
