# variate check passes what is sound, and names each fault. Its seed is fixed, and each sound plugin
# has a chance of one in a million of a false alarm.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

faulty=$BUILD_DIR/tests/plugins/faulty
for plugin in "$BUILD_DIR"/variate-plugins/*.so "$BUILD_DIR"/plugins/examples/*.so "$faulty"/*.so \
    "$BUILD_DIR"/tests/plugins/horner.so "$BUILD_DIR"/tests/plugins/standard/*.so; do
    # These take half of the time. The statistical tests run their slots, and other laws these checks.
    if [[ $plugin == */@(t_copula|stable|landau).so ]] && checks_addresses; then continue; fi
    # Each density of stable is an integral, so it gets one setting and not three.
    call=()
    [[ $plugin != */stable.so ]] || call=(--call 'stable(1.2, 0.3, 4, 3)')
    variate check "$plugin" "${call[@]}" >out 2>&1 || fail "$(cat out)"
    contains out 'passed all [0-9]+ checks$'
done

while read -r plugin fault line; do
    FAULT=$fault expect 1 variate check "$faulty/$plugin.so"
    contains out "^  FAIL  $line"
done <<'END'
wait  scale          draws  +[0-9.]+% of [0-9]+ draws
wait  small_scale    draws
wait  cut            draws
wait  lane           draws  +when its parameters differ between lanes
wait  one            draws  +from its draw_one
wait  between        truncation .*between [0-9.e-]+ and inf
wait  support        [a-z]+ .*outside the support from 0 to inf
wait  forgotten      support .*drew NaN
wait  nan            density .*NaN
wait  normalisation  normalisation .*integrates to 1\.01
wait  mode           shape .*gives 1 as its mode
wait  cdf            tails
wait  upper_tail     tails  +P\(X >
wait  quantile       quantile
wait  density_lane   lanes .*log density
wait  memory         repeatability
wait  global         threads .*static variable
wait  state          threads .*its state
die   short          draws
die   long           support .*density is zero
die   nan            support .*draw is NaN
die   fraction       support .*not an exact count
die   flat           shape .*VARIATE_FLAT
coin  swapped        logarithms .*but -[0-9.]+ in logarithms
coin  lane           logarithms +when its parameters differ between lanes
coin  exp            underflow .*log\(p\) is -700, but -inf
coin  gradient       gradient .*in p is .*x = 0
pair  scale          draws
pair  correlation    draws
pair  map            map
pair  normalisation  normalisation .*about 1\.0[456]
pair  gradient_sign  gradient .*in x\[2\] has the wrong sign
pair  gradient_term  gradient .*in rho is [-0-9.e]+ by its \.gradient, but [-0-9.e]+ by differences
pair  gradient_lane  gradient +when its parameters differ between lanes
delay sign           gradient .*in x has the wrong sign
delay term           gradient .*in width is [-0-9.e]+ by its \.formula
delay constant       formula .*needs every constant
delay syntax         gradient .*in its formula "-log\(width\) - \(x - from / width", .*'\)'
delay name           gradient .*in its formula .*'widht'.*'width'
delay shape          gradient .*gives a vector of 2, where a number is needed
delay coupled        formula .*element by element
delay end            ends .*\.lower_formula gives
delay stretch        scale +width is marked VARIATE_SCALE, but does not stretch
delay shift          location +width is marked VARIATE_LOCATION, but does not shift
drift no_ratio       hastings .*real numbers
drift sign           hastings
drift slightly       hastings
drift whole          hastings .*whole numbers
energy off_diagonal  gradient .*in m\[1\]\[2\] plus that in m\[2\]\[1\] is
tie   margins        margins .*element 2 lies from 0 to
total gradient       gradient .*in v\[2\] is 1\.01
total lane           lanes
total global         threads
END

FAULT=no_density expect 0 variate check "$faulty/die.so"
contains out '^  skip  draws'
FAULT=crash expect 1 variate check "$faulty/wait.so"
contains err 'the plugin crashed'
FAULT=gradient_crash expect 1 variate check "$faulty/pair.so"
contains err 'the plugin crashed.* in \.gradient'
FAULT=refusal expect 1 variate check "$faulty/die.so"
contains err 'give one with --call.*lower must be below upper'

# Calls that are given, among them one with a pole and one that cannot be drawn from.
plugins=$BUILD_DIR/variate-plugins
for call in 'beta(0.1, 0.1)' 'gamma(2, scale=1e-3 * pi)' 'zipf(1.4)' 'empirical([1, 5, 5])'; do
    expect 0 variate check "$plugins/${call%%(*}.so" --call "$call"
    equal "$(grep -vc '^  ok' out)" 2
done
# Rounding raises no alarm for a law that is narrow for where it lies, has subnormal draws, or has a
# derivative whose terms cancel.
for call in 'normal(1e9, 1e-3)' 'normal(0, 1e-100)' 'cauchy(1e8, 0.01)' 'beta(0.01, 0.01)' \
    'negative_binomial(mean=5, shape=1e10)'; do
    expect 0 variate check "$plugins/${call%%(*}.so" --call "$call"
done
expect 2 variate check "$plugins/gamma.so" --call 'beta(1, 2)'
contains err 'not a call of this plugin'
expect 2 variate check "$plugins/gamma.so" --call 'gamma(-1)'
contains err 'shape is out of range'
expect 2 variate check missing.so
expect 2 variate check source.c
contains err 'build it'

printf 'variables:\n  x: normal(0, 1)\nsamples: 1e15\noutput: draws.csv\n' >sound.yaml
expect 0 variate check sound.yaml
[ ! -e draws.csv ] || fail "a check wrote samples"
printf 'sweep:\n  s: [1, -1]\nvariables:\n  x: normal(0, s)\n' >second_point.yaml
expect 2 variate check second_point.yaml
contains err '^second_point.yaml:4:[0-9]+: error: .*sd is out of range'
printf 'variables:\n  x: pdf(1 / x, lower=1)\n' >improper.yaml
expect 2 variate check improper.yaml
