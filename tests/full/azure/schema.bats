#!/usr/bin/env bats
# The pipeline templates as text: Microsoft's schema, their expansion, and the entry pipeline.
# shellcheck disable=SC2016 # Azure's macros and expressions look like the shell's.

load ../../lib/common
load ../../lib/runner
load ../../lib/azure

setup() {
    enter_agent_folder
}

validate() {
    node "$AZURE/validate.js" "$(INSTALL_DEPS=0 "$AZURE/fetch.sh")" "$@"
}

# The expander keeps every scalar a string, and the validator takes quoted ones for no more.
keep_expansion() {
    sed -E 's/": "(true|false|[0-9]+)"/": \1/' expanded.json >"$1"
}

# spoil FILE SED_SCRIPT: makes spoiled/, the templates with one mistake.
spoil() {
    rm -rf spoiled
    cp -r "$TEMPLATES" spoiled
    sed -i "$2" "spoiled/$1"
    run ! cmp -s "spoiled/$1" "$TEMPLATES/$1"
}

@test "every file, and every expansion, meets Microsoft's schema" {
    expand templates/main.yml gpu=true soak=true
    keep_expansion main.yml
    use_template wire-compat.yml '{"container": "debian", "ucx_artifact": "ucx", "ucx_pipeline": "x"}'
    keep_expansion wire.yml
    use_template build.yml '{"pool": "builders", "demands": "cuda", "container": "debian"}'
    keep_expansion build.yml
    validate templates/*.yml templates/steps/*.yml main.yml wire.yml build.yml
}

@test "the validator finds a misspelt key and a wrong input" {
    spoil steps/publish.yml 's/condition:/conditon:/; s/JUnit$/JUnix/'
    run -1 validate spoiled/steps/publish.yml
    [[ $output == *conditon* && $output == *JUnit* ]]
}

@test "the expander finds the mistakes that the validator misses" {
    while IFS='|' read -r file script message; do
        spoil "$file" "$script"
        run -1 expand spoiled/main.yml
        [[ $output == *"$message"* ]]
    done <<'EOF'
stress.yml|s/parameters.ece/parameters.ecn/|the parameter ecn is not declared
stress.yml|s/always()/allways()/|unknown function allways
stress.yml|s/steps\/tools/steps\/tool/|tool.yml
main.yml|s/uptime:/up_time:/|unexpected parameter up_time
main.yml|s/\[stress_interference\]/[interference]/|unknown job, interference
main.yml|s/name: quiet/name: no faults/|not a valid name for a job
build.yml|s/gcc_cuda:/gcc+cuda:/|not a valid name for a leg
EOF
}

@test "no script holds a macro or an expression: values go in through env" {
    "${PYTHON[@]}" -c '
import json, sys, yaml
print(json.dumps([yaml.load(open(name), yaml.BaseLoader) for name in sys.argv[1:]]))' \
        templates/*.yml templates/steps/*.yml >all.json
    holds all.json '[.. | objects | .bash // .script // empty]
                    | length >= 10 and all(test("\\$[(\\[]|\\$\\{\\{|set -[a-z]*x") | not)'
}

@test "the stress template has the stock defaults, and takes the stock keys" {
    use_template stress.yml '{"tests": {"tag match on CX6/RC": {"test_name": "t", "interface": "a b"}}}'
    holds expanded.json '.stages[0].jobs[1]
        | .job == "stress_subtest" and .dependsOn == ["io_build"] and .workspace.clean == "all"
          and .pool.demands == ["ucx_iodemo -equals yes"] and .timeoutInMinutes == "0"
          and any(.steps[]; .artifact == "drop_$(Build.BuildId)")
          and (.steps[] | select(.displayName == "tag match on CX6/RC").env
               | [.IODEMO_INITIAL_DELAY, .IODEMO_CYCLES, .IODEMO_DURATION, .IODEMO_INTERFERENCE,
                  .IODEMO_DOWNTIME, .IODEMO_UPTIME, .IODEMO_ECE, .IODEMO_HOSTS, .IODEMO_ARGS]
                 == ["20", "100", "600", "Yes", "5", "180", "0", "$(agent_hosts)", ""])'
}

@test "the pool, the demands and the container are parameters" {
    for template in stress wire-compat drop build; do
        more='{container: "debian"}'
        [[ $template != stress ]] || more='{tests: {}}'
        [[ $template != drop ]] || more='{container: "debian", name: "pack"}'
        use_template "$template.yml" "$(jq -n "{pool: \"Lab 2\", demands: [\"a\", \"b\"]} + $more")"
        holds expanded.json ".stages[0].jobs[1]
            | .pool == {name: \"Lab 2\", demands: [\"a\", \"b\"]} and .container == $more.container"
    done
}

@test "the entry pipeline runs on main, tags and pull requests, and its switches add stages" {
    expand templates/main.yml
    holds expanded.json '.trigger.branches.include == ["main"] and .trigger.tags.include == ["v*"]
        and .trigger.batch == "true" and .pr.autoCancel == "true"
        and [.stages[].stage] == ["Build", "Namespaces", "Drop", "Lab"]'
    expand templates/main.yml lab=false
    holds expanded.json '[.stages[].jobs[].pool] | length == 3 and all(.vmImage)'
    expand templates/main.yml lab=false soak=true
    holds expanded.json '[.stages[2:][] | [.stage] + .dependsOn] == [["Drop"], ["Soak", "Drop"]]'
    expand templates/main.yml gpu=true soak=true pool=Lab
    holds expanded.json '(.stages[4:] | map([.stage] + .dependsOn))
                         == [["GPU", "Drop", "Lab"], ["Soak", "Drop", "Lab", "GPU"]]
                         and all(.stages[2:][].jobs[]; .pool.name == "Lab")'
}
