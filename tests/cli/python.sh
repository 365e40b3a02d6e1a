# Runs the tests of the Python package, as it lies in the build folder.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

with_package -m unittest discover -s "$SOURCE_DIR/tests/python"
