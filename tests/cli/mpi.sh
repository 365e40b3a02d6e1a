# Any number of ranks gives the bytes of one process, and an error on any rank ends all of them.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo

# on RANKS ARGUMENT...
on() {
    local ranks=$1
    shift
    mpirun -n "$ranks" "$VARIATE-mpi" run "$@"
}

cat >run.yaml <<'END'
constants: {shape: 2}
variables:
  x: gamma(shape)
  y: normal(x, 1)
samples: 300000
estimates: {m: mean(y), q: "quantile(y, 0.9)"}
END

# agree OPTION...
agree() {
    mkdir one
    (cd one && variate run ../run.yaml --seed 5 --json "$@" | without_seconds >result.json)
    for ranks in 1 3; do
        mkdir many
        (cd many && on $ranks ../run.yaml --seed 5 --json "$@" | without_seconds >result.json)
        diff -r one many || fail "$ranks ranks differ with $*"
        rm -r many
    done
    rm -r one
}

agree --output draws.csv
agree --set method=sobol --output draws.npy
agree --set 'where=y > 3' --set 'estimates.h=histogram(x, [0, 2, 4])' --output draws.npy --table t.csv
rare=(--set method=adaptive --set 'estimates={p: probability(abs(y - 6) > 11)}'
    --set stop.relative_error=0.01)
agree "${rare[@]}" --output draws.npy
agree "${rare[@]}" --set 'sweep={shape: [1, 2, 3, 4]}'
agree --set stop.relative_error=0.001 --samples 1e9
agree --set 'sweep={shape: [1, 2]}'
agree --set 'sweep={shape: [1, 2, 3, 4]}' --set method=metropolis --output 'draws{shape}.f64'
agree --set method=metropolis --set 'variables.z={target: "normal(y, x)", size: 4}' --output draws.f64

# same_report OPTION...
same_report() {
    variate run run.yaml --seed 5 --quiet --report one.html "$@"
    on 3 run.yaml --seed 5 --quiet --report many.html "$@"
    same <(without_seconds <one.html) <(without_seconds <many.html)
}

same_report
same_report "${rare[@]}"
same_report --set 'sweep={shape: [1, 2, 3, 4, 5]}'

# one_message STATUS OPTION...: the same message as from one process, once.
one_message() {
    local status=$1
    shift
    expect "$status" variate run run.yaml --seed 5 "$@"
    mv err wanted
    expect "$status" on 3 run.yaml --seed 5 "$@"
    grep 'error:' err >got || true
    same wanted got
}

one_message 1 --set 'variables.z=log(12 - y)' --output draws.csv
[ ! -e draws.csv ] || fail "a failed run left samples"
one_message 2 --set 'sweep={shape: [1, -2, 3, 4]}'
one_message 2 --set sampels=3
one_message 1 --report missing/page.html

# A point that another rank must give up leaves no short file.
expect 1 on 2 run.yaml --seed 5 --set 'sweep={shape: [1, 2]}' --samples 1e9 \
    --set 'variables.z=log(15 * shape^3 - y)' --output 'cut{shape}.f64'
equal "$(echo cut*)" 'cut*'

# Open MPI gives each rank a terminal, which must not bring colour into a file.
unset NO_COLOR
expect 0 on 2 run.yaml --seed 5
equal "$(cat out err | tr -dc '\033\r')" ''

# A scheduler signals every rank. Rank 0 has finished its point, and rank 1 never would.
# shellcheck disable=SC2016 # each rank's shell expands these
start mpirun -n 2 sh -c 'echo $$ >>ranks; exec "$@"' - "$VARIATE-mpi" run run.yaml --json \
    --set 'sweep={shape: [1, 1e12]}' --set 'estimates={m: mean(x)}' --set stop.absolute_error=0.1 \
    --samples 1e15 --checkpoint saved >out 2>err
await test -s out
xargs kill -TERM <ranks
wait "$launcher" || true
contains out '"partial": ?true'
contains err 'exited on signal 15'
[ -e saved ] || fail "the checkpoint has gone"

mkdir elsewhere
sed 's/shape: 2/shape: 3/' run.yaml >elsewhere/run.yaml
expect 1 mpirun -n 1 "$VARIATE-mpi" run run.yaml : -n 1 "$VARIATE-mpi" run elsewhere/run.yaml
contains err 'rank 1 runs another experiment'

if ldd "$VARIATE" | grep -i libmpi; then
    fail "the plain command links MPI"
fi
