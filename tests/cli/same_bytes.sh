# One seed gives one answer: on any number of threads, on each instruction set, and as a prefix.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

cat >plain.yaml <<'END'
variables:
  shape: uniform(0.2, 4)
  g: gamma(shape, scale=2)
  b: beta(2, 5)
  t: student_t(7)
  count: poisson(10 * g)
  hits: binomial(40, 0.3)
  v: multivariate_normal([0, 1], [[2, 1], [1, 2]])
  tabled: pdf(exp(-abs(tabled)^3) * (2 + sin(5 * tabled)))
  kept: {target: pdf(exp(-kept^4)), sampler: rejection, proposal: "normal(0, 1)"}
  tail: truncated(normal(0, 1), lower=3)
  given: pdf(given^(shape - 1) * (1 - given)^-0.3 * exp(-b * given), 0, 1)
  y: given + log1p(g) * cos(t) + erf(v[1]) + atan(kept) + tail^b + lgamma(1 + count) + tabled
samples: 60000
estimates:
  m: mean(y)
  s: sd(y) / mean(hits)
  q: quantile(y, [0.1, 0.9])
  area: integral(exp(-kept^6))
  cut: kurtosis(b, given=hits > 12) + shortfall(y, 0.9, given=t > 0)
  bins: histogram(g, [0, 0.1, 1, 10, 30], weight=b)
END
cat >weighted.yaml <<'END'
variables:
  x: {target: log_pdf(-x^2/2), sampler: importance, proposal: "student_t(5, 0, 1.5)"}
stop: {absolute_error: 0.003}
estimates: {m: mean(x^2), middle: median(x)}
END
# The search for unseen mass widens this error.
cat >unseen.yaml <<'END'
variables: {x: "normal(0, 1)", flood: bernoulli(1e-6)}
samples: 20000
estimates: {m: mean(x + 4e4 * flood)}
END
cat >sobol.yaml <<'END'
method: sobol
variables: {x: "normal(0, 1)", y: "exponential(rate=1 + x^2)", n: poisson(3)}
samples: 100000
END
sed s/sobol/latin_hypercube/ sobol.yaml >latin.yaml
cat >indices.yaml <<'END'
variables: {x: {target: "gamma(2)", size: 3}, n: poisson(3), y: "normal(n, 1)"}
samples: 100000
estimates: {first: sensitivity(sum(log(x)) * y), total: "total_sensitivity(y + x[1], of=x)"}
END
cat >rare.yaml <<'END'
method: adaptive
variables: {x: {target: "gamma(2)", size: 3}, n: poisson(3), y: "normal(n, 1)"}
stop: {relative_error: 0.01}
estimates: {p: probability(sum(x) > 30 or y < -5), q: "quantile(sum(x), 0.99999)"}
END
cat >peaks.yaml <<'END'
method: adaptive
variables: {x: "uniform(0, 1)", y: flat()}
samples: 50000
estimates: {area: integral(exp(-y^2) / sqrt(x) + 1e3 * exp(-1e4 * ((x - 0.7)^2 + (y - 3)^2)))}
END
cat >metropolis.yaml <<'END'
method: {name: metropolis, chains: 75}
variables:
  scale: gamma(2)
  share: beta(2, 2)
  weights: dirichlet([2, 3])
  centres: normal([-2, 2], scale)
  picks: {target: categorical(weights), size: 5}
  own: {target: gamma(3), proposal: log_walk(1)}
  z: {target: "pdf(exp(-scale * z^3), lower=0, normalize=true)", observed: [0.5, 1]}
  y: {target: "normal(centres[picks], share + own)", observed: [-2, -1, 2, 3, 2]}
  on: bernoulli(1 / (1 + exp(-centres[1])))
  level: {target: "ordered_logistic(share, [0, scale])", observed: [1, 2, 3]}
  count: {target: "censored(negative_binomial(mean=exp(share), shape=own), upper=4)", observed: [0, 4]}
  hits: {target: "binomial([9, 1e5], (1 + erf(scale * [0.2, 1e-4] - on / 1e4)) / 2)", observed: [6, 5e4]}
samples: 20000
END
# Trajectories with a dense metric, sites, a matrix kernel and a process.
cat >hamiltonian.yaml <<'END'
constants:
  t: linspace(0, 3, 300)
  X: transpose([t, t^2, sin(t), cos(9 * t)])
method: {name: metropolis, chains: 75}
variables:
  b: {target: "normal(0, 3)", size: 4}
  s: exponential()
  series: {start: {h: 0}, step: {h: "normal(0.8 * h, s)"}, steps: 5}
  y: {target: "bernoulli(inv_logit(dot(X, b)))", observed: "(sin(t^3) > 0) * 1"}
  z: {target: "student_t(5, history(series.h) + b[1], 1)", observed: [0, 1, 2, 1, -1]}
samples: 10000
END
cat >gibbs.yaml <<'END'
method: {name: gibbs, chains: 75, thin: 2}
variables:
  x: log_pdf((3 + k) * log(x) - 2 * x, lower=0)
  k: poisson(x)
samples: 20000
END

# run NAME FILE OPTION...
run() {
    local name=$1
    shift
    variate run "$@" --seed 7 --json --output "$name.f64" | without_seconds >"$name.json"
}

compare() {
    same first.f64 other.f64
    same first.json other.json
}

for file in {plain,weighted,unseen,sobol,latin,indices,rare,peaks,metropolis,hamiltonian,gibbs}.yaml; do
    run first "$file" --threads 1
    for threads in 2 7; do
        run other "$file" --threads "$threads"
        compare
    done
    for isa in baseline avx2 avx512; do
        VARIATE_ISA=$isa run other "$file"
        compare
    done
done

for engine in philox pcg64 mt19937 lcg; do
    run first weighted.yaml --set rng.engine=$engine --threads 1
    for isa in baseline avx2; do
        VARIATE_ISA=$isa run other weighted.yaml --set rng.engine=$engine --threads 7
        compare
    done
done

# A run is a prefix of a longer one, and another seed is another run.
run first plain.yaml
run other plain.yaml --samples 20001
head -c "$(wc -c <other.f64)" first.f64 >prefix.f64
same prefix.f64 other.f64
variate run plain.yaml --samples 20001 --seed 8 --quiet --output other.f64
! cmp -s prefix.f64 other.f64 || fail "two seeds gave the same draws"

# The count that max_seconds reports repeats the run.
for method in monte_carlo sobol metropolis; do
    echo "{method: $method, variables: {x: gamma(3)}, estimates: {m: mean(x), q: median(x)}}" >timed.yaml
    variate run timed.yaml --seed 7 --json --set stop.max_seconds=0.2 | without_seconds >first.json
    count=$(sed -E 's/.*"samples": ?([0-9]+).*/\1/' first.json)
    variate run timed.yaml --seed 7 --json --samples "$count" | without_seconds >other.json
    same first.json other.json
done
