# Installs with pip, and no index, into a virtual environment that has only Debian's NumPy.
# usage: pip.sh SDIST|GIT_URL
source=$1
SOURCE_DIR=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"
unset PYTHONPATH VARIATE_PLUGIN_PATH LD_LIBRARY_PATH

/usr/bin/python3 -m venv venv
site=$(echo "$PWD"/venv/lib/python*/site-packages)
ln -s /usr/lib/python3/dist-packages/numpy{,-*} "$site"
expect 1 venv/bin/python -c 'import variate'
pip=(venv/bin/pip install --no-index --no-cache-dir "$source")

expect 1 env CC=no-such-compiler "${pip[@]}"
contains err 'apt-get install gcc'
expect 0 "${pip[@]}"

package=$site/variate
export SOURCE_DIR VARIATE=$PWD/venv/bin/variate PKG_CONFIG_PATH=$package/lib/pkgconfig
version=$(pkg-config --modversion variate)
equal "$(venv/bin/python -c 'import variate; print(variate.__version__)')" "$version"
contains "$package-$version.dist-info/WHEEL" "^Tag: py3-none-linux_$(uname -m)\$"
same "$package-$version.dist-info/licenses/sobol_numbers.LICENSE" "$SOURCE_DIR/core/rng/sobol_numbers.LICENSE"
[ -e "$package/py.typed" ] || fail "py.typed is missing"

awk '/^```python$/ { inside = 1; next } inside && /^```/ { exit } inside' "$SOURCE_DIR/README.md" >example.py
contains example.py 'import variate'
expect 0 venv/bin/python -W error example.py

DOC_DIR=$package/share/doc/variate bash "$SOURCE_DIR/tests/install/installed.sh"

expect 0 venv/bin/pip uninstall --yes variate
equal "$(find venv -name '*variate*')" ''
echo "installed by pip from $source: ok"
