#!/usr/bin/env bats
# Allow-lists.
# shellcheck disable=SC2034,SC2154

load ../../lib/common
load ../../lib/analyzer

T0=1700000000

# A run of 40 s with one fault from 10 to 13 s, and an error with the word "gremlin" at these times.
run_with_errors() {
    local time
    synthetic_run cycles=1
    RUN_OPTIONS=(--allow-list-dir "$LISTS")
    for time; do
        insert_line "$CLIENT" "$(awk "BEGIN { printf \"%.2f\", $T0 + $time }")" \
            "$(library_line ERROR gremlin 0x1f at "$time")"
    done
}

only_entry() {
    allow_list default "{\"entries\": [$(entry one gremlin "${1-}")]}"
}

@test "every shipped list loads" {
    local list
    synthetic_run
    for list in "$ROOT"/configs/allowlists/*.json; do
        judge 0 --allow_list "$(basename "$list" .json)"
        verdict "(.allow_list.files[0] | endswith(\"/$(basename "$list")\"))
            and (.allow_list.entries | length > 20)"
    done
}

@test "each example of the default list is a line that fails without it" {
    local example count
    synthetic_run cycles=1
    count=0
    while read -r example; do
        insert_line "$SERVER" $((T0 + 11)).$((100 + count++)) "$example"
    done < <(jq -r '.entries[].example | sub("^\\[[0-9.]+\\] "; "")' "$ROOT/configs/allowlists/default.json")
    judge 1 --no-allow-list
    verdict "[.findings[].count] | add == $count"
}

@test "an entry applies only when it says" {
    local case when time
    for case in startup:0.05 fault:22 shutdown:38 always:30; do
        run_with_errors "${case#*:}"
        for when in startup fault shutdown; do
            only_entry "\"when\": \"$when\""
            if [[ $when == "${case%:*}" ]]; then judge 0; else fails_for error; fi
        done
    done
    only_entry
    judge 0
    only_entry '"when": ["startup", "fault"], "grace": "20s"'
    judge 0
}

@test "role, UCX version, count and expiry limit an entry" {
    local fields
    run_with_errors 5 6 7
    for fields in '"role": "Client"' '"min_ucx": "1.18", "max_ucx": "1.18"' '"max_count": 3' \
        '"expires": "2999-01-01", "issue": "https://example.org/1"'; do
        only_entry "$fields"
        judge 0
        verdict '.allow_list.entries[0] | .hits == 3 and .state == "used"'
    done
    for fields in '"role": "server"' '"min_ucx": "1.18.2"' '"max_ucx": "1.9"' '"expires": "2020-01-01"'; do
        only_entry "$fields"
        fails_for error
        verdict '.findings[0].count == 3 and (.findings[0].detail[0] | contains("\"one\" matches"))'
    done
    reports 'expired: one'
    only_entry '"max_count": 2'
    fails_for max-count
}

@test "lines of one shape are told apart by their numbers" {
    run_with_errors 5 6 7 8
    allow_list default "{\"entries\": [$(entry five 'gremlin 0x1f at 5'), $(entry six 'at 6'), $(entry eight 'at 8')]}"
    fails_for error
    verdict '[.findings[] | .message, .count] == ["gremlin 0x1f at 7", 1]'
}

@test "no entry excuses a crash or corruption" {
    run_with_errors
    only_entry
    insert_line "$CLIENT" $((T0 + 11)) '[DEMO] ERROR: data corruption: gremlin'
    insert_line "$SERVER" $((T0 + 11)) '-[node1:1:0:1] x.c:1 Fatal: gremlin'
    judge 1
    verdict '[.findings[].check] == ["corruption", "crash"]'
}

@test "no entry excuses a lost completion, wherever it stands" {
    local lost='[DEMO] ERROR: lost completion on [UCX-connection 0x1: #1 192.0.2.1:20000]: read sn 5'
    local line
    allow_list default "{\"entries\": [$(entry all ERROR), $(entry lost 'lost completion')]}"
    for line in "$lost" "-$lost" "-[odd stamp] $lost" "$(library_line ERROR gremlin)[$((T0 + 11)).000000] $lost"; do
        run_with_errors 11
        judge 0
        insert_line "$CLIENT" $((T0 + 11)) "$line"
        fails_for lost-completion
    done
}

@test "an entry with a cause holds only just after it, in the same log" {
    local goblin
    goblin=$(library_line ERROR goblin error)
    allow_list default "{\"entries\": [$(entry one gremlin '"when": "fault"'), $(entry two goblin '"after": "one"')]}"
    allow_list less '{"extends": "default", "remove": "one"}'
    run_with_errors 11
    insert_line "$CLIENT" $((T0 + 12)) "$goblin"
    judge 0
    verdict '[.allow_list.entries[].hits] == [1, 1]'
    judge 1 --allow_list less
    verdict '.findings | length == 2'
    insert_line "$CLIENT" $((T0 + 10)).9 "$goblin"
    insert_line "$CLIENT" $((T0 + 13)).5 "$goblin"
    insert_line "$SERVER" $((T0 + 12)) "$goblin"
    fails_for error
    verdict '[.findings[] | .message, .count] == ["goblin error", 3]'
    run_with_errors 30
    insert_line "$CLIENT" $((T0 + 31)) "$goblin"
    fails_for error
    verdict '[.findings[].message] == ["gremlin 0x1f at 30"]'
}

@test "a user's list extends the shipped ones, also one of its own name" {
    local list
    run_with_errors 5
    insert_line "$CLIENT" $((T0 + 11)) "$(library_line WARN disconnect failed: Endpoint timeout)"
    allow_list mine "{\"extends\": \"default\", \"entries\": [$(entry one gremlin)]}"
    judge 0 --allow_list mine
    allow_list default "{\"extends\": \"master\", \"entries\": [$(entry two gremlin)]}"
    allow_list v1.18.x '{"extends": ["v1.18.x", "default"]}'
    for list in default v1.18.x; do
        judge 0 --allow_list $list
        verdict '[.allow_list.entries[] | select(.hits > 0).id] | sort == ["flush-failed", "two"]'
    done
    allow_list less '{"extends": "default", "remove": "flush-failed"}'
    fails_for connection --allow_list less
    # The user's own list of that name comes first, and nothing is inherited unasked.
    only_entry
    allow_list mine '{"extends": "default"}'
    fails_for connection --allow_list mine
}

@test "branch names resolve, and never outside the folder" {
    local branch
    run_with_errors 5
    allow_list default '{}'
    for branch in v1.18.x team/fix other_team ../outside; do
        allow_list "$branch" "{\"entries\": [$(entry one gremlin)]}"
    done
    ln -s ../outside.json "$LISTS/link.json"
    for branch in v1.18.x refs/heads/v1.18.x ' V1.18.X ' refs/heads/team/fix other/team nope,v1.18.x; do
        judge 0 --allow_list "$branch"
    done
    for branch in v9 ../outside refs/heads/../outside link "$BATS_TEST_TMPDIR/outside"; do
        fails_for error --allow_list "$branch"
        reports 'so the default was used'
    done
}

@test "a list extends others, and removes or replaces their entries" {
    run_with_errors 5
    allow_list default "{\"entries\": [$(entry one gremlin), $(entry two goblin)]}"
    allow_list left '{"extends": "default"}'
    allow_list both '{"extends": ["left", "default"]}'
    allow_list less '{"extends": "both", "remove": ["one"]}'
    allow_list other "{\"extends\": \"both\", \"remove\": \"two\", \"entries\": [$(entry two gremlin)]}"
    judge 0 --allow_list both
    verdict '[.allow_list.entries[] | .id, .state] == ["one", "used", "two", "unused"]'
    fails_for error --allow_list less
    judge 0 --allow_list other
    verdict '[.allow_list.entries[] | .id, .hits] == ["two", 1, "one", 0]'
}

# refused TEXT JSON: as the list "bad", with a message that names its file.
refused() {
    allow_list bad "$2"
    judge 2 --allow_list bad
    reports bad.json
    reports "$1"
}

@test "a bad list exits 2 with file and entry" {
    local pattern
    run_with_errors
    only_entry
    allow_list loop '{"extends": "bad"}'
    refused cycle '{"extends": "loop"}'
    refused 'no list "absent"' '{"extends": "absent"}'
    refused 'inherits no entry "x"' '{"remove": ["x"]}'
    refused 'unknown key "entrys"' '{"entrys": []}'
    refused 'not valid JSON' '{"entries": ['
    refused 'format versions' '{"version": 2}'
    refused 'entries[0]: "id" is missing' '{"entries": [{}]}'
    refused 'entry "x": duplicate id' "{\"entries\": [$(entry x aa1), $(entry x bb1)]}"
    refused 'entry "one": duplicate id' "{\"extends\": \"default\", \"entries\": [$(entry one aa1)]}"
    refused 'entry "x": unknown key "whn"' "{\"entries\": [$(entry x aa1 '"whn": "fault"')]}"
    refused 'entry "x": "when"' "{\"entries\": [$(entry x aa1 '"when": "never"')]}"
    refused 'entry "x": "expires"' "{\"entries\": [$(entry x aa1 '"expires": "2027-02-30"')]}"
    refused 'entry "x": "min_ucx"' "{\"entries\": [$(entry x aa1 '"min_ucx": "new"')]}"
    refused 'entry "x": "pattern"' "{\"entries\": [$(entry x 'a(')]}"
    refused 'entry "x": "after": there is no other entry "y"' "{\"entries\": [$(entry x aa1 '"after": "y"')]}"
    refused 'entry "x": "after": there is no other entry "x"' "{\"entries\": [$(entry x aa1 '"after": "x"')]}"
    refused 'entry "x": "more_examples"' "{\"entries\": [$(entry x aa1 '"more_examples": ["aa1"]')]}"
    refused "does not match the example 'b'" "{\"entries\": [$(entry x aa1 '"more_examples": [{"example": "b"}]')]}"
    refused 'does not match the example' "{\"entries\": [$(entry x 'z+1z')]}"
    for pattern in '.*' . '^' 'gremlin|' '(gremlin)?' '[a-z]'; do
        refused 'entry "x": the pattern matches every line' "{\"entries\": [$(entry x "$pattern")]}"
    done
}

@test "a pathological pattern exits 2 and names the entry and the line" {
    run_with_errors
    allow_list default '{"entries": [{"id": "slow", "pattern": "(\\w+\\s?)+!$", "reason": "Why", "example": "a!"}]}'
    insert_line "$CLIENT" $((T0 + 5)) "$(library_line ERROR "$(printf 'a%.0s' {1..60})!?")"
    judge 2
    reports 'entry "slow": the pattern backtracks too much'
}

@test "what --suggest drafts loads, and excuses just what failed" {
    run_with_errors 0.05 11 12
    insert_line "$SERVER" $((T0 + 38)) "$(library_line WARN $'odd (a*b) [c]? \\ ##vso[x] \xff\t$')"
    mkdir "$LISTS"
    run -1 --separate-stderr "$BIN/io_analyzer" -d "$RUN" --suggest
    [[ $output != *'##'* ]]
    allow_list default "$output"
    [[ $(jq -c '[.entries[].when]' <<<"$output") == '["startup","fault","shutdown"]' ]]
    judge 0
    insert_line "$CLIENT" $((T0 + 30)) "$(library_line ERROR gremlin 0xab at 30)"
    fails_for error
}
