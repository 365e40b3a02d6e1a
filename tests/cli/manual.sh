# Every experiment in the README and the manual runs, and every link between pages leads somewhere.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"

cp "$SOURCE_DIR"/configs/*.csv "$BUILD_DIR"/plugins/examples/*.so .
examples=0
for page in "$SOURCE_DIR"/README.md "$SOURCE_DIR"/docs/*.md; do
    awk -v stem="$(basename "$page" .md)" '
        /^```yaml$/ { file = stem "-" NR ".yaml"; next }
        /^```$/ { file = "" }
        file { print > file }' "$page"
    while read -r link; do
        [ -e "$(dirname "$page")/$link" ] || fail "$page links to $link, which is missing"
    done < <(grep -Eo '\]\([^):#]+[)#]' "$page" | sed -E 's/^..(.*).$/\1/')
done

for example in *.yaml; do
    grep -q 'variables:' "$example" || echo 'variables: {x: uniform()}' >>"$example"
    expect 0 variate run "$example" --seed 1
    examples=$((examples + 1))
done
[ $examples -ge 10 ] || fail "only $examples examples were found"
