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
