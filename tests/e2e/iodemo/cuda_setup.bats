#!/usr/bin/env bats
# What -m cuda says when it cannot start, the build's switches, and the scripts that need a GPU.
# shellcheck disable=SC2030,SC2031

load ../../lib/common
load ../../lib/cuda

setup() {
    cuda_setup
    export UCX_TLS=tcp UCX_MEM_EVENTS=n
    # A refusal exits with UCX still open.
    export ASAN_OPTIONS=detect_leaks=0
}

# refused MESSAGE WORD...: with these words before it, a server exits 2 before it listens.
refused() {
    local message=$1
    shift
    run -2 timeout 60 env "$@" --listen 127.0.0.1 --events events.jsonl
    [[ $output == *"-m (--memory): $message"* ]]
    run ! grep -q '"listen"' events.jsonl
}

make_here() {
    env -u MAKEFLAGS -u CUDA make --no-print-directory -C "$ROOT" BUILD="$PWD/build" "$@"
}

@test "no plug-in, no driver, no device and no CUDA in UCX are told in that order" {
    mkdir bin
    cp "$BIN/io_demo" bin/
    export LATE_KEEP_TYPE=1
    refused "no CUDA plug-in ($(pwd -P)/lib/iodemo/cuda.so" IODEMO_MEMORY_PLUGIN= bin/io_demo -m cuda
    install -D "$LATE" lib/iodemo/cuda.so
    refused "no CUDA driver" SIMULATED_DRIVER=0 SIMULATED_DEVICES=0 bin/io_demo -m cuda
    refused "no CUDA device" SIMULATED_DEVICES=0 bin/io_demo -m cuda
    refused "this UCX" bin/io_demo -m cuda
    refused "this UCX" bin/io_demo -m cuda-managed
}

@test "other obstacles are named" {
    export IODEMO_MEMORY_PLUGIN=$LATE
    local demo=("$BIN/io_demo" -m cuda)
    refused "no CUDA driver for CUDA 13" SIMULATED_DRIVER=12040 "${demo[@]}"
    refused "the CUDA driver does not start" SIMULATED_COUNT_ERROR=803 "${demo[@]}"
    refused "no CUDA device 2" SIMULATED_DEVICES=2 "${demo[@]}" --cuda-device 2
    refused "GPU 0 cannot share managed memory" SIMULATED_MANAGED=0 "${demo[@]}" -m cuda-managed
    refused "out of memory on GPU 0" SIMULATED_MIB=1 "${demo[@]}"
    refused "the GPU fails its self-test: it filled" SIMULATED_IDLE_LAUNCH=1 "${demo[@]}"
    refused "the GPU fails its self-test: it missed" SIMULATED_IDLE_LAUNCH=2 "${demo[@]}"
    refused "no CUDA plug-in" IODEMO_MEMORY_PLUGIN=libm.so.6 "${demo[@]}"
}

@test "the real plug-in loads with no toolkit, and says what the machine lacks" {
    [[ -e $BUILD/lib/iodemo/cuda.so ]] || skip "the plug-in is not built: no nvcc, or CUDA=0"
    run -0 ldd "$BUILD/lib/iodemo/cuda.so" "$BIN/io_demo"
    [[ $output != *libcuda* ]]
    export CUDA_VISIBLE_DEVICES=
    refused "no CUDA d" "$BIN/io_demo" -m cuda
    run -0 "$ROOT/tests/gpu/run.sh" test
    [[ $output =~ ^"test-gpu: skipped: no CUDA "(driver|device) ]]
}

@test "CUDA=0 and a missing nvcc leave the plug-in out, and CUDA=1 insists" {
    run -0 make_here -n io_demo NVCC=true
    [[ $output == *cuda.so* ]]
    for switch in CUDA=0 NVCC=absent; do
        run -0 make_here -n io_demo NVCC=true $switch
        [[ $output != *cuda.so* ]]
    done
    run -2 make_here cuda-plugin CUDA=1 NVCC=absent
    [[ $output == *"needs nvcc"* ]]
    run -2 make_here -n CUDA=yes
    [[ $output == *"CUDA must be 0 or 1"* ]]
    run -0 make_here test-gpu NVCC=absent
    [[ $output == "test-gpu: skipped: no CUDA plug-in, since nvcc was not found" ]]
}

@test "a GPU that fails its self-test fails the GPU tests, and does not skip them" {
    GPU_SIMULATED=1 SIMULATED_IDLE_LAUNCH=2 run -1 "$ROOT/tests/gpu/run.sh" test
    [[ $output == *"fails its self-test"* ]]
}

@test "the benchmark fails on each missed target, and on a missing figure" {
    printf '%s\n' 'copy 1000' {fill,verify}-{unique,stock}' 800' 'through-host 2' 'traffic 6' >met
    awk -f "$ROOT/tests/gpu/targets.awk" met
    for change in 2s/800/799/ 3s/800/799/ 4s/800/799/ 5s/800/799/ 7s/6/5.9/ 1d 6d 7d; do
        run -1 awk -f "$ROOT/tests/gpu/targets.awk" <(sed $change met)
    done
}

@test "the srun scenario gives both roles GPU memory, on the nodes of the allocation" {
    SLURM_JOB_NODELIST='gpu[1-2]' run -0 "$BIN/io_run" gpu-srun --dry-run
    [[ $(grep -c '^gpu[12]: srun ' <<<"$output") == 8 ]]
    for role in server client; do
        [[ $(grep -cE "^  ${role}_0: .* -m cuda( |$)" <<<"$output") == 3 ]]
        [[ $(grep -cE "^  ${role}_0: .* -m cuda-managed" <<<"$output") == 1 ]]
        [[ $(grep -cE "^  ${role}_0: .* -z" <<<"$output") == 1 ]]
    done
}
