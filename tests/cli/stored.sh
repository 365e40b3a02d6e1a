# Checkpoints that a release wrote open in every later one, and the draws in them are kept.
#
# stored/NAME.N is a checkpoint of stored/NAME.yaml in format N, and NAME.N.csv holds its unfinished
# samples, if it has any. None of these may ever change. For a new format, run each experiment in an
# empty folder, with no seed, and interrupt it once it has some draws:
#
#     variate run NAME.yaml --json --checkpoint NAME.N
#     mv draws.csv.unfinished NAME.N.csv
#
# pictured.yaml is run with `--report page.html` too. A short run with samples can be interrupted at
# its Kth write, by putting before the command `strace -e trace=write
# -e inject=write:signal=TERM:when=K`.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

seed_of() {
    od -An -j 40 -N 8 -t u8 "$1" | xargs
}

# A number as eight bytes, the lowest first.
put_word() {
    for ((bit = 0; bit < 64; bit += 8)); do
        printf '%b' "\\x$(printf %x $(($1 >> bit & 255)))"
    done
}

# reseed CHECKPOINT: prints it with another seed, and the checksum to match (core/run/saved.h).
reseed() {
    { head -c 40 "$1" && put_word $(($(seed_of "$1") ^ 1)) && tail -c +49 "$1" | head -c -8; } >body
    local hash=$((0xcbf29ce484222325))
    for byte in $(od -An -v -t u1 body); do
        hash=$(((hash ^ byte) * 0x100000001b3))
    done
    cat body
    put_word $hash
}

last_mean() {
    tail -n 1 out | sed -E 's/.*"m": ?\{"value": ?([^,]*).*/\1/'
}

# resume CHECKPOINT, of the experiment `stored`
resume() {
    cp "$1" saved
    [ ! -e "$stored.csv" ] || cp "$stored.csv" draws.csv.unfinished
    local options=()
    [[ $stored != */pictured.* ]] || options=(--report page.html)
    expect 0 variate run run.yaml --json --checkpoint saved "${options[@]}"
    [[ $stored != */pictured.* ]] || contains page.html 'shift = -1'
    contains out "\"seed\": ?$(seed_of "$1"),"
    near m 2
    [ ! -e saved ] || fail "$stored was not finished"
    [ -e "$stored.csv" ] || return 0

    # The old rows come first, and the estimate has counted each row once.
    cmp -n "$(wc -c <"$stored.csv")" "$stored.csv" draws.csv || fail "$stored lost its rows"
    awk -F, -v mean="$(last_mean)" -v rows="$(field samples <out)" \
        'NR > 1 { sum += $1 } END { exit NR - 1 != rows || (sum - mean * rows)^2 > 1e-6 }' draws.csv ||
        fail "the estimate from $stored is not that of its rows"
}

cp "$SOURCE_DIR"/tests/cli/stored/shapes.csv .
for stored in "$SOURCE_DIR"/tests/cli/stored/*.[0-9]; do
    cp "${stored%.*}.yaml" run.yaml
    resume "$stored"

    # A run that began again would have come to that very end. Under another seed it cannot: only
    # the checkpoint knows the draws so far.
    reseed "$stored" >reseeded
    resume reseeded
    resumed=$(last_mean)
    expect 0 variate run run.yaml --json --seed "$(seed_of reseeded)"
    [ "$resumed" != "$(last_mean)" ] || fail "$stored began again"
done
