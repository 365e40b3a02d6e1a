# A function plugin is called once for each draw that counts, and `stop` ends a run soon after its
# goal is met.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

# counted STATUS OPTION... <YAML: leaves the result in `out`, and the number of calls in `calls`.
counted() {
    { echo "plugins: [$BUILD_DIR/tests/plugins/dawdle.so]" && cat; } >run.yaml
    expect "$1" env DAWDLE_COUNT=1 "$VARIATE" run run.yaml --seed 1 --json "${@:2}"
    calls=$(awk '/^[0-9]+$/ { sum += $1 } END { print sum + 0 }' err)
}

between() {
    ((calls >= $1 && calls <= $2)) || fail "$calls calls, not $1 to $2"
}

# The same call is written three times, once as a variable for the report and the file.
for case in 'monte_carlo 100 100' 'monte_carlo 20001 20001' 'sobol 25 25' 'sobol 100 100' \
    'sobol 1001 992' 'sobol,replicates:8 100 64' 'latin_hypercube 1001 992' \
    'metropolis 10001 10001' 'gibbs 10001 10001'; do
    read -r method samples wanted <<<"$case"
    counted 0 --report page.html --output draws.csv <<END
method: {name: ${method/:/: }}
variables: {x: "uniform(1, 3)", y: dawdle(x + 1)}
samples: $samples
estimates: {m: mean(dawdle(x + 1) - 1), s: sd(dawdle(x + 1))}
END
    equal "$calls" "$wanted"
    equal "$(field samples <out)" "$wanted"
    awk -F, 'NR > 1 && ($2 - $1 - 1)^2 > 1e-20 { exit 1 }' draws.csv || fail "$case: y is not x + 1"
done

# Calls that differ are all made: nested, of other values, and for each element.
counted 0 <<END
variables: {x: "uniform(1, 3)", v: {target: uniform(), size: 3}}
samples: 100
estimates: {m: mean(dawdle(dawdle(x))), n: mean(dawdle(dawdle(x)) - dawdle(2 * x) + sum(dawdle(v)))}
END
equal "$calls" 600

# Sensitivity indices call it again only for the inputs that reach it, and share those calls. That
# is 2 times for a lone input or each element, and otherwise 2 more than its inputs.
for case in 'dawdle(a)+b*c 2' 'dawdle(a+b+c) 5' 'prod(dawdle(v))+a 6' 'dawdle(sum(v))*a 5'; do
    read -r f each <<<"$case"
    counted 0 <<END
variables: {a: uniform(), b: uniform(), c: uniform(), v: {target: "uniform(1, 2)", size: 3}}
samples: 1000
estimates: {first: sensitivity($f), total: total_sensitivity($f), m: mean($f)}
END
    equal "$f $calls" "$f ${each}000"
done

# Laws and indices that take its value see nothing amiss in the rest of the last tile, and the draws
# are those of the formula.
model() {
    cat <<END
constants: {table: [10, 20]}
variables:
  v: {target: "uniform(1, 3)", size: 2}
  k: integers(1, 50)
  y: uniform(v, $1(v) + 0.01)
  z: table[$1(k) - k + 2]
samples: 100
estimates: {m: mean(y - v + z)}
END
}
counted 0 --output called.csv < <(model dawdle)
equal "$calls" 300
counted 0 --output written.csv < <(model '')
same called.csv written.csv

# A NaN is explained from the values in hand.
counted 1 <<END
variables: {x: "uniform(1, 3)"}
samples: 50
estimates: {m: mean(sqrt(dawdle(x) - 2 * x))}
END
contains err 'sqrt\(-.*is undefined, where x = '
equal "$calls" 50

# Saves fall due while other threads are busy.
DAWDLE=1 counted 0 --checkpoint saved --threads 4 <<END
variables: {x: "uniform(1, 3)"}
samples: 150000
estimates: {m: mean(dawdle(x))}
END
equal "$calls" 150000

# stop GOAL LAW ESTIMATE [METHOD]
stop() {
    counted 0 <<END
method: ${4:-monte_carlo}
variables: {x: $2}
stop: {$1}
estimates: {m: $3}
END
    equal "$(field samples <out)" "$calls"
}

stop 'absolute_error: 0.0577' 'normal()' 'mean(dawdle(x))'
between 300 450
stop 'absolute_error: 0.0141' 'normal()' 'mean(dawdle(x))'
between 4500 6500
stop 'absolute_error: 0.00707' 'normal()' 'mean(dawdle(x))'
between 17000 26000
stop 'min_ess: 1000' 'normal()' 'mean(dawdle(x))'
between 1000 1200
stop 'absolute_error: 0.01' 'uniform()' 'mean(dawdle(x))' sobol
between 300 600
stop 'absolute_error: 0.1' 'normal()' 'mean(dawdle(x))' gibbs
between 400 2000

# These meet their goals at once, but a spread from so few draws would be luck.
stop 'absolute_error: 1' 'normal()' 'mean(dawdle(max(x - 2, 0)))'
between 5000 16384
stop 'absolute_error: 1' 'normal()' '"quantile(dawdle(x), 0.99)"'
between 2500 4000
stop 'relative_error: 0.3' 'normal()' 'probability(dawdle(x) > 3)'
between 4000 20000
# The proposal reaches the target's second mode once in 5,000 draws.
stop 'absolute_error: 0.5' \
    '{target: "pdf(exp(-x^2 / 2) + exp(-(x - 9)^2 / 2) / 10)", sampler: importance, proposal: "mixture([0.9998, 0.0002], normal(), normal(9))"}' \
    'mean(dawdle(x))'
between 5000 1000000
