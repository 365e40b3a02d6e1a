# Plugins that clash with the C library, hide a line, write to globals, or fail. They are built here
# as the manual says, since that leaves their symbols visible.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

sources=$SOURCE_DIR/tests/plugins/unruly

# build NAME SOURCE [FLAG]...
build() {
    local compiler=$CC
    [[ $2 != *.cc ]] || compiler="$CXX -std=c++20"
    $compiler -shared -fPIC -O1 -DVARIATE_PLUGIN_FLAGS -I"$SOURCE_DIR/core/include" "$sources/$2" -o "$1.so" "${@:3}" -lm
}

# shellcheck disable=SC2016 # the loader expands it
helper=(-L. -lhelper '-Wl,-rpath,$ORIGIN')
build libhelper helper.c

# experiment PLUGIN VARIABLE ESTIMATE [LINE]
experiment() {
    printf 'plugins: [%s.so]\nrng: {seed: 1}\nvariables:\n  x: %s\nestimates:\n  it: %s\n%s\n' \
        "$1" "$2" "$3" "${4-}" >e.yaml
}

## A helper that has the name of one of the C library's symbols

build together names.c "$sources/helper.c"
build apart names.c "${helper[@]}"
for plugin in together apart; do
    experiment $plugin 'uniform(0, 2)' 'mean(names(x))'
    expect 0 variate run e.yaml --json
    near it 127
done

# With no room for a copy, the file itself is loaded.
build version version.cc -DVERSION=1 "${helper[@]}"
equal "$(ulimit -f 1 && variate sample --plugin version.so 'version()' -n 1)" 11

## A narrow line

build line line.c
build endless line.c -DUPPER=INFINITY
build counts line.c -DUPPER=60000 -DCONSTRAINT=VARIATE_INTEGER
while read -r plugin at width truth variable; do
    experiment "$plugin" "$variable" "probability(abs(x - $at) < $width)" 'samples: 200000'
    expect 0 variate run e.yaml --json
    near it "$truth"
done <<'END'
line    437.31 0.2 0.10036 line(437.31, 0.02, 1e9)
line    912.77 0.2 0.1     line(912.77, 0.02, 30)
endless 712.77 0.2 0.1     line(712.77, 0.02, 100)
endless 493.004 0.2 0.1    line(493.004, 0.02, 20)
endless 871.31 0.2 0.1     line(871.31, 0.02, 20)
counts  41237  0.5 0.68915 line(41237, 0.02, 1e9)
line    437.31 0.2 0.10036 truncated(line(437.31, 0.02, 1e9), lower=0.001)
line    437.31 0.2 0.10036 {target: "line(437.31, 0.02, 1e9)", sampler: rejection}
END
experiment line '{target: "line(437.31, 0.02, 1e9)", proposal: "uniform(0, 1000)", k: 2}' 'mean(x)'
expect 2 variate check e.yaml
contains err 'k = 2 is too small.* x = 437\.3'

## Writes to what threads share

build state state.c "${helper[@]}"
# on_threads HOW: the same bytes on four threads as on one, which is not watched and so not warned of.
on_threads() {
    experiment state "state($1)" 'mean(x)' 'samples: 3e6'
    expect 0 variate run e.yaml --json --threads 1 -o one.f64
    ! grep -q 'one thread' err || fail "state($1) was watched on one thread"
    without_seconds <out >one.json
    expect 0 variate run e.yaml --json --threads 4 -o four.f64
    contains out '"samples": ?3000000'
    same one.f64 four.f64
    same one.json <(without_seconds <out)
}
while read -r how reason; do
    on_threads "$how"
    contains err "state(.so)? $reason, so the run kept to one thread.*VARIATE_THREAD_SAFE"
done <<'END'
1  writes to a global or static variable
2  writes to a global or static variable
3  writes to a global or static variable
4  writes to a global variable of libhelper.so
5  keeps a pointer to the heap in a global or static variable
6  writes to its state from setup
7  writes to a global or static variable
10 writes to a global or static variable
11 keeps a pointer to the heap in a global or static variable
12 keeps a pointer to the heap in its state from setup
13 keeps a pointer to the heap in a global variable of libhelper.so
END
for how in 0 8 9; do
    on_threads $how
    near it 0.5
    ! grep -q 'one thread' err || fail "state($how) lost its threads"
done
expect 1 variate check state.so --call 'state(7)'
contains out 'FAIL  threads .*static variable'
expect 0 variate check state.so --call 'state(11)'
expect 0 variate check state.so --call 'state(8)'

build state state.c -DFLAGS=VARIATE_THREAD_SAFE "${helper[@]}"
experiment state 'state(12)' 'mean(x)' 'samples: 1000'
expect 0 variate run e.yaml --json --threads 4
! grep -q 'one thread' err || fail "a plugin that is safe on threads was watched"

experiment identity 'uniform(0, 1)' 'mean(identity(x))' 'samples: 20000'
while read -r name use; do
    build identity identity.c "-DNEVER=$use"
    expect 0 variate run e.yaml --json --threads 4
    contains err "identity.so .* through $name, .*one thread"
    expect 0 variate check identity.so --call 'identity(0.5)'
done <<'END'
rand      rand()
signgam   signgam
strtok    !strtok(NULL, ",")
localtime !localtime(&(time_t){0})
pread     pread(0, (double *)p, 1, 0)
END

## Sound plugins: with GSL, with OpenMP, and with 5.6 MB of local variables

ulimit -S -s 8192
for flag in -lgsl -fopenmp -DLARGE; do
    build identity identity.c $flag
    OMP_WAIT_POLICY=passive expect 0 variate run e.yaml --json --threads 4
    near it 0.5
    ! grep -q 'one thread' err || fail "a plugin built with $flag lost its threads"
done

## Failures

build law crash.c "${helper[@]}"
build step crash.c -DKIND=VARIATE_STEP "${helper[@]}"
build function crash.c -DKIND=VARIATE_FUNCTION "${helper[@]}"

# fails PATTERN COMMAND...
fails() {
    expect 1 "${@:2}"
    contains err "error: .*$1"
}

mkdir kept
echo old >kept/draws.csv
experiment law 'crash(4.5)' 'mean(x)' 'samples: 1e7'
export HOW WHERE=draw
while read -r HOW cause; do
    fails "crash: the plugin $cause.* in \.draw; here limit = 4.5" \
        variate run e.yaml --threads 4 -o kept/draws.csv
done <<'END'
segfault crashed with a bad memory access
overflow crashed with a stack overflow
divide   crashed
trap     crashed with an illegal instruction
abort    aborted
assert   failed the assertion
exit     called exit\(0\)
_exit    called exit\(0\)
stop     called exit\(0\)
END
HOW=errx fails 'the plugin crash called exit' variate run e.yaml -o kept/draws.csv
HOW=thread fails 'law.so crashed .* on a thread of its own' variate run e.yaml -o kept/draws.csv
equal "$(ls -A kept) $(cat kept/draws.csv)" 'draws.csv old'

for HOW in segfault exit; do
    WHERE=constructor fails 'law.so .* while it was being loaded' variate run e.yaml
    for WHERE in setup prepare prepare_draw; do
        fails "in \.$WHERE; here limit = 4.5" variate run e.yaml
        fails "in \.$WHERE; here limit = 4.5" variate check e.yaml
        fails "in \.$WHERE; here limit = 2" variate sample --plugin law.so 'crash(2)'
        fails "in \.$WHERE" variate check law.so
    done
done

HOW=abort WHERE=log_density_at
experiment law '{target: crash(700), sampler: inversion}' 'mean(x)'
fails 'here x = [0-9.e+]+, limit = 700; .*\.support.*gsl_set_error_handler_off' variate run e.yaml
experiment law '{target: crash(3), proposal: random_walk(1)}' 'mean(x)' 'method: metropolis'
fails 'in \.log_density_at; here x = [3-9][0-9.]*, limit = 3;' variate run e.yaml --threads 4

WHERE=step
experiment step '{target: "normal(0, 1)", proposal: crash(3)}' 'mean(x)' 'method: metropolis'
fails 'in \.step; here from = .*, limit = 3' variate run e.yaml

WHERE=value_at
for rate in 17 4; do # at once, and late in the run
    experiment function "poisson($rate)" 'mean(crash(x))' 'samples: 1e8'
    fails 'in \.value_at; here limit = 17;' variate run e.yaml --threads 4
done
if [ -x "$BUILD_DIR/variate-mpi" ]; then
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    experiment function 'integers(k, k)' 'mean(crash(x))' 'sweep: {k: [1, 17]}'
    HOW=segfault fails 'limit = 17' mpirun -n 2 "$BUILD_DIR/variate-mpi" run e.yaml
    HOW=errx fails 'the plugin crash called exit' mpirun -n 2 "$BUILD_DIR/variate-mpi" run e.yaml
fi

## A plugin that is older than the built-in law of its name

for name in flat censored compound ordered_logistic negative_binomial; do
    sed "s/\.name = \"uniform\"/.name = \"$name\"/; s/VARIATE_DEFAULT(1)/VARIATE_DEFAULT(8)/" \
        "$SOURCE_DIR/plugins/continuous/uniform.c" >$name.c
    $CC -shared -fPIC -DVARIATE_PLUGIN_FLAGS -I"$SOURCE_DIR/core/include" -I"$SOURCE_DIR/plugins/continuous" $name.c \
        -o $name.so -lm
    experiment $name "$name()" 'mean(x)' 'samples: 200000'
    expect 0 variate run e.yaml --json
    near it 4
done

## C++

build throws throws.cc
experiment throws 'bernoulli(0.99)' 'mean(throws(x) * x)' 'samples: 200000'
expect 0 variate run e.yaml --json --threads 4
near it 5.94
contains err 'pointer to the heap'
experiment throws 'integers(1, 17)' 'mean(throws(x))'
fails 'threw std::domain_error \(not seventeen\) in \.value_at; here k = 17' variate run e.yaml
experiment throws 'integers(18, 30)' 'mean(throws(x))'
fails 'threw an exception of type int in \.value_at; here k = 18' variate run e.yaml

# A user's function wins over every built-in that came after the first release, and over no other.
for name in skewness histogram shortfall history flat censored compound ordered_logistic sign logit sort cdf sqrt; do
    sed "s/\"dawdle\"/\"$name\"/" "$SOURCE_DIR/tests/plugins/dawdle.c" >own.c
    $CC -shared -fPIC -DVARIATE_PLUGIN_FLAGS -I"$SOURCE_DIR/core/include" own.c -o own.so
    printf 'plugins: [own.so]\nvariables: {x: "uniform(3, 5)", y: %s(x)}\n' $name >own.yaml
    echo "estimates: {m: $name(mean($name(y)))}" >>own.yaml
    expect 0 variate run own.yaml --json --seed 1 -n 1e4
    near m "$([ $name = sqrt ] && echo 1.18782 || echo 4)"
done

# So does a user's law.
for name in density histogram sort; do
    cat >own.c <<END
#include <variate/plugin.h>
static void draw(const struct variate_tile *tile, double *x)
{
    for (size_t i = 0; i < tile->n; i++)
        x[i] = 4;
}
VARIATE_PLUGIN(.name = "$name", .help = "four", .draw = draw)
END
    $CC -shared -fPIC -DVARIATE_PLUGIN_FLAGS -I"$SOURCE_DIR/core/include" own.c -o own.so
    printf 'plugins: [own.so]\nvariables: {x: uniform(), y: %s()}\n' $name >own.yaml
    expect 0 variate run own.yaml --json --seed 1 -n 1e4 --set 'estimates={m: mean(x + y)}'
    near m 4.5
    expect 2 variate run own.yaml --set "estimates={m: $name(x)}"
    contains err "'$name' is a law"
done

# The points of a standard law follow a location and a scale that are drawn.
cat >placed.yaml <<END
plugins: [$BUILD_DIR/tests/plugins/standard/sideband.so]
variables: {u: "uniform(1, 2)", x: "sideband(100 * u, u)"}
estimates: {p: probability(x > 500)}
END
expect 0 variate run placed.yaml --json --seed 1 -n 2e4
near p 0.5
