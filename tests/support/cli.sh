# shellcheck shell=bash
# What every test of the command shares. A test runs in an empty folder of its own, and stops at
# its first failure.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

variate() {
    "$VARIATE" "$@"
}

# Under AddressSanitizer, long loops take five times as long and reach no new code.
checks_addresses() {
    grep -q __asan_init "$VARIATE"
}

# with_package ARGUMENT...: runs Python with the package that lies in the build folder. The sanitizer
# must be loaded first, and sees the ends of Python's buffers only if they come from malloc. Python
# frees little at its exit, so leaks are left to the tests in C.
with_package() {
    local settings=(OPENBLAS_NUM_THREADS=1 "PYTHONPATH=$BUILD_DIR/python")
    if checks_addresses; then
        settings+=(PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0
            "LD_PRELOAD=$(ldd "$VARIATE" | awk '/libasan/ { print $3 }')")
    fi
    env "${settings[@]}" /usr/bin/python3 -B "$@"
}

fail() {
    echo "${BASH_SOURCE[-1]##*/}:${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

# expect STATUS COMMAND...: leaves what the command printed in the files `out` and `err`.
expect() {
    local wanted=$1 status=0
    shift
    "$@" >out 2>err || status=$?
    [ "$status" = "$wanted" ] || fail "exit $status, not $wanted, from $*: $(cat err)"
}

# contains FILE PATTERN
contains() {
    grep -Eq -- "$2" "$1" || fail "$1 lacks /$2/: $(head -c 2000 "$1")"
}

# same FILE FILE
same() {
    cmp -- "$1" "$2" || fail "$1 and $2 differ"
}

# equal GOT WANTED
equal() {
    [ "$1" = "$2" ] || fail "got '$1', not '$2'"
}

# The one field of a result or a report that may differ between two runs of a seed.
without_seconds() {
    sed -E 's/"seconds": ?[^,]*,//; /<dt>seconds/d'
}

# field NAME: a whole number from each line of JSON on standard input.
field() {
    sed -E "s/.*\"$1\": ?([0-9]+).*/\\1/"
}

# near NAME TRUTH: the estimate in `out` is within five of its errors, which are under 1%.
near() {
    grep -Eo "\"$1\": ?\{\"value\": ?[^,]*, ?\"error\": ?[^,]*" out | tr ':,' '  ' |
        awk -v truth="$2" '{ ok = ($3 - truth)^2 < 25 * $5^2 && $5 < truth / 100 } END { exit !ok }' ||
        fail "$1 is not near $2: $(cat out)"
}

# await COMMAND...: waits until it succeeds.
await() {
    local deadline=$((SECONDS + 120))
    until "$@"; do
        [ $SECONDS -lt $deadline ] || fail "never true: $*"
        sleep 0.02
    done
}

# start COMMAND...: runs it in the background as the process `pid`, with no signal ignored, and kills
# it if it hangs. Unlike a shell, xargs tells a death by signal from an exit status of 130.
start() {
    rm -f pid
    # shellcheck disable=SC2016 # the inner shell expands these
    LC_ALL=C timeout -s KILL 120 xargs sh -c 'echo $$ >pid; exec "$@" 2>&9 9>&-' - "$@" 9>&2 2>fate &
    launcher=$!
    await test -s pid
    pid=$(cat pid)
}

# Whether what was started has begun its run, where it catches SIGTERM.
is_running() {
    [ "/proc/$pid/exe" -ef "$VARIATE" ] &&
        ((0x$(awk '/^SigCgt/ { print $2 }' "/proc/$pid/status") >> 14 & 1))
}

# died_of SIGNAL: waits for what was started.
died_of() {
    wait "$launcher" || true
    contains fate "terminated by signal $(kill -l "$1")\$"
}

# end_with SIGNAL
end_with() {
    kill "-$1" "$pid"
    died_of "$1"
}
