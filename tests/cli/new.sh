# variate new, as a newcomer uses it: with no help from the environment.
# shellcheck source=tests/support/cli.sh
. "$SOURCE_DIR/tests/support/cli.sh"
unset VARIATE_PLUGIN_PATH PKG_CONFIG_PATH MAKEFLAGS

# Names that mean something to YAML and to make.
for name in no Makefile; do
    expect 0 variate new $name
    expect 0 make -C $name
    equal "$(cat err)" ''
    expect 0 variate check $name/$name.so
    expect 0 variate run $name/$name.yaml --seed 1 --json
    contains out '"fourth_moment": ?\{"value": ?(3\.9[7-9]|4\.0[0-2])'
done

expect 0 variate new --random-engine null
expect 0 make -C null
equal "$(cat err)" ''
expect 0 variate check null/null.so
expect 0 variate run null/null.yaml --seed 1 --json
near fourth_moment 3

expect 0 make -C no install PLUGINDIR="$PWD/my plugins"
VARIATE_PLUGIN_PATH="$PWD/my plugins" expect 0 variate sample 'no(3)' --seed 1
expect 0 make -C no install DESTDIR="$PWD/stage"
equal "$(find stage -type f -name no.so | wc -l)" 1

echo mine >no/no.c
touch file
ln -s nowhere link
for name in no file link; do
    expect 2 variate new $name
    contains err exists
done
equal "$(cat no/no.c)" mine

mkdir empty
for name in '' 2fast a-b a/b ../up 'a b' 'a"b' é "$(printf 'a%.0s' {1..64})" normal Gamma pdf exp and mean; do
    expect 2 env -C empty "$VARIATE" new "$name"
    contains err 'cannot name|already names'
done
equal "$(ls -A empty)" ''
