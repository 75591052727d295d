#!/usr/bin/env bats
# The demo from the Debian package, and from a clone, with the checkout gone.

load ../../lib/common
load ../../lib/packaging

# Installs into ./root, against a copy of this machine's database of packages.
dpkg_install() {
    mkdir -p root/var/lib/dpkg/updates
    cp -rn /var/lib/dpkg/{status,info} root/var/lib/dpkg
    dpkg --root="$PWD/root" --log=/dev/null --no-triggers --force-not-root --install "$1"
}

need_git() {
    git -C "$ROOT" rev-parse HEAD >/dev/null || skip "this is not a git checkout that this user may read"
}

@test "the package installs beside ucx-utils, and its demo runs" {
    dpkg -s ucx-utils >/dev/null || skip "this is not a Debian system with ucx-utils"
    package=$(project_make deb)
    dpkg_install "$package"
    [ -z "$(find root/usr -xtype l)" ]
    [[ $(dpkg-deb -f "$package" Depends) == *libucx0*jq* ]]
    grep -q '^ExecStart=/usr/lib/iodemo/bin/io_demo ' root/usr/lib/systemd/system/io_demo@.service
    [ "$(root/usr/bin/iodemo --version)" = "iodemo (iodemo) $(<"$ROOT/VERSION")" ]

    mkdir elsewhere
    PATH=$PWD/root/usr/bin:$PATH without_checkout env -C elsewhere io_run demo
    (cd elsewhere && expect_demo_passed)

    # The same dpkg does see a conflict, when there is one.
    dpkg-deb -R "$package" clash
    touch clash/usr/bin/io_demo
    dpkg-deb -Znone -b clash clash.deb
    run -1 dpkg_install clash.deb
    [[ $output == *"also in package ucx-utils"* ]]

    dpkg --root="$PWD/root" --log=/dev/null --no-triggers --force-not-root --purge iodemo
    [ -z "$(find root -path root/var -prune -o ! -type d -print)" ]
}

@test "installed from a clone, the demo runs once the clone is deleted" {
    need_git
    git clone -q "file://$ROOT" clone
    env -u BUILD make -s -C clone install PREFIX="$PWD/tree" CFLAGS=-O0 CUDA=0 SANITIZE=0
    rm -rf clone
    mkdir elsewhere
    cd elsewhere
    without_checkout ../tree/bin/io_run demo
    expect_demo_passed
}

@test "the source archive is the commit's files, and the same each time" {
    need_git
    archive=$(project_make dist BUILD="$PWD/one")
    cmp "$archive" "$(project_make dist BUILD="$PWD/two")"
    diff <(tar -tzf "$archive" | grep -v '/$' | sort) \
        <(git -C "$ROOT" ls-tree -r --name-only HEAD | sed "s|^|iodemo-$(<"$ROOT/VERSION")/|" | sort)
}

@test "distcheck passes a sound archive, and keeps the logs of one that leaves a file behind" {
    mkdir toy-1
    # shellcheck disable=SC2016
    printf '%s\n' 'test clean:' 'install: ; install -D /bin/true $(DESTDIR)$(PREFIX)/bin/io_run' \
        'uninstall: ; $(REMOVE) $(DESTDIR)$(PREFIX)/bin/io_run' >toy-1/Makefile
    tar -czf toy-1.tar.gz toy-1
    REMOVE='rm' run -0 "$ROOT/packaging/distcheck.sh" toy-1.tar.gz work
    [ ! -e work ]
    REMOVE='true' run -1 "$ROOT/packaging/distcheck.sh" toy-1.tar.gz work
    grep -q bin/io_run work/leftovers.log
}
