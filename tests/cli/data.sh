# Data files and slips of the pen, from the file to the result.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

# The result says how many rows were dropped, at each point of a sweep over the data.
printf 'a,b\n1,NA\n2,3\n4,5\n' >gaps.csv
cat >gaps.yaml <<'END'
sweep: {a: {file: gaps.csv, column: a}}
constants: {b: {file: gaps.csv, column: b, missing: NA}}
variables: {x: normal(a * sum(b), 1)}
estimates: {m: mean(x)}
END
expect 0 variate run gaps.yaml --samples 1e4 --seed 1 --json
equal "$(grep -c '1 row of gaps.csv dropped' out)" 2
sed -i 1d out
near m 32

# Variate reads its own sample files.
for name in draws.npy draws.csv; do
    expect 0 variate sample 'normal(0, 1)' --samples 50 --seed 1 --output $name
    echo "variables: {s: {target: {file: $name, column: 1}}}" >back.yaml
    expect 0 variate run back.yaml --samples 2 --output $name.csv
done
same draws.npy.csv draws.csv.csv

# e is Euler's number unless there is an E that it may stand for.
echo 'variables: {x: normal(e, 1)}' >euler.yaml
expect 0 variate run euler.yaml --samples 1e5 --seed 1 --json --set 'estimates.m=mean(x)'
near m 2.718281828
expect 2 variate run euler.yaml --set 'variables.E=uniform(0, 1)'
contains err "1:23: error: 'e' is ambiguous"
echo 'constants: {E: 5, a: 2 * e}' >>euler.yaml
expect 2 variate run euler.yaml
contains err "'e' is ambiguous"
expect 0 variate run euler.yaml --samples 1e5 --seed 1 --json --set constants.e=7 --set 'estimates.m=mean(x)'
near m 7
