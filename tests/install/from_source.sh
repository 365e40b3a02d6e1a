# A newcomer's way with a clone: bootstrap's run and install, built in the source folder itself.
# Then the sdist of that tree, which pip must not mistake for one that is built.
# usage: from_source.sh GIT_URL
source=$1
SOURCE_DIR=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

git clone -q "$source" tree
autoreconf --install tree 2>log
mkdir without_sleef
(cd without_sleef && expect 1 ../tree/configure DEPS_LIBS=-lm && contains err 'SLEEF lacks functions')

# Gives it $flags, if there are any, as CONFIGURE_FLAGS.
bootstrap() {
    env -u CONFIGURE_FLAGS VARIATE_BUILD="$scratch/tree" MAKEFLAGS=plugin_optimisation=-O0 \
        ${flags:+"CONFIGURE_FLAGS=$flags"} tree/bootstrap "$@"
}

flags="--with-python=/usr/bin/python3 --prefix=$scratch/first CFLAGS=-O0" expect 0 bootstrap run
contains err '^bootstrap: compiling 1 of [0-9]{3} files$'
contains err '^bootstrap: compiling ([0-9]+) of \1 files$'
contains out '^area +3\.14'
expect 0 bootstrap run
equal "$(grep -c ^bootstrap: err)" 0
expect 0 env -C tree ./config.status --recheck
! grep '^rm:' err || fail "configure tried to remove the folder core"

# Another prefix is built in, without building all again.
prefix=$scratch/prefix
expect 0 bootstrap install prefix
contains err 'compiling ([0-9]) of \1 files'
contains out "export PATH=$prefix/bin:"
grep -q "$prefix/lib/variate" prefix/bin/variate || fail "the command has the old prefix"
python_dir=$(sed -n 's/.*export PYTHONPATH=//p' out)

git -C tree status --short --ignored >before
(cd tree && PYTHONPATH=python expect 0 /usr/bin/python3 -c "import backend; backend.build_sdist('$scratch')" && rm out err)
same before <(git -C tree status --short --ignored)
sdist=$(echo "$scratch"/variate-*.tar.gz)
tar -tf "$sdist" | cut -d/ -f2- | sort >packed
contains packed '^PKG-INFO$'
equal "$(git -C tree ls-files | grep -v '^\.' | sort | comm -23 - packed)" ''

# Other flags for the compiler do build all again. With these, nothing compiles.
flags='CFLAGS=-O0 CPPFLAGS=-Darena_free=0' expect 1 bootstrap run
contains err 'failed: make'
rm -rf tree

export SOURCE_DIR
VARIATE=$prefix/bin/variate PKG_CONFIG_PATH=$prefix/lib/pkgconfig \
    DOC_DIR=$prefix/share/doc/variate PYTHON_DIR=$python_dir bash "$SOURCE_DIR/tests/install/installed.sh"
bash "$SOURCE_DIR/tests/install/toolchains.sh" "$prefix"
echo "installed from $source: ok"
bash "$SOURCE_DIR/tests/install/pip.sh" "$sdist"
