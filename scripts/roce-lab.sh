#!/usr/bin/env bash
# The Soft-RoCE lab: real verbs and rdma_cm between two QEMU guests. See docs/soft-roce.md.
set -euo pipefail

SELF=$(realpath "$0")
PARTS=${SELF%.sh}
CPUS=${IODEMO_ROCE_CPUS:-1}
MEMORY=${IODEMO_ROCE_MEMORY:-2048}
# shellcheck source=scripts/roce-lab/image.bash
source "$PARTS/image.bash"
# shellcheck source=scripts/roce-lab/boot.bash
source "$PARTS/boot.bash"

usage() {
    cat <<'END'
Usage: roce-lab.sh run [IO_RUN_OPTIONS] SCENARIO   Run a scenario on the guests roce1 and roce2
       roce-lab.sh run --bond[=MODE] ...           The same over bonds: balance-xor or active-backup
       roce-lab.sh with COMMAND...                 Keep the guests up while a command runs here
       roce-lab.sh on GUEST [COMMAND...]           Inside "with": a command or a shell on a guest
       roce-lab.sh prepare                         Install what is missing, and fetch the kernel

The guests end with the command, and the exit code is the command's.

  BUILD                The build folder whose io_run is used (build)
  IODEMO_ROCE_CPUS     Processors of each guest (1)
  IODEMO_ROCE_MEMORY   MiB of each guest (2048)
  IODEMO_ROCE_CACHE    Where the kernel is kept (~/.cache/iodemo/roce)
END
}

die() {
    echo "roce-lab.sh: $*" >&2
    exit 2
}

need_lab() {
    [[ $CPUS =~ ^[1-9][0-9]?$ ]] || die "IODEMO_ROCE_CPUS: '$CPUS' is not a number from 1 to 99"
    if [[ ! $MEMORY =~ ^[1-9][0-9]{2,5}$ ]] || ((MEMORY < 512)); then
        die "IODEMO_ROCE_MEMORY: '$MEMORY' is not a number of MiB from 512 to 999999"
    fi
    [[ ${IODEMO_ROCE_LAB-} ]] || boot_lab
}

# set_bonds MODE|off. Guests boot without, and the lab's folder remembers.
set_bonds() {
    local state=$IODEMO_ROCE_LAB/bonds first
    [[ $1 != off || -e $state ]] || return 0
    touch "$state"
    (on roce1 roce-bond "$1") </dev/null &
    first=$!
    (on roce2 roce-bond "$1") </dev/null || die "roce2: roce-bond $1 failed"
    wait "$first" || die "roce1: roce-bond $1 failed"
    [[ $1 != off ]] || rm "$state"
}

run() {
    local io_run word rehearse=1 bonds=off interface=eth0 self=${SELF//\\/\\\\}
    # Installed, this script is in PREFIX/share/iodemo/scripts.
    io_run=${SELF%/share/iodemo/scripts/*}/bin/io_run
    [[ -x $io_run ]] || io_run=${BUILD:-${SELF%/*/*}/build}/bin/io_run
    [[ -x $io_run ]] || die "there is no $io_run; run make, or set BUILD"
    case ${1-} in
    --bond | --bond=balance-xor) bonds=balance-xor ;;
    --bond=active-backup) bonds=active-backup ;;
    --bond=*) die "$1: the modes are balance-xor and active-backup" ;;
    esac
    if [[ $bonds != off ]]; then
        interface=bond0
        shift
    fi
    (($#)) || die "run needs a scenario, such as roce-flaps"
    # Emulated guests are slow, and polling traffic would make the injector late. A later --set
    # outranks these.
    set -- --set hosts=roce1,roce2 --set "interfaces=$interface" \
        --set "launcher=[\"${self//\"/\\\"}\", \"on\", \"{host}\", \"{argv}\"]" \
        --set timeouts.start=180 --set timeouts.stop=60 --set timeouts.silence=180 \
        --set 'injector.wrapper=nice -n -20' "$@"
    for word; do
        case $word in
        --dry-run | --list | --help | -h | --version) exec "$io_run" "$@" ;;
        --check | --write-scripts | - | /dev/stdin) rehearse=0 ;;
        esac
        [[ ! -p $word ]] || rehearse=0
    done
    # A mistake should not cost a boot. A scenario from a pipe can be read only once.
    ((!rehearse)) || "$io_run" --dry-run "$@" >/dev/null
    need_lab
    set_bonds "$bonds"
    exec "$io_run" "$@"
}

# The words arrive unchanged, and the command starts in the current directory.
on() {
    local guest=${1-} terminal=-T line word
    [[ $guest == roce[12] ]] || die "'$guest' is not a guest; they are roce1 and roce2"
    [[ -S ${IODEMO_ROCE_LAB-}/$guest.ssh ]] ||
        die "$guest is not running; start the lab first, as in: roce-lab.sh with bash"
    shift
    if (($# == 0)); then
        terminal=-t
        set -- bash
    fi
    line="cd '${PWD//\'/\'\\\'\'}' 2>/dev/null; exec"
    for word; do
        line+=" '${word//\'/\'\\\'\'}'"
    done
    cd "$IODEMO_ROCE_LAB"
    exec ssh -F none "$terminal" -S "$guest.ssh" -o ProxyCommand=false -o LogLevel=ERROR \
        "$guest" "$line"
}

case ${1-} in
run) run "${@:2}" ;;
on) on "${@:2}" ;;
with)
    (($# > 1)) || die "with needs a command, such as bash"
    command -v -- "$2" >/dev/null || die "$2: no such command"
    need_lab
    exec -- "${@:2}"
    ;;
prepare)
    "$PARTS/../deps.sh" full-roce
    "$PARTS/kernel.sh" >/dev/null
    ;;
-h | --help) usage ;;
*)
    usage >&2
    exit 2
    ;;
esac
