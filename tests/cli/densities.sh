# Each formula that docs/laws.md prints agrees with density(law, x).
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

ini=$SOURCE_DIR/docs/generate/densities.ini
compare() {
    /usr/bin/python3 -B "$SOURCE_DIR/tests/cli/densities.py" "$@"
}
expect 0 compare "$ini"

# A slip in each kind of formula is seen.
while read -r law slip; do
    sed -n "/^\[$law\]/,/^\$/p" "$ini" | sed "$slip" >wrong.ini
    expect 1 compare wrong.ini
    contains err "^$law\(.* at "
done <<'END'
gamma s/(shape - 1)/shape/
gamma s/sd = sqrt(shape)/sd = shape/
pareto s/x >= scale/x > 0/
geometric s/x >= 1/x >= 2/
gumbel_copula s/cdf = exp(-r)/cdf = exp(-r^2)/
END
