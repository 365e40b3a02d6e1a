# Installs from a source tree or a tarball, deletes the build, and uses what was installed.
# usage: from_source.sh GIT_URL|TARBALL
source=$1
SOURCE_DIR=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

if [[ $source == *.tar.gz ]]; then
    mkdir tree
    tar -xzf "$source" -C tree --strip-components 1
else
    git clone -q "$source" tree
    autoreconf --install tree 2>log
fi

mkdir without_sleef
(cd without_sleef && expect 1 ../tree/configure DEPS_LIBS=-lm && contains err 'SLEEF lacks functions')

(cd tree && ./configure -q --prefix="$scratch/prefix" CFLAGS=-O1) 2>err || fail "$(cat err)"
! grep '^rm:' err || fail "configure tried to remove the folder core"
make -s -C tree -j "$(nproc)" install plugin_optimisation=-O1 >log
rm -rf tree

export SOURCE_DIR VARIATE=$scratch/prefix/bin/variate PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig
export DOC_DIR=$scratch/prefix/share/doc/variate
bash "$SOURCE_DIR/tests/install/installed.sh"
echo "installed from $source: ok"
