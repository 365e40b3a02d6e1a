#!/bin/bash
# variate bits: published answers on every instruction set, the formats, and bad input.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

grep '^[0-9]' "$SOURCE_DIR/tests/cli/engine_answers.txt" >answers
while read -r position value options; do
    read -ra arguments <<<"$options"
    for isa in baseline avx2 avx512; do
        VARIATE_ISA=$isa variate bits "${arguments[@]}" -n "$position" >words
        equal "$(tail -n 1 words)" "$value"
    done
done <answers

for engine_and_width in xoshiro256++:8 philox:4 pcg64:8 MT19937:4 lcg:8; do
    engine=${engine_and_width%:*} width=${engine_and_width#*:}
    variate bits --engine "$engine" --seed 7 -n 5001 >text
    variate bits --engine "$engine" --seed 7 -n 5001 --format raw |
        od -An -v -t "u$width" -w"$width" | tr -d ' ' >decoded
    same text decoded
done

variate bits --engine mt19937 --seed 1 >narrow
variate bits --engine mt19937 --seed 4294967297 >wide
if cmp -s narrow wide; then
    fail "mt19937 drops the high bits of its seed"
fi

expect 0 variate bits
equal "$(variate bits --seed "$(grep -Eo '[0-9]+$' err)")" "$(cat out)"

equal "$({ variate bits --seed 1 --format raw 2>err || true; } | head -c 100000 | wc -c)" 100000
[ ! -s err ] || fail "a closed pipe is not quiet: $(cat err)"

expect 2 variate bits --engine mt19973
contains err "did you mean 'mt19937'"
expect 2 variate bits --format hex
expect 2 variate bits --a 5
contains err "need --engine lcg"
expect 2 variate bits --engine lcg --m 100
contains err "not below m"
expect 2 variate bits --engine lcg --a 48271 --c 0 --m 2147483647 --seed 0
contains err "for ever"
