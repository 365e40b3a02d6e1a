# Random experiments against an oracle of their own. EXPERIMENTS and FIRST_SEED choose others.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

count=650
if checks_addresses; then
    count=40
fi
with_package "$SOURCE_DIR/tests/python/oracle/judge.py" "${EXPERIMENTS:-$count}" "${FIRST_SEED:-0}"
