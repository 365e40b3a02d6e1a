# Builds against an install with GCC, Clang, Fortran, GSL and CMake, as the manual says.
# usage: toolchains.sh PREFIX
prefix=$1
SOURCE_DIR=$(cd "$(dirname "$0")/../.." && pwd)
VARIATE=$prefix/bin/variate
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"
unset VARIATE_PLUGIN_PATH LD_LIBRARY_PATH CC CFLAGS MAKEFLAGS
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig

# With the flags for plugins or with those for programs, no product is fused with its sum. The
# machine code shows that also for instruction sets that this processor lacks.
cat >product.yaml <<'END'
plugins: [product.so]
variables: {a: uniform(), wrong: "product(a, a * a) != 0"}
samples: 2000
estimates: {share: probability(wrong)}
END
for compiler in gcc clang 'g++ -std=c++20 -x c++' 'clang++ -std=c++20 -x c++'; do
    for flags in "$(pkg-config --cflags variate)"{,' -O2'} "$(pkg-config --cflags variate-plugin)"; do
        # shellcheck disable=SC2086 # lists of words
        expect 0 $compiler -shared -fPIC -Wall -Wextra -Werror $flags "$SOURCE_DIR/tests/install/product.c" -o product.so -lm
        [[ $compiler != clang* || $flags == *' -O'* ]] || contains err 'will be slow.*variate-plugin'
        objdump -d product.so >code
        ! grep -Eq 'fn?m(add|sub)' code || fail "$compiler $flags fused a product"
        variate run product.yaml --seed 1 --json >out || true
        contains out '"share": ?\{"value": ?0(\.0)?,'
    done
done

# With no flags at all, GCC still takes a loop with a square root to the vector units.
gcc -shared -fPIC -I"$prefix/include" "$SOURCE_DIR/plugins/examples/maxwell.c" -o maxwell.so -lm
objdump -d maxwell.so >code
[ "$(uname -m)" != x86_64 ] || contains code 'sqrtpd.*zmm'

# built_by_the_manual NAME: runs the manual's command that ends in NAME.so.
built_by_the_manual() {
    awk '/^```/ { if (shell && block ~ "-o " name "\\.so") printf "%s", block; shell = $0 == "```sh"; block = ""; next }
        { block = block $0 "\n" }' name="$1" "$SOURCE_DIR/docs/plugins.md" >commands
    expect 0 bash -e commands
    expect 0 variate check "$1.so"
}

synchrotron_is_right() {
    echo '{plugins: [synchrotron.so], variables: {x: synchrotron()}, estimates: {m: mean(x)}}' >light.yaml
    expect 0 variate run light.yaml --seed 1 --threads 2 --json
    near m 1.32309436689
    equal "$(cat err)" ''
}

cp "$SOURCE_DIR"/docs/examples/{synchrotron.c,flight.*} .
built_by_the_manual synchrotron
synchrotron_is_right
built_by_the_manual flight
expect 0 variate run flight.yaml --seed 1 --threads 2 --json
near range 25.9668601355
near height 10.1971621298
near duration 2.59668601355
equal "$(cat err)" ''

cp -a "$prefix" 'moved prefix'
expect 0 cmake -S "$SOURCE_DIR/docs/examples" -B examples -DCMAKE_PREFIX_PATH="$PWD/moved prefix" \
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
expect 0 cmake --build examples
contains examples/compile_commands.json 'moved prefix/include.* -O3 .*-ffp-contract=off.*synchrotron\.c'
! grep -E '"command".* -[Of].*library\.c' examples/compile_commands.json || fail "a program got flags"
contains <(ldd examples/library) 'moved prefix/lib/libvariate'
expect 0 examples/library
contains out '^pi: 3\.14,'
cp examples/synchrotron.so .
synchrotron_is_right

version=$(pkg-config --modversion variate)
while read -r status wanted; do
    printf 'cmake_minimum_required(VERSION 3.19)\nproject(p NONE)\nfind_package(variate %s REQUIRED %s)\n' \
        "$wanted" "PATHS \"$prefix\" NO_DEFAULT_PATH" >CMakeLists.txt
    expect "$status" cmake -S . -B versions
done <<END
0
0 $version EXACT
0 0.0.1...$version
1 0.0.1...<$version
1 $version.1
1 99
END
echo "built against $prefix: ok"
