#!/bin/bash
# The man page and bash completion keep step with the command.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"
# shellcheck source=completions/variate
. "$SOURCE_DIR/completions/variate"

# completions WORD...: what a tab after the last word offers, one a line.
completions() {
    COMP_WORDS=("$VARIATE" "$@")
    COMP_CWORD=$#
    _variate || true
    printf '%s\n' "${COMPREPLY[@]}"
}

touch 'a study.yaml' draws.csv
equal "$(completions ru)" run
equal "$(completions run '')" 'a study.yaml'
equal "$(completions run --output '')" draws.csv
equal "$(completions run --thr)" --threads
equal "$(completions sample --engine pc)" pcg64

sed -E 's/\\(f[BIR])?//g' "$SOURCE_DIR/docs/man/variate.1" >page
for command in $(variate --help | sed -En 's/^  ([a-z]+) .*/\1/p'); do
    equal "$(completions "$command")" "$command"
    contains page "^\\.SS variate $command"
    for option in $(completions "$command" --); do
        contains page "$option\\b"
    done
done
