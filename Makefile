# build, test, install and dist need only Go. CONTRIBUTING.md describes every target.

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS = -s -w -X github.com/codemode/codemode.version=$(VERSION)
STATIC = CGO_ENABLED=0 go

DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
FUZZTIME ?= 10s
PEERS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/codemode-peers

# The race detector needs a C compiler.
RACE = $(shell test "$$(go env CGO_ENABLED)" = 1 && command -v "$$(go env CC)" >/dev/null && echo -race)

LINTER_VERSION = 2.15.0
OWN_LINTER = bin/lint-$(LINTER_VERSION)/golangci-lint
LINTER := $(if $(filter $(LINTER_VERSION),$(shell golangci-lint version --short 2>/dev/null)),golangci-lint,$(OWN_LINTER))

NPM_PACKAGES = test/integration/node_modules/.package-lock.json

.PHONY: build install dist test integration lint typecheck fuzz vuln bench

build:
	$(STATIC) build -trimpath -ldflags '$(LDFLAGS)' -o bin/ ./cmd/codemode

install:
	$(STATIC) install -trimpath -ldflags '$(LDFLAGS)' ./cmd/codemode

dist:
	tools/dist '$(DIST)' '$(or $(VERSION),devel)' '$(LDFLAGS)' $(PLATFORMS)

test:
	go test $(RACE) -timeout 30m ./...

integration: $(NPM_PACKAGES)
	go test -tags integration -count=1 -timeout 45m $(TESTFLAGS) ./test/integration

lint: $(filter $(OWN_LINTER),$(LINTER))
	$(LINTER) run --build-tags integration ./...
	GOOS=linux $(STATIC) vet -tags integration ./...
	GOOS=darwin $(STATIC) vet ./...
	GOOS=windows $(STATIC) vet ./...

typecheck: build $(NPM_PACKAGES)
	tools/typecheck

fuzz:
	tools/fuzz $(FUZZTIME)

vuln: bin/govulncheck
	@bin/govulncheck ./...; status=$$?; \
	case $$status in 0|3) ;; *) echo 'Nothing was checked: govulncheck did not finish. It needs the network for its database.' >&2;; esac; \
	exit $$status

bench: build
	go build -o bin/ ./bench/yardstick
	bench/peers/setup '$(PEERS)'
	bin/yardstick speed -codemode bin/codemode -peers '$(PEERS)/peers.json' $(BENCHFLAGS)

$(NPM_PACKAGES): test/integration/package-lock.json
	cd test/integration && npm ci --ignore-scripts --no-audit --no-fund

$(OWN_LINTER):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINTER_VERSION)

bin/govulncheck:
	GOBIN='$(CURDIR)/$(@D)' go install golang.org/x/vuln/cmd/govulncheck@v1.11.0
