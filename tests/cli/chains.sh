# What chains write, and how they end early.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

# A chain that counts its own transitions shows the warm-up, the thinning and the last part step.
cat >count.yaml <<'END'
method: {name: gibbs, chains: 2, warmup: 10, thin: 3}
variables:
  n: {target: "integers(n + 1, n + 1)", init: 0}
samples: 5
END
variate run count.yaml --seed 1 --quiet --output draws.csv
equal "$(xargs <draws.csv)" "n,chain,draw 13,1,1 13,2,1 16,1,2 16,2,2 19,1,3"
expect 0 variate run count.yaml --seed 1 --json
contains out '"chains": ?2, ?"warmup": ?10, ?"thin": ?3'

cat >slow.yaml <<END
plugins: [$BUILD_DIR/tests/plugins/dawdle.so]
method: {name: metropolis, warmup: 20000}
variables:
  x: gamma(2.5)
  y: normal(dawdle(x), 1)
samples: 20000
estimates: {m: mean(y)}
END

# Writing the draws changes no estimate.
variate run slow.yaml --seed 1 --json | without_seconds >whole.json
variate run slow.yaml --seed 1 --json --output draws.npy | without_seconds >written.json
same whole.json written.json

# The log density is a last column, on request, and changes no draw. It is that of the variables
# themselves, with no Jacobian, and leaves out a prediction.
cat >joint.yaml <<'END'
method: metropolis
variables:
  r: exponential(rate=2)
  y: {target: poisson(r), observed: [0, 2]}
  next: poisson(r)
samples: 1000
output: {file: joint.csv, log_density: true}
END
variate run joint.yaml --seed 1 --quiet
equal "$(head -1 joint.csv)" r,next,chain,draw,log_density
equal "$(awk -F, 'NR > 1 && ($5 - 2 * log($1) + 4 * $1)^2 < 1e-20' joint.csv | wc -l)" 1000
variate run joint.yaml --seed 1 --quiet --output plain.csv --set output.log_density=false
same plain.csv <(cut -d, -f1-4 joint.csv)
expect 2 variate run count.yaml --output draws.csv --set output.log_density=true
contains err "only 'method: metropolis' has a joint density"

# A cap on time, or Ctrl-C, ends even an endless warm-up, and claims nothing.
expect 3 variate run slow.yaml --json --set method.warmup=1e12 --set stop.max_seconds=0.1
contains out 'ended during warm-up'
expect 130 timeout --preserve-status -s INT 1 "$VARIATE" run slow.yaml --set method.warmup=1e12
contains out 'ended during warm-up'

# A run goes on from the middle of its warm-up.
expect 130 env DAWDLE=1 timeout --preserve-status -s INT 1 \
    "$VARIATE" run slow.yaml --seed 1 --json --checkpoint saved
contains out '"samples": ?0,'
variate run slow.yaml --seed 1 --json --checkpoint saved | without_seconds >resumed.json
same whole.json resumed.json

# With no estimates, the summary says whether the chains have mixed, even if it is not printed.
# summary STATUS METHOD SAMPLES VARIABLES
summary() {
    echo "{method: $2, samples: $3, variables: {$4}}" >summary.yaml
    expect "$1" variate run summary.yaml --seed 1 --quiet
    expect "$1" variate run summary.yaml --seed 1
    contains out '97.5% +ess +rhat'
}
walk() {
    echo "x: {target: '$1', proposal: random_walk($2), init: $3}"
}
summary 3 gibbs 1e5 "x: 'normal(x, 1)'"
contains out 'the chains have not mixed in x'
summary 3 gibbs 200 "x: 'normal(x, 1)'"
summary 3 '{name: metropolis, warmup: 0}' 1000 "$(walk 'normal(0, 1)' 0.1 50)"
summary 3 '{name: metropolis, warmup: 10}' 1e5 "$(walk 'normal(0, 1)' 1e19 0), y: normal()"
summary 3 '{name: metropolis, warmup: 100}' 1e5 "$(walk 'mixture([1, 1], normal(-9), normal(9))' 1 0)"

# A heavy tail, a rare event, a constant and a short run are no fault of the chains.
summary 0 metropolis 1e5 "x: cauchy(), far: x > 1e12, rare: bernoulli(1e-7), exact: 'normal(3, 0)'"
contains out '^x .* [0-9]{2,3},[0-9]{3} +1\.0[0-9]{2} '
summary 0 metropolis 1e5 "a: normal(), v: [0, a], p: uniform(), q: 1 - p, total: p + q"
summary 0 gibbs 1e5 "x: 'normal(2, [0, 1])'"
variate run summary.yaml --seed 1 --quiet --set 'estimates={m: mean(x), p: "probability(x[1] == 2)"}'
summary 0 metropolis 200 "x: normal(), y: {target: gamma(2), size: 5}"

# with_plugin STATUS NAME VARIABLES
with_plugin() {
    $CC -shared -fPIC -DVARIATE_PLUGIN_FLAGS -I"$SOURCE_DIR/core/include" "$SOURCE_DIR/tests/plugins/unruly/$2.c" -o "$2.so" -lm
    echo "{plugins: [./$2.so], method: metropolis, samples: 1e5, variables: {$3}, estimates: {m: mean(x)}}" >own.yaml
    expect "$1" variate run own.yaml --seed 1 --json
}

# A plugin never sees a proposal that the variable's own law rules out, under any kernel.
with_plugin 0 lookup "x: 'integers(1, 3)', y: {target: 'normal(lookup(x), 1)', observed: 2}"
near m 2
with_plugin 0 lookup "v: {target: 'integers(1, 3)', size: 6}, x: 'v[1]',
    y: {target: 'normal(lookup(v), 1)', observed: [2, 1, 1, 3, 3, 3]}"
near m 2
with_plugin 0 lookup "$(walk 'uniform(1, 3)' 2 2), y: {target: 'normal(lookup(x), 1)', observed: 2}"
near m 2

# An outlier at which a plugin's density underflows is a wall that rounding made.
with_plugin 3 underflow "x: 'normal(0, 0.1)', y: {target: underflow(x), observed: 40}"
contains out 'rounding decides'
