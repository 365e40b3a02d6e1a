# Runs the tests of the Python package, as it lies in the build folder.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

# The sanitizer must be loaded first, and sees the ends of Python's buffers only if they come from
# malloc. Python frees little at its exit, so leaks are left to the tests in C.
if checks_addresses; then
    LD_PRELOAD=$(ldd "$VARIATE" | awk '/libasan/ { print $3 }')
    export LD_PRELOAD PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0
fi

PYTHONPATH=$BUILD_DIR/python /usr/bin/python3 -B -m unittest discover -s "$SOURCE_DIR/tests/python"
