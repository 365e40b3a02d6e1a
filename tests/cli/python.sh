# Runs the tests of the Python package, as it lies in the build folder.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

PYTHONPATH=$BUILD_DIR/python /usr/bin/python3 -B -m unittest discover -s "$SOURCE_DIR/tests/python"
