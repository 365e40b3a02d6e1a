# Checkpoints that a release wrote open in every later one, and the draws in them are kept.
#
# stored/NAME.N is a checkpoint of stored/NAME.yaml in format N, and NAME.N.csv holds its unfinished
# samples, if it has any. Once released, none of these may change. stored/make.sh makes them.
# shellcheck source=tests/support/checkpoints.sh
. "$SOURCE_DIR/tests/support/checkpoints.sh"

# The first makes each run three times, to show that its draws are kept.
resume=resume_with_its_draws
! checks_addresses || resume=resume

cp "$SOURCE_DIR"/tests/cli/stored/shapes.csv .
for stored in "$SOURCE_DIR"/tests/cli/stored/*.[0-9]; do
    cp "${stored%.*}.yaml" run.yaml
    options=()
    [[ $stored != */pictured.* ]] || options=(--report page.html)
    $resume "$stored" "$stored.csv" "${options[@]}"
    [[ $stored != */pictured.* ]] || contains page.html 'shift = -1'
done
