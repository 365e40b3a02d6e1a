# A run that is interrupted or killed goes on from its checkpoint, to the bytes of an unbroken one.
# The model calls a function that sleeps when asked to, so a broken run never finishes first.
# It also counts its values, since a run that began again would give the same bytes too.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

# experiment METHOD SAMPLES [MORE]
experiment() {
    cat <<END
plugins: [$BUILD_DIR/tests/plugins/dawdle.so]
method: $1
variables:
  x: gamma(2.5)
  y: normal(dawdle(x), 1)
samples: $2
estimates: {m: mean(y), q: "quantile(y, 0.9)"}
${3:-}
END
}

# Whether the run has printed a result, or written more than a header.
has_drawn() {
    [ -s out ] || [ -n "$(find . -name '*.unfinished' -size +1024c)" ]
}

# Starts a slow run, and signals it once it has saved draws twice. Its status is left in `status`.
break_with() {
    local signal=$1 saves=0 seen pid
    shift
    seen=$(cksum saved 2>&1 || true)
    DAWDLE=1 "$VARIATE" run "$@" --checkpoint saved >out 2>err &
    pid=$!
    while [ $saves -lt 2 ]; do
        kill -0 $pid || fail "the run ended early: $(cat err)"
        sleep 0.02
        if [ "$(cksum saved 2>&1 || true)" != "$seen" ]; then
            seen=$(cksum saved)
            ! has_drawn || saves=$((saves + 1))
        fi
    done
    kill "-$signal" $pid
    status=0
    wait $pid 2>/dev/null || status=$?
}

# counted OPTION...: a run to its end. Leaves its result in `out`, and in `work` how many values
# it worked out.
counted() {
    expect 0 env DAWDLE_COUNT=1 "$VARIATE" run "$@" --threads 1 --checkpoint saved
    work=$(awk '{ sum += $1 } END { print sum + 0 }' err)
}

# spared DRAWS WHOLE RESUMED: the resumed run's work was less than the whole run's by these draws.
spared() {
    [ "$1" -gt 0 ] || fail "nothing had been drawn"
    [ "$3" -le $(($2 - $1)) ] || fail "after $1 draws, $3 of $2 values were worked out again"
}

for case in 'monte_carlo 1e6 csv' 'sobol 1e6 npy' 'adaptive 1e6 npy' 'metropolis 4e5 npy' \
    'metropolis 2e5 npy z=normal([x,y,0],x)' 'gibbs 4e5 csv' 'latin_hypercube 1e6 npy' \
    'monte_carlo 5e5 npy z=normal() sensitivity(y+z)'; do
    read -r method samples format variable estimate <<<"$case"
    experiment "$method" "$samples" >run.yaml
    options=(run.yaml --seed 3 --json --output "draws.$format" --report page.html)
    [ -z "$variable" ] || options+=(--set "variables.$variable")
    [ -z "$estimate" ] || options+=(--set "estimates.more=$estimate")
    counted "${options[@]}"
    whole_work=$work
    without_seconds <out >whole.json
    mv "draws.$format" whole
    mv page.html whole.html

    break_with KILL "${options[@]}" --threads 2
    [ ! -e "draws.$format" ] || fail "an unfinished file has the final name"
    break_with TERM "${options[@]}" --threads 1
    equal $status 143
    contains out '"partial": ?true'
    drawn=$(field samples <out)
    counted "${options[@]}"
    spared "$drawn" "$whole_work" "$work"
    same whole.json <(without_seconds <out)
    same whole "draws.$format"
    same <(without_seconds <whole.html) <(without_seconds <page.html)
    equal "$(echo saved* draws.*)" "saved* draws.$format"
    rm "draws.$format"
done

# A sweep with a fresh seed; its finished points are printed again.
experiment monte_carlo 8000 "sweep: {unused: [$(seq -s, 60)]}" >sweep.yaml
break_with KILL sweep.yaml --json --report page.html
seed=$(head -1 out | field seed)
cp saved good
counted sweep.yaml --json --report page.html
mv out resumed.json
resumed_work=$work
counted sweep.yaml --json --report whole.html --seed "$seed"
spared 8000 "$work" "$resumed_work"
same <(without_seconds <out) <(without_seconds <resumed.json)
same <(without_seconds <whole.html) <(without_seconds <page.html)

# refused PATTERN OPTION...: the checkpoint is refused and left alone.
refused() {
    local pattern=$1
    shift
    cp saved before
    expect 2 variate run "$@" --checkpoint saved
    contains err "$pattern"
    same saved before
}
cp good saved
refused 'another experiment' run.yaml
refused 'another experiment' sweep.yaml --report page.html --samples 9000
refused 'another experiment' sweep.yaml
head -c -9 good >saved
refused damaged sweep.yaml
{ head -c 40 good && printf 'XXXXXXXX' && tail -c +49 good; } >saved
refused checksum sweep.yaml
cp sweep.yaml saved
refused 'other kind of file' sweep.yaml
rm saved
expect 2 variate run run.yaml --checkpoint saved --output -
expect 2 variate run run.yaml --checkpoint draws.csv --output draws.csv

# A user's plugin that is found by name is compared too.
mkdir installed
cp "$BUILD_DIR/plugins/examples/maxwell.so" installed
echo 'variables: {x: maxwell(1)}' >named.yaml
export VARIATE_PLUGIN_PATH=installed${VARIATE_PLUGIN_PATH:+:$VARIATE_PLUGIN_PATH}
variate run named.yaml --checkpoint saved >/dev/full 2>err || true
echo rebuilt >>installed/maxwell.so
refused 'another experiment' named.yaml
cp "$BUILD_DIR/plugins/examples/maxwell.so" installed
expect 0 variate run named.yaml --checkpoint saved

# So is one that only a column of the samples calls.
cat >column.yaml <<'END'
variables: {x: "uniform(0, 1)"}
samples: 100
estimates: {m: mean(x)}
output: {file: column.csv, columns: ["density(maxwell(1), x)"]}
END
variate run column.yaml --checkpoint saved >/dev/full 2>err || true
echo rebuilt >>installed/maxwell.so
refused 'another experiment' column.yaml
cp "$BUILD_DIR/plugins/examples/maxwell.so" installed
expect 0 variate run column.yaml --checkpoint saved

# If the unfinished samples are lost, the run starts again.
experiment monte_carlo 1e6 >run.yaml
variate run run.yaml --seed 3 --quiet --output whole.f64
break_with KILL run.yaml --seed 3 --output draws.f64
rm draws.f64.*
variate run run.yaml --seed 3 --quiet --output draws.f64 --checkpoint saved
same whole.f64 draws.f64

# So it does if another run has written over them.
break_with KILL run.yaml --seed 3 --output draws.f64
variate run run.yaml --seed 4 --quiet --output other.f64
mv other.f64 draws.f64.unfinished
variate run run.yaml --seed 3 --quiet --output draws.f64 --checkpoint saved
same whole.f64 draws.f64

# A result that cannot be printed keeps its checkpoint. One behind a link goes at the end.
ln -s real linked
status=0
variate run run.yaml --checkpoint linked >/dev/full 2>err || status=$?
equal "$status $(wc -l <err) $(echo real*)" '1 1 real'
variate run run.yaml --checkpoint linked --quiet
equal "$(echo real*)" 'real*'
expect 2 variate run run.yaml --checkpoint -

# So does a report that cannot be written; the result then comes from it, seconds and all.
expect 1 variate run run.yaml --json --checkpoint saved --report /dev/full
mv out first.json
expect 0 variate run run.yaml --json --checkpoint saved --report run.html
same first.json out

# Ctrl-C with no checkpoint: the samples so far are a valid file, and an old one stays.
expect 130 env DAWDLE=1 timeout --preserve-status -s INT 1 \
    "$VARIATE" run run.yaml --seed 3 --samples 1e9 --json --output draws.f64
contains out '"partial": ?true'
same whole.f64 draws.f64
rows=$(field samples <out)
head -c $((16 * rows)) whole.f64 >prefix.f64
same prefix.f64 draws.partial.f64
