# Boots the guests. They live exactly as long as this process, which may go on to exec another
# program: the kernel kills them when it ends, whatever ends it.
#
# The lab's folder holds, for each guest, NAME.serial (its sshd), NAME.ssh (the shared connection to
# that) and NAME.monitor (QEMU's, wired to a second serial port for roce-carrier). Sockets are named
# from inside the folder, since their paths must be short.

BOOT_SECONDS=300
# On a busy machine the guests can misjudge their TSC's rate. HPET's is fixed.
KERNEL_ARGUMENTS="clocksource=hpet console=ttyS0 loglevel=3 panic=-1"
KERNEL_ARGUMENTS+=" mitigations=off cryptomgr.notests"
STARTED=()

# In a session of its own, so that after Ctrl-C io_run can still collect the logs. A guest's stderr
# is its console, where the kernel prints only its errors.
start_tied() {
    local parent=$BASHPID
    # No signal comes if this process has ended before setpriv asks for one.
    # shellcheck disable=SC2016
    setpriv --pdeathsig KILL setsid sh -c '[ "$PPID" = "$0" ] && exec "$@"' \
        "$parent" "${@:2}" </dev/null \
        > >(setsid sed -u "s/\r\$//; s/^/$1: /" >&2) 2>&1 &
    STARTED+=($!)
}

# wait_for_socket NAME
wait_for_socket() {
    local pid
    until [[ -S $1 ]]; do
        for pid in "${STARTED[@]}"; do
            kill -0 "$pid" 2>/dev/null || die "the guests did not boot; the lines above say why"
        done
        ((SECONDS < BOOT_SECONDS)) || die "the guests did not boot within $BOOT_SECONDS s"
        sleep 0.1
    done
}

# start_guest KERNEL_FOLDER NUMBER: the first guest listens on the cable, and the second plugs in.
start_guest() {
    local name=roce$2 listens=off
    (($2 > 1)) || listens=on
    start_tied "$name" qemu-system-x86_64 -name "$name" \
        -nodefaults -no-user-config -display none -no-reboot -serial stdio \
        -M pc -accel tcg -cpu Nehalem -smp "$CPUS" -m "$MEMORY" \
        -kernel "$1/vmlinuz" -initrd initramfs \
        -append "$KERNEL_ARGUMENTS number=$2" \
        -chardev "socket,id=serial,path=$name.serial,server=on,wait=off" \
        -chardev "socket,id=monitor,path=$name.monitor,server=on,wait=off" -mon monitor \
        -chardev "socket,id=switch,path=$name.monitor" \
        -device virtio-serial-pci -device virtserialport,chardev=serial,nr=1 \
        -device virtserialport,chardev=switch,nr=2 \
        -device virtio-rng-pci \
        -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
        -netdev "stream,id=cable,server=$listens,addr.type=unix,addr.path=cable" \
        -device "virtio-net-pci,id=eth0,netdev=cable,mac=52:54:00:00:00:0$2,romfile="
    wait_for_socket cable
    wait_for_socket "$name.serial"
    start_tied "$name" env SHELL=/bin/sh ssh -F none -N -M -S "$name.ssh" -i key \
        -o "ProxyCommand=socat - UNIX-CONNECT:$name.serial" \
        -o BatchMode=yes -o IdentityAgent=none -o UserKnownHostsFile=known_hosts \
        -o KexAlgorithms=curve25519-sha256 -o LogLevel=ERROR "root@$name"
}

# Sets and exports IODEMO_ROCE_LAB, the lab's folder.
boot_lab() {
    local kernel here=$PWD PATH=$PATH:/usr/sbin:/sbin
    "$PARTS/../deps.sh" --check full-roce
    kernel=$("$PARTS/kernel.sh")
    SECONDS=0
    IODEMO_ROCE_LAB=$(mktemp -d --tmpdir roce-lab.XXXXXX) ||
        die "set TMPDIR to a folder that you can write"
    IODEMO_ROCE_LAB=$(realpath "$IODEMO_ROCE_LAB")
    export IODEMO_ROCE_LAB
    # shellcheck disable=SC2016
    setsid -f sh -c 'tail -s 0.2 --pid="$1" -f /dev/null; rm -rf "$IODEMO_ROCE_LAB"' sweep $$ \
        </dev/null &>/dev/null

    echo "Booting two Soft-RoCE guests" >&2
    cd "$IODEMO_ROCE_LAB" || exit 2
    (image_build "$kernel")
    start_guest "$kernel" 1
    start_guest "$kernel" 2
    wait_for_socket roce1.ssh
    wait_for_socket roce2.ssh
    echo "roce1 and roce2 are up after $SECONDS s" >&2
    cd "$here" || exit 2
}
