#!/bin/bash
# Sample files, as a user meets them.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

mkdir study
cat >study/e.yaml <<'END'
rng: {seed: 1}
constants: {level: {file: data.csv, column: level}}
variables: {v: level * 2, x: normal(0, 1)}
samples: 3
estimates: {m: mean(x)}
output: {file: draws.csv, columns: [v[2], v[1]]}
END
printf 'id;level\r\n1;0,25\r\n2;1,5\r\n' >study/data.csv
cp study/data.csv data.before

run() {
    variate run study/e.yaml --samples 1000 "$@"
}

# Paths in the file are relative to it, and those on the command line to the current folder.
expect 0 run
equal "$(head -n 2 study/draws.csv)" $'v[2],v[1]\n3,0.5'
expect 0 run --output here.tsv
equal "$(tail -n 1 here.tsv)" $'3\t0.5'
expect 0 run --output -
same out study/draws.csv
expect 0 run --output here.npy
expect 0 run --output here.f64
tail -c +129 here.npy >body
same body here.f64

ln -s study/data.csv link.csv
expect 2 run --output link.csv
same study/data.csv data.before

expect 1 run --output /dev/full
contains err 'No space left'

# Neither a failure nor a kill touches the old file or leaves another.
cp study/draws.csv draws.before
expect 1 run --set 'estimates.m=mean(log(x))'
"$VARIATE" run study/e.yaml --samples 1e12 --threads 1 &
sleep 0.1
kill -KILL $!
wait $! 2>/dev/null || true
same study/draws.csv draws.before
equal "$(ls -A study)" $'data.csv\ndraws.csv\ne.yaml'

{ run --samples 1e9 --output - 2>err || true; } | head -n 1 >out
equal "$(cat out err)" 'v[2],v[1]'
