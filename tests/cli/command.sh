# The command line: help, mistakes, exit statuses, and the files that a run leaves.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

expect 0 variate --version
contains out '^variate [0-9]+\.[0-9]+'
for command in run sample list new check bits; do
    expect 0 variate --help
    contains out "^  $command "
    expect 0 variate "$command" --help
    contains out "^usage: variate $command"
done

expect 2 variate
expect 2 variate rnu
contains err "did you mean 'run'"
expect 2 variate run
contains err 'FILE is missing'
expect 2 variate run a.yaml --sede 1
contains err "did you mean '--seed'"
expect 2 variate run a.yaml --seed x
contains err 'whole number'
expect 2 variate run a.yaml --threads 0
expect 2 variate run nowhere.yaml
contains err 'nowhere.yaml'
VARIATE_ISA=avx9 expect 2 variate sample 'normal(0, 1)'
contains err 'VARIATE_ISA'

cat >pair.yaml <<'END'
constants: {scale: 1}
variables:
  v: {target: "normal(0, scale)", size: 2}
  r: norm(v)
samples: 5000
estimates: {m: mean(r)}
END
expect 0 variate run pair.yaml --output pair.csv
equal "$(head -1 pair.csv)" 'v[1],v[2],r'
equal "$(wc -l <pair.csv)" 5001

# A fresh seed is reported, and repeats the run.
variate run pair.yaml --json | without_seconds >first.json
variate run pair.yaml --json --seed "$(sed -E 's/.*"seed": ?([0-9]+).*/\1/' first.json)" |
    without_seconds >second.json
same first.json second.json

# Samples on standard output have it to themselves.
expect 0 variate run pair.yaml --output - --samples 3000
equal "$(wc -l <out)" 3001
contains err '\bm\b'

# A constant that only a column uses may be given on the command line.
echo '{variables: {x: 3 + 0 * u, u: uniform(0, 1)}, output: {file: -, columns: [a * x]}}' >scaled.yaml
equal "$(variate run scaled.yaml --samples 1 --quiet --set constants.a=2 | tail -n 1)" 6

# A failed run leaves an old file as it was, and nothing else.
cp pair.csv before.csv
files=$(ls -A)
expect 1 variate run pair.yaml --output pair.csv --samples 1e6 --set 'variables.r=log(v[1] + 4)'
contains err 'log\(v\[1\] \+ 4\)'
same pair.csv before.csv
equal "$(ls -A)" "$files"
(
    ulimit -f 64
    expect 1 variate run pair.yaml --output pair.csv
)
contains err 'pair.csv'
same pair.csv before.csv
equal "$(ls -A)" "$files"

expect 1 sh -c "'$VARIATE' run pair.yaml >/dev/full"
expect 2 variate run pair.yaml --set 'variables.r=nrom(v)'
contains err "did you mean 'norm'"
expect 3 variate run pair.yaml --set stop.absolute_error=1e-9
expect 3 variate run pair.yaml --samples 1e6 --set 'rng={engine: lcg, a: 25173, c: 13849, m: 65536}'
contains out 'period'

# A sweep: one result and one file for each point, the last key varying fastest.
expect 0 variate run pair.yaml --json --set 'sweep={scale: [1, 2.5], other: [3, 4]}' \
    --set 'variables.r=norm(v) + other' --output 'draws_{scale}_{other}.npy'
equal "$(grep -Eo '"sweep": ?\{[^}]*' out | tr -dc '0-9.,\n' | sed 's/\.0//g' | xargs)" '1,3 1,4 2.5,3 2.5,4'
equal "$(echo draws_*)" 'draws_1_3.npy draws_1_4.npy draws_2.5_3.npy draws_2.5_4.npy'
expect 2 variate run pair.yaml --set 'sweep={scale: [1, -1]}'
contains err 'at scale = -1'
expect 2 variate run pair.yaml --set 'sweep={scale: [1, 2, 1.0]}' --output 'twice_{scale}.csv'
contains err 'points 1 and 3 .* twice_1.csv'
expect 2 variate run pair.yaml --set 'sweep={scale: [1, 1.5], other: [2, 5.2]}' \
    --output 'twice_{scale}.{other}.csv'
equal "$(echo twice_*)" 'twice_*'

expect 0 variate sample 'integers(1, 6)' -n 1e3 --seed 1
equal "$(sort -u out | xargs)" '1 2 3 4 5 6'
equal "$(wc -l <out)" 1000
expect 0 variate sample 'dirichlet([1, 1, 1])' -n 7 --format f64
equal "$(wc -c <out)" 168
contains err 'seed [0-9]+'
expect 2 variate run pair.yaml --quiet=yes
contains err '--quiet takes no value'
expect 2 variate sample 'gamma(2, 3)'
expect 2 variate sample 'sqrt(2)'
contains err 'not a law'

# A closed pipe ends the program quietly.
{ variate sample 'normal(0, 1)' -n 1e12 --seed 1 2>err || true; } | head -1 >out
equal "$(wc -l <out) $(wc -c <err)" '1 0'
