# The shell in which a page's examples run. docs_shell_test.go sets PROJECT, BINARY, SCRATCH and, for each example, location.
set -Eeuo pipefail
trap 'echo "the example at $location failed" >&2' ERR
ip link set lo up

# The reader has installed codemode, and has the servers of config.json beside this file.
mkdir -p "$SCRATCH/bin" "$HOME/.config/codemode"
unset CODEMODE_CONFIG XDG_CONFIG_HOME XDG_CACHE_HOME XDG_STATE_HOME XDG_DATA_HOME
cp "$PROJECT/test/integration/testdata/docs/config.json" "$HOME/.config/codemode"
ln -s "$BINARY" "$SCRATCH/bin/codemode"
ln -s "$PROJECT/test/integration/testdata/docs/npx" "$SCRATCH/bin/npx"
PATH=$SCRATCH/bin:$PATH
[ ! -d "$PROJECT/examples" ] || cp -R "$PROJECT/examples" .

# Implementations of the test directives.

save() {
  mkdir -p "$(dirname "$1")"
  printf %s "$2" > "$1"
}

expect_exit() {
  local status=0
  bash -eo pipefail -c "$2" || status=$?
  [ "$status" = "$1" ]
}

parse_only() (
  set +u
  codemode() { parse_arguments -- codemode "$@"; }
  command_not_found_handle() { parse_arguments "$@"; }
  cd() { :; }
  source() { :; }
  PATH=/nonexistent
  eval "$1"
)

# Has codemode parse what is meant for it on another program's command line: the words after "-- codemode".
parse_arguments() {
  while [ $# -gt 1 ]; do
    if [[ $1 == -- && ${2##*/} == codemode ]]; then "$BINARY" "${@:3}" --help > /dev/null; fi
    shift
  done
}

# Programs that cannot run here, or that other tests run.

claude() { parse_arguments "$@"; }
codex() { parse_arguments "$@"; }
docker() {
  [ "$1" = run ] || return 0
  until [ "$1" = codemode ]; do shift; done # the image
  parse_arguments -- "$@"
}

# "git clone URL && cd codemode" leads to a directory like the one before it.
git() { if [ "$1" = clone ]; then ln -sfn . codemode; else command git "$@"; fi; }

full_path=$PATH # parse_only empties PATH
make() { PATH=$full_path command make --dry-run -C "$PROJECT" "$@" > /dev/null; }

go() {
  if [ "$1 $2" = "run ./cmd/codemode" ]; then
    codemode "${@:3}"
    return
  fi
  for word in "$@"; do
    if [[ $word == ./* ]]; then test -d "$PROJECT/${word%...}"; fi
  done
}

# A server that would hold the terminal goes to the background once it listens, in place of the one before it.
codemode() {
  if [[ " $* " != *" serve "*--http* ]]; then
    command codemode "$@"
    return
  fi
  if [ -s "$SCRATCH/server" ]; then
    kill "$(< "$SCRATCH/server")" 2> /dev/null || true
    while listening; do sleep 0.05; done
  fi
  "$BINARY" "$@" &
  echo $! > "$SCRATCH/server"
  until listening; do
    kill -0 $!
    sleep 0.05
  done
}

listening() { [[ $(ss --listening --tcp --processes) == *"pid=$(< "$SCRATCH/server"),"* ]]; }

# An HTTP error fails the example.
curl() { command curl --fail-with-body --retry 5 --retry-connrefused --retry-delay 1 "$@"; }
