#!/usr/bin/env bats
# metrics.prom, as Prometheus's own tools read it.

load ../../lib/common
load ../../lib/runner

setup() {
    enter_test_folder
}

teardown() {
    stop_leftover_run
    [[ ! ${EXPORTER_PID-} ]] || kill "$EXPORTER_PID"
}

# scraped NAME AWK_CONDITION: a sample of the exporter's whose line begins so has such a value, v.
scraped() {
    curl -sf --noproxy '*' http://127.0.0.1:9100/metrics >scrape &&
        awk -v name="$1" "index(\$0, name) == 1 { v = \$NF; found = found || ($2) } END { exit !found }" scrape
}

@test "the node exporter serves a run's metrics as it goes, and promtool accepts them" {
    mkdir textfiles
    prometheus-node-exporter --web.listen-address=127.0.0.1:9100 --collector.disable-defaults \
        --collector.textfile --collector.textfile.directory=textfiles 3>&- &
    EXPORTER_PID=$!
    scenario '{name: "a \"b\" \\ c\nd é", duration: 600, compact: false, extra_args: "--rate 300",
        schedule: {initial_delay: 1, faults: [{kind: "kill", process: "server_0", downtime: 0.2}]}}'
    start_run --metrics-file textfiles/iodemo.prom

    wait_until 60 scraped iodemo_recovery_seconds_count 'v == 1'
    wait_until 60 scraped iodemo_throughput_bytes_per_second 'v > 1e6'
    scraped node_textfile_scrape_error 'v == 0'
    scraped 'iodemo_running{test="a \\"b\\" \\\\ c d é"}' 'v == 1'
    scraped iodemo_reconnects_total 'v == 1'
    scraped 'iodemo_faults_total{kind="kill"' 'v == 1'
    scraped 'iodemo_claim{claim="data",state="held"' 'v == 1'
    scraped iodemo_latency_seconds_count 'v > 100'
    promtool check metrics <textfiles/iodemo.prom

    kill -INT "$RUN_PID"
    expect_verdict inconclusive
    scraped iodemo_running 'v == 0'
    scraped iodemo_operations_total "v == $(jq .totals.ops logs/verdict.json)"
    promtool check metrics <textfiles/iodemo.prom
    [[ $(ls -A textfiles) == iodemo.prom ]]
}
