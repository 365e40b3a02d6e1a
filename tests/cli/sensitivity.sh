# How sensitivity indices are shown, and that they go with sweeps, sample files and checkpoints.
# calls.sh counts their work, and same_bytes.sh runs them on threads.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

cat >run.yaml <<'END'
variables:
  small: normal(0, 1)
  large: normal(0, 3)
  middle: normal(0, 2)
  y: small + large + middle
samples: 2e5
estimates:
  first: sensitivity(y)
  m[a]: mean(small)
  m[b]: mean(small + 1)
END

# People get them by size, and programs as they are written.
expect 0 variate run run.yaml --seed 1 --report page.html --table t.csv --output draws.csv
equal "$(grep -Eo '^ *[a-z]+\[[a-z]+\]' out | xargs)" 'first[large] first[middle] first[small] m[a] m[b]'
equal "$(cut -d, -f1 t.csv | xargs)" 'estimate first[small] first[large] first[middle] m[a] m[b]'
equal "$(head -1 draws.csv) $(wc -l <draws.csv)" 'small,large,middle,y 200001'
equal "$(grep -c '<table class=indices>' page.html)" 1
equal "$(sed -En 's/.*name>([a-z]+)<td class=track><div style="margin-left:0%;width:([0-9]+)%.*/\1 \2/p' \
    page.html | xargs)" 'large 64 middle 29 small 7'

# A result that comes from a checkpoint is shown alike.
mv page.html before.html
mv out before
expect 1 variate run run.yaml --seed 1 --checkpoint saved --report /dev/full
expect 0 variate run run.yaml --seed 1 --checkpoint saved --report page.html
same <(grep '\[' before) <(grep '\[' out)
same <(grep 'class=track' before.html) <(grep 'class=track' page.html)

# An input may drop out at some points of a sweep.
cat >swept.yaml <<'END'
sweep: {k: [0, 1, 2]}
variables: {a: normal(), b: normal(), c: normal()}
samples: 4e5
estimates: {total: "total_sensitivity(a + b + if(k > 0, k * c, 0))"}
END
expect 0 variate run swept.yaml --seed 1 --json --report page.html
tail -1 out >last && mv last out
near 'total\[c\]' 0.666667
expect 0 variate run swept.yaml --seed 1

# A user's own names win.
echo 'variables: {sensitivity: "beta(9, 1)"}
estimates: {total_sensitivity: mean(sensitivity)}' >named.yaml
expect 0 variate run named.yaml --seed 1 --json
near total_sensitivity 0.9
