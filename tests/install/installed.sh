# Uses the installed product as a user would, from an empty folder and with no help from the
# environment. Needs SOURCE_DIR, VARIATE (the installed command), DOC_DIR and PKG_CONFIG_PATH; for
# an install staged by DESTDIR, PKG_CONFIG_SYSROOT_DIR; and for one with the package, PYTHON_DIR.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"
unset VARIATE_PLUGIN_PATH LD_LIBRARY_PATH

read -ra cflags <<<"$(pkg-config --cflags variate)"
read -ra plugin_flags <<<"$(pkg-config --cflags variate-plugin)"
equal "$(pkg-config --cflags-only-other variate | xargs)" ''
read -ra libs <<<"$(pkg-config --libs variate)"
libdir=$(dirname "$PKG_CONFIG_PATH")
[ -z "${PKG_CONFIG_SYSROOT_DIR:-}" ] || libs+=("-Wl,-rpath,$libdir")

# The licence of the Sobol numbers asks that it go with every binary.
same "$DOC_DIR/sobol_numbers.LICENSE" "$SOURCE_DIR/core/rng/sobol_numbers.LICENSE"

expect 0 variate run "$SOURCE_DIR/configs/pi.yaml" --seed 1 --json
near area 3.14159265359

# Two plugins, built outside the tree. The integral of exp(-2 x^4) is 2^(3/4) gamma(5/4).
for name in target proposal; do
    cc -shared -fPIC "${plugin_flags[@]}" "$SOURCE_DIR/tests/install/$name.c" -o $name.so -lm
    expect 0 variate check $name.so
done
cat >own.yaml <<'END'
plugins: [target.so, proposal.so]
variables:
  x:
    target: plateau(4)
    sampler: rejection
    proposal: secant()
    k: 3.5
estimates:
  area: integral(exp(-2 * x^4))
END
expect 0 variate run own.yaml --seed 1 --json
near area 1.52438118747

expect 0 variate new mine
make -s -C mine
expect 0 variate run mine/mine.yaml --seed 1

for compiler in 'cc -std=c11' 'c++ -x c++'; do
    $compiler -Wall -Wextra -Werror "$SOURCE_DIR/docs/examples/library.c" "${cflags[@]}" "${libs[@]}" -lm -o library
    expect 0 ./library
    contains out '^gamma: mean 3\.0,'
    contains out '^maxwell: mean 3\.2,'
    contains out '^pi: 3\.14,'
done
c++ -Wall -Wextra -Werror "$SOURCE_DIR/docs/examples/epidemic.cc" "${cflags[@]}" "${libs[@]}" -o epidemic
expect 0 ./epidemic
equal "$(cat out)" 'ill: 0.80'

library=$libdir/libvariate.so.0
equal "$(nm -D --defined-only "$library" | grep -vc ' variate_')" 0

for python in python3 /usr/bin/python3; do
    "$python" -c 'import numpy' 2>/dev/null && break
done
if [ -n "${PYTHON_DIR:-}" ]; then
    PYTHONPATH=$PYTHON_DIR expect 0 "$python" -c \
        'import variate; print(variate.__file__, variate.law("uniform(1, 5)").cdf(2))'
    equal "$(cat out)" "$PYTHON_DIR/variate/__init__.py 0.25"
fi
