#!/usr/bin/env bats
# The linter of layers, on a small tree of its own.

load ../../lib/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p common/base one/low one/high two
    echo 'struct shared {' >common/base/a.h
    printf '#include "common/base/a.h"\nstruct settings {\n' | tee one/low/b.h >two/main.c
    echo '#include "one/low/b.h"' | tee one/low/b.c one/low/c.h >one/high/d.h
    echo '#include "one/high/d.h"' >one/main.c
}

lint() {
    "$ROOT/scripts/lint-layers.sh" 'common base' 'one low high' two
}

# refuses FILE LINE MESSAGE: with that line added to the file, the linter fails and says that.
refuses() {
    mkdir -p "$(dirname "$1")"
    echo "$2" >>"$1"
    run -1 lint
    [[ $output == *"$3"* ]]
    sed -i '$d' "$1"
    [[ -s $1 ]] || rm "$1"
    run -0 lint
}

@test "includes may only point down, and within a tool" {
    refuses one/low/e.c '#include "one/high/d.h"' 'one/low/e.c:1: one/low may not include one/high/d.h'
    refuses one/high/e.c '#include "one/top.h"' 'one/high may not include one/top.h'
    refuses two/main.c '#include "one/low/b.h"' 'two/main.c:3: two may not include'
    refuses common/base/a.h '#include "one/low/b.h"' 'common/base may not include'
    refuses one/low/e.c '#include "../high/d.h"' 'by its path from the top'
    refuses one/other/e.c 'int x;' 'one/other is not a layer'
}

@test "a circle is named, though it goes through a .c file" {
    refuses one/low/b.c '#include "one/low/c.h"' one/low/c
}

@test "two types may not share a name" {
    refuses two/main.c 'enum shared {' 'shared is also the name of a type in common/base/a.h'
    refuses one/high/d.h 'struct settings {' 'settings is also the name of a type'
}
