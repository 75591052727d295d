#!/usr/bin/env bats
# make install, uninstall and test-cross.

load ../../lib/common
load ../../lib/packaging

@test "the installed tree works after a move, with the checkout gone" {
    project_make install PREFIX="$PWD/first"
    mv first 'the second'
    local bin="$PWD/the second/bin"
    [ -z "$(find 'the second' -type l \( -lname '/*' -o -xtype l \))" ]

    run -0 without_checkout "$bin/io_run" --dry-run demo
    [[ $output == *"$bin/io_demo"* ]]
    run -0 without_checkout "$bin/run_io_demo.sh" -H a,b --print-scenario "$bin/io_demo"
    run -2 without_checkout "$bin/run_io_demo.sh" -H a,b --map-by nonsense "$bin/io_demo"
    [[ $output == *io_run:*map_by* ]]
    run -0 without_checkout "$bin/io_wire_compat" --ucx /usr --against /usr --out out \
        --cells old-server-tag-net-sockaddr
    diff -r "$ROOT/configs/allowlists" 'the second/share/iodemo/allowlists'
}

@test "man pages and completion have every option of --help" {
    project_make install PREFIX="$PWD/tree"
    local program name options option
    for program in tree/bin/*; do
        name=${program##*/}
        options=$("$program" --help | grep -oP '^ {2,6}(-\w, )?\K--[\w-]+')
        [ "$(wc -l <<<"$options")" -ge 8 ]
        run -0 --separate-stderr groff -man -ww -Tascii -P-cbou -rHY=0 -rLL=200n "tree/share/man/man1/$name.1"
        # shellcheck disable=SC2154
        [[ -z $stderr && $output == *"$name - "[a-z]* ]]
        for option in $options; do [[ $output == *" $option"* ]]; done

        # shellcheck source=packaging/completion.bash
        . "tree/share/bash-completion/completions/$name"
        complete -p "$name"
        _iodemo "$program" -- "$name"
        [ "$(printf '%s\n' "${COMPREPLY[@]}")" = "$options" ]
    done
    touch dead.json
    _iodemo tree/bin/io_run de io_run
    [ "${COMPREPLY[*]}" = "demo dead.json" ]
}

@test "the unit starts the io_demo under PREFIX, not DESTDIR, and all may read the tree" {
    umask 077
    project_make install DESTDIR="$PWD/stage" PREFIX='/opt/a&b 100%/'
    grep -F 'ExecStart="/opt/a&b 100%%/bin/io_demo" --port %i' stage/opt/*/lib/systemd/system/io_demo@.service
    [ -z "$(find stage ! -perm -o=r)" ]
}

@test "an upgrade and uninstall remove what was installed, and nothing else" {
    project_make install PREFIX="$PWD/tree"
    touch tree/bin/{other,io_retired} tree/share/iodemo/scenarios/mine.json
    echo bin/io_retired >>tree/share/iodemo/installed-files
    project_make install PREFIX="$PWD/tree"
    [ ! -e tree/bin/io_retired ]
    project_make uninstall PREFIX="$PWD/tree"
    [ "$(find tree ! -type d | sort | xargs)" = "tree/bin/other tree/share/iodemo/scenarios/mine.json" ]
    [ ! -e tree/share/iodemo/scripts ]
}

@test "UCX's own io_demo is neither replaced nor removed" {
    mkdir -p ucx/bin
    echo stock >ucx/bin/io_demo
    run -2 project_make install PREFIX="$PWD/ucx"
    [[ $output == *"bin/io_demo exists, and iodemo did not install it"* ]]
    project_make uninstall PREFIX="$PWD/ucx"
    [ "$(find ucx ! -type d -exec cat {} +)" = stock ]
}

@test "the pattern tests pass on aarch64, through NEON" {
    "$ROOT/scripts/deps.sh" --check cross || skip "there is no cross compiler or qemu-user"
    run -0 project_make test-cross
    [[ $output == *"# neon"* ]]
    [ "$(grep -c '^ok ' <<<"$output")" = "$(grep -c 'cmocka_unit_test(' "$ROOT/tests/unit/iodemo/verify/pattern.c")" ]
}
