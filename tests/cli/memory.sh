# Memory follows the size of the job.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

# within KILOBYTES ARGUMENT...
within() (
    ulimit -v "$1"
    variate "${@:2}"
)

within 60000 --version >/dev/null 2>&1 || exit 77 # a sanitizer maps terabytes

# Under `ulimit -v`, the threads' stacks leave room for the rest of the run.
echo '{variables: {x: uniform()}, samples: 3e6, estimates: {q: median(x)}}' >run.yaml
options=(run run.yaml --seed 1 --json --report page.html)
variate "${options[@]}" --threads 1 | without_seconds >wanted

# Stacks come in steps of 8 MB, so one of these limits would have next to nothing left.
for limit in $(seq 60000 1000 68000); do
    expect 0 within "$limit" "${options[@]}" --threads 200
    same wanted <(without_seconds <out)
done

# The first round is kept whole, so many estimates of a narrow model must shorten it.
{
    printf 'variables: {x: normal()}\nsamples: 20000\nestimates:\n'
    seq 19999 | sed 's/.*/  e&: mean(x * &)/'
    echo '  last: mean(x + 2)'
} >many.yaml
expect 0 within 500000 run many.yaml --seed 1 --json
near last 2
