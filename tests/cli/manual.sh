# The README and the manual are true to the program:
# - Every link leads to a file, and to a heading in it if it names one.
# - Every yaml block runs, and gives the answers that it states as "# Known: NAME = VALUE". Five
#   errors make a false alarm about once in a million. A first line "# NAME.yaml" names its file.
# - In a console block, every "$ variate ..." prints what is shown under it, but for the time taken.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

# The anchors that GitHub makes of a page's headings.
anchors_of() {
    sed -n 's/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

check_links() {
    local page=$1 file anchor target
    while IFS='#' read -r file anchor; do
        target=$(dirname "$page")/${file:-$(basename "$page")}
        [ -e "$target" ] || fail "$page links to $file, which is missing"
        [ -z "$anchor" ] || grep -Fqx -- "$anchor" <(anchors_of "$target") ||
            fail "$page links to $file#$anchor, which is no heading"
    done < <(grep -Eo '\]\([^):]+\)' "$page" | sed -E 's/^..(.*).$/\1/')
}

extract_experiments() {
    awk -v stem="$(basename "$1" .md)" '
        /^```yaml$/ { getline; file = /^# [a-z_]+\.yaml$/ ? $2 : stem "-" NR ".yaml" }
        /^```$/ { file = "" }
        file { print > file }' "$1"
}

check_experiment() {
    local name truth
    grep -q 'variables:' "$1" || echo 'variables: {x: uniform()}' >>"$1"
    expect 0 variate run "$1" --seed 1 --json
    while read -r name _ truth; do
        near "$name" "$truth"
    done < <(sed -n 's/.*# Known: //p' "$1")
}

# Prints the page with what its commands print today. Some show a failure, so any status will do.
replay() {
    local line in_console=false replaced=false
    while IFS= read -r line; do
        case $line in
        '```console') in_console=true ;;
        '```') in_console=false replaced=false ;;
        '$ '*) replaced=false ;;
        esac
        $replaced || printf '%s\n' "$line"
        if $in_console && [[ $line == '$ variate '* ]]; then
            eval "${line#$ }" 2>&1 </dev/null || true
            replaced=true
        fi
    done <"$1"
}

without_time() {
    sed -E 's/ in [0-9.e-]+ s;/;/' "$1"
}

check_output() {
    local fresh=$BUILD_DIR/tests/cli/${1##*/}
    replay "$1" >replayed
    diff <(without_time "$1") <(without_time replayed) && return
    cp replayed "$fresh"
    fail "$1 shows other output than its commands print. If the new is right, copy $fresh over it"
}

cp "$SOURCE_DIR"/configs/*.csv "$BUILD_DIR"/plugins/examples/*.so .
pages=("$SOURCE_DIR"/README.md "$SOURCE_DIR"/docs/*.md)
for page in "${pages[@]}"; do
    check_links "$page"
    extract_experiments "$page"
done

examples=(*.yaml)
[ ${#examples[@]} -ge 10 ] || fail "only ${#examples[@]} examples were found"
for example in "${examples[@]}"; do
    check_experiment "$example"
done
for page in "${pages[@]}"; do
    check_output "$page"
done
