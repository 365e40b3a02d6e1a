#!/bin/bash
# variate list, and the reference page that it writes.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

expect 0 variate list
contains out '^  normal\(mean=0, sd=1\) '
contains out '^  gamma\(shape, \*, rate=1\) or gamma\(shape, \*, scale\)'
for name in poisson dirichlet truncated log_walk atan2 mt19937; do
    contains out "^  $name\b"
done

expect 0 variate list BINOMIAL
contains out '^  n  the number of trials: a whole number from 0 to 2\^53$'
contains out 'binomial\.so$'
expect 0 variate list mixture
expect 0 variate list philox
expect 2 variate list possion
contains err "did you mean 'poisson'"

expect 0 variate list --plugin "$BUILD_DIR/tests/plugins/load/polynomial.so"
contains out '^  polynomial\(x, coefficients\)'

# One broken plugin is reported, and does not hide the rest.
mkdir broken
echo text >broken/broken.so
VARIATE_PLUGIN_PATH=broken expect 2 variate list
contains err 'broken\.so: it is not a shared library'
contains out poisson

# A moved install finds its own plugins.
plugin_dir=$(sed -n 's/^libdir=//p' "$BUILD_DIR/variate.pc")
mkdir -p moved/bin "moved/${plugin_dir##*/}/variate"
cp "$VARIATE" moved/bin/
cp "$BUILD_DIR/variate-plugins/normal.so" "moved/${plugin_dir##*/}/variate/"
expect 0 env -u VARIATE_PLUGIN_PATH moved/bin/variate list normal
contains out '/moved/.*/normal\.so$'

bundled=()
for file in "$BUILD_DIR"/variate-plugins/*.so; do
    bundled+=(--plugin "$file")
done
variate list --markdown "${bundled[@]}" | /usr/bin/python3 "$SOURCE_DIR/docs/generate/laws.py" >current
sed '1,/^<!--/d' "$SOURCE_DIR/docs/laws.md" | sed 1d >committed
diff committed current || fail "docs/laws.md is out of date: run make update-laws"
