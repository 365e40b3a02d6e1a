# The manual's example of a job in memory builds and runs.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

# Its first block is a function, and its second the body of main.
awk '
    BEGIN { print "#include <stdio.h>\n#include <variate/variate.h>" }
    /^#+ / { wanted = $0 == "## Data, functions and draws in memory" }
    /^```$/ { inside = 0 }
    inside { print }
    wanted && /^```c$/ { inside = 1; if (blocks++) print "int main(void) { variate_error error;" }
    END { print "}" }' "$SOURCE_DIR/docs/library.md" >example.c
read -ra flags < <(pkg-config --cflags --libs "$BUILD_DIR/variate-uninstalled.pc")
read -ra compiler <<<"$CC $LINK_FLAGS"
"${compiler[@]}" -Wall -Werror example.c "${flags[@]}" -o example
expect 0 ./example
contains out '^1000000 draws, of which the first is [0-9]'
