version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, forbidigo, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests and the benchmark check the product with an independent library.
      - linters: [forbidigo]
        path: (_test\.go$|^bench/|^internal/testutil/)
      # Func and Result.Decode are documented to follow encoding/json.
      - linters: [forbidigo]
        path: ^(tools|run/run)\.go$
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^json\.(Marshal|MarshalIndent|Unmarshal|NewDecoder|NewEncoder|Valid|Compact|Indent)$
          pkg: ^encoding/json$
          msg: use github.com/go-json-experiment/json, or internal/rawjson on a hot path
    misspell:
      ignore-rules: [colour]
formatters:
  enable: [gofmt]
run:
  timeout: 20m
  allow-serial-runners: true
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
