# Engines from plugins: sound ones give right and repeatable runs, and each fault is named.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

flags=(-shared -fPIC -O1 -fno-math-errno -ffp-contract=off -I"$SOURCE_DIR/core/include")
# build FAULT BITS
build() {
    $CC "${flags[@]}" -DFAULT="\"$1\"" -DBITS="$2" "$SOURCE_DIR/tests/plugins/engine.c" -o mine.so
}

cat >model.yaml <<'END'
plugins: [mine.so]
rng: {engine: mine, seed: 1}
samples: 1000000
variables: {x: normal(), y: exponential()}
estimates: {moment: mean(x^2 + y)}
END

# same_on_threads OPTION...
same_on_threads() {
    expect 0 variate run model.yaml --json --threads 1 "$@"
    near moment 2
    without_seconds <out >wanted
    expect 0 variate run model.yaml --json --threads 3 "$@"
    without_seconds <out >got
    same got wanted
}

for bits in 24 31 32 48 64; do
    build none $bits
    same_on_threads
done
contains out '"engine": ?"mine"'
same_on_threads --engine RANLUX++
same_on_threads --plugin "$BUILD_DIR/plugins/examples/sfc64.so" --engine sfc64
expect 0 variate sample 'normal()' --plugin mine.so --engine mine
expect 0 variate bits --plugin mine.so --engine mine --seed 1
expect 0 variate list --plugin mine.so
contains out '^Engines'
mkdir installed
cp mine.so installed
VARIATE_PLUGIN_PATH=installed expect 0 variate sample 'normal()' --engine mine

# A killed run goes on to the same bytes, but not with another engine of the same name.
$CC -shared -fPIC "$SOURCE_DIR/tests/support/kill_after_save.c" -o kill_after_save.so
export VARIATE_PLUGIN_PATH=installed:$VARIATE_PLUGIN_PATH
for method in monte_carlo metropolis; do
    options=(model.yaml --json --threads 1 --set plugins= --set "method=$method")
    variate run "${options[@]}" | without_seconds >wanted
    options+=(--checkpoint saved)
    (expect 137 env ASAN_OPTIONS="${ASAN_OPTIONS:-}:verify_asan_link_order=0" CLOCK_READS=20 \
        LD_PRELOAD=./kill_after_save.so "$VARIATE" run "${options[@]}") 2>notice || fail "$(cat notice)"
    echo rebuilt >>installed/mine.so
    expect 2 variate run "${options[@]}"
    contains err 'another experiment'
    cp mine.so installed
    variate run "${options[@]}" | without_seconds >got
    same got wanted
done

sed 's/engine: mine/engine: pgc64/' model.yaml >typo.yaml
expect 2 variate check typo.yaml
contains err "^typo.yaml:2:15: .*did you mean 'pcg64'"
expect 2 variate run model.yaml --engine ranlux49
contains err "did you mean 'ranlux48'"
expect 2 variate run model.yaml --engine normal
contains err 'not an engine'
expect 2 variate run model.yaml --set 'variables.x=ranlux()'
contains err 'is an engine'

while read -r fault bits line; do
    build "$fault" "$bits"
    expect 1 variate check mine.so
    contains out "^  FAIL  $line"
done <<'END'
global     64 repeatability
wasteful   64 splitting
short_key  64 key .*32 bits
folded_key 64 key .*32 bits
narrow     64 range
stuck      64 bits .*bit 3 in 100
randu      24 serial .*are not uniform
lattice    32 birthdays
spread     64 birthdays
masked     64 neighbours
hashed_key 64 overlap
END

while read -r status fault bits message; do
    build "$fault" "$bits"
    expect "$status" variate run model.yaml
    contains err "the engine mine $message"
done <<'END'
2 no_key  64 uses 0 bits of its key
2 global  64 gives other outputs from the same key
2 narrow  64 gives outputs from [0-9]+ to 4[0-9]{9},
2 signed  64 makes bits 31 and 32 alike
2 cold    64 sets bit 32 in 0.0% of its streams' first
1 overrun 64 wrote beyond the 24 bytes
1 stray   32 gave [0-9]+, outside its range
1 crash   64 aborted in .fill
END
expect 1 variate bits --plugin mine.so --engine mine --seed 1 -n 5000
contains err aborted

# A flaw that is too slight for the tests before a run does not reach its result.
build dropout 64
expect 0 variate run model.yaml --json -n 1e7 --set 'variables.y=uniform()' --set 'estimates.low=probability(y < 0.002)'
near low 0.002

build scratch 64
expect 0 variate run model.yaml --threads 3
contains err 'kept to one thread'

# 32 bits of key serve a few streams, but not thousands.
build short_key 64
expect 0 variate run model.yaml
expect 3 variate run model.yaml -n 200000000 --set 'stop={relative_error: 1e-9}'
contains out 'only 32 bits of its key'

# wrap TYPE PERIOD_BITS
wrap() {
    printf '#include <random>\n#include <variate/engine.h>\n%s\n' \
        "VARIATE_STD_ENGINE(std::$1, .name = \"mine\", .period_bits = $2)" >mine.cc
    $CXX -std=c++20 -Wall -Wextra -Werror "${flags[@]}" mine.cc -o mine.so
}

wrap mt19937 19937
same_on_threads
equal "$(variate bits --plugin mine.so --engine mine --seed 5489 -n 10000 | tail -n 1)" 4123659995

wrap ranlux48 570
variate bits --plugin mine.so --engine mine --seed 12345 -n 1000 >wanted
variate bits --engine ranlux48 --seed 12345 -n 1000 >got
same got wanted

wrap minstd_rand 31
expect 0 variate run model.yaml -n 1000
expect 3 variate run model.yaml
contains out 'period of 2\^31 is too short'

# Under `adaptive`, only a law with no quantile draws from the engine.
options=(model.yaml -n 100000 --set method=adaptive --set 'variables.y=compound(poisson(1), exponential())')
expect 0 variate run "${options[@]}" --engine ranlux
expect 3 variate run "${options[@]}"
contains out 'period of 2\^31 is too short'

while IFS='|' read -r change message; do
    sed "$change" "$SOURCE_DIR/plugins/examples/sfc64.c" | $CC "${flags[@]}" -x c - -o mine.so
    expect 2 variate list --plugin mine.so
    contains err "$message"
done <<'END'
s/"sfc64"/"PCG64"/|a built-in engine has its name
s/"sfc64"/"a b"/|needs a .name
s/.period_bits = 255,//|needs .period_bits
s/= 255/= 257/|more than the bits
s/.max = UINT64_MAX,//|needs .max
s/.state_size = sizeof(struct sfc),//|needs a .state_size
s/.key = key,//|needs .key
END
