# Runs for io_analyzer in which a test says what each connection did. Times count from the start.
#
# node2 has the client. Its connections 0 and 1 go to server_00 on node1, and 2 and 3 to server_01 on
# node3. node4 runs nothing. Each host has eth0 and eth1.
# shellcheck shell=bash disable=SC2016 # the variables in single quotes are jq's

T0=1700000000
CLIENT_RECORDS=iodemo_node2_client_00.jsonl
FAULTS=faults_node1.jsonl

# story [JQ_OBJECT]: 40 s with one fault from 10 to 13 s, a link on node1's eth0 but for these fields.
story() {
    synthetic_run servers=2 cycles=1 untouched=1
    edit_json run.json '
        .hosts = ([["node1", 1], ["node3", 2], ["node2", 9], ["node4", 10]] | map({name: .[0], interfaces: [
            {name: "eth0", address: "192.0.2.\(.[1])"}, {name: "eth1", address: "198.51.100.\(.[1])"}]})) |
        .processes[1].host = "node3" | .processes[0, 1].argv = ["io_demo", "-p", "20000"]'
    edit_json $FAULTS "(${1:-{\}}) as \$fault |
        if .type == \"start\" then .host = (\$fault.host // .host)
        elif .type == \"fault\" then del(.rdma_port) + {target: \"eth0\", expect: \"outage\", step: 0} + \$fault
        else . end"
}

# tell CONN TIME EVENT [JQ_OBJECT]: adds a record. Its `since` and `cleared` count from the start too.
tell() {
    jq -sc --argjson t0 $T0 "map(select(.t <= \$t0 + $2)) + [{v: 1, type: \"conn\", t: ($2), conn: $1,
            peer: \"192.0.2.$(($1 / 2 + 1)):20000\", event: \"$3\"} + ${4:-{\}} |
        (.t, .since, .cleared | numbers) += \$t0 | with_entries(select(.value != null))] +
        map(select(.t > \$t0 + $2)) | .[]" "$RUN/$CLIENT_RECORDS" >"$RUN/edited"
    mv "$RUN/edited" "$RUN/$CLIENT_RECORDS"
}

# stalls CONN FROM UNTIL [JQ_OBJECT]
stalls() {
    tell "$1" "$2 + 0.25" stalled "{since: $2, cleared: ($2 - 0.01), backlog: 0.01} + ${4:-{\}}"
    tell "$1" "$3" moving
}

# fails CONN TIME UNTIL [JQ_OBJECT]: at once, with an error from UCX.
fails() {
    tell "$1" "$2" failed "{since: $2, cleared: ($2 - 0.01), ledger: [{op: \"read\", min_size: 1, submitted: 1}], reason: \"Endpoint timeout\"} + ${4:-{\}}"
    tell "$1" "$3" connected
    tell "$1" "$3 + 0.01" moving
}

# on_rail CONN TRANSPORT DEVICE...: its lanes, from the start. Its own address is eth0's.
on_rail() {
    tell "$1" 0.05 connected "{local: \"192.0.2.9:5000\",
        transports: (\"${*:3}\" / \" \" | map({transport: \"$2\", device: .}))}"
}

# claims STATE...: of data, completion, isolation, recovery, steadiness, faults and logs; "-" for not checked.
claims() {
    verdict "[.claims[].state | sub(\"not checked\"; \"-\")] == (\"$*\" / \" \")"
}
