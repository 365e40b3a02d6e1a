# Checkpoints that a release wrote open in every later one. stored/METHOD.N is from format N, saved
# by a run with a fresh seed in mid-course. Neither it nor its experiment may ever change.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

for stored in "$SOURCE_DIR"/tests/cli/stored/*.[0-9]; do
    cp "$stored" saved
    seed=$(od -An -j 40 -N 8 -t u8 saved | xargs)
    expect 0 variate run "${stored%.*}.yaml" --json --checkpoint saved
    contains out "\"seed\": ?$seed,"
    near m 2
    [ ! -e saved ] || fail "$stored was not finished"
done
