#include "runner/run/script.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/files.h"
#include "runner/plan/command.h"
#include "runner/run/console.h"
#include "runner/scenario/shell.h"

static void put_variables(FILE *out, const json_t *command)
{
    const char *libraries = field_text(command, "library_path"), *name;
    json_t *env = json_object_get(command, "env"), *value;

    if (env)
        fputs("env ", out);
    json_object_foreach(env, name, value) {
        if (json_is_null(value))
            fprintf(out, "-u %s ", name);
    }
    /* A default may be a host's own name for a device. Shells disagree on quotes inside "${...}".
     */
    json_object_foreach(json_object_get(command, "defaults"), name, value) {
        fprintf(out, "%s=\"${%s-", name, name);
        if (strpbrk(text_of_json(value), "$`\\\"'{}"))
            shell_put(out, "$(printf %s ", text_of_json(value), ")}\" ");
        else
            fprintf(out, "%s}\" ", text_of_json(value));
    }
    json_object_foreach(env, name, value) {
        if (json_is_null(value) || (*libraries && !strcmp(name, "LD_LIBRARY_PATH")))
            continue;
        fputs(name, out);
        shell_put(out, "=", text_of_json(value), " ");
    }
    if (!*libraries)
        return;
    shell_put(out, "LD_LIBRARY_PATH=", libraries, "");
    if (*field_text(env, "LD_LIBRARY_PATH"))
        shell_put(out, ":", field_text(env, "LD_LIBRARY_PATH"), "");
    else if (!json_object_get(env, "LD_LIBRARY_PATH"))
        fputs("\"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"", out);
    putc(' ', out);
}

char *script_line(json_t *command)
{
    struct memory_file line;
    FILE *out = memory_file_open(&line);
    json_t *word;
    size_t i;

    put_variables(out, command);
    if (json_object_get(command, "cpu"))
        fprintf(out, "taskset -c %lld ", field_integer(command, "cpu"));
    json_array_foreach(json_object_get(command, "argv"), i, word)
        shell_put(out, i ? " " : "", text_of_json(word), "");
    json_decref(command);
    return memory_file_close(&line);
}

/* It follows the settings, and a function start_TAG for each process. */
static const char body[] =
    "\n"
    "# A pid and its start time name one process, even after the pid is used again.\n"
    "born() { sed 's/.*) //' \"/proc/$1/stat\" 2>/dev/null | awk '$1 != \"Z\" { print $20 }'; }\n"
    "pid_file() { echo \"$log_dir/.${host}_$1.pid\"; }\n"
    "running() {\n"
    "    { read -r pid birth <\"$(pid_file \"$1\")\"; } 2>/dev/null &&\n"
    "        [[ -n $birth && $(born \"$pid\") == \"$birth\" ]]\n"
    "}\n"
    "\n"
    "act() {\n"
    "    local tag pid birth status=0\n"
    "    for tag in \"${@:2}\"; do\n"
    "        if running \"$tag\"; then\n"
    "            case $1 in\n"
    "            -stop) kill -INT \"$pid\" ;;\n"
    "            -kill) kill -KILL \"$pid\" ;;\n"
    "            -start | -status) echo \"$tag is running, pid $pid\" ;;\n"
    "            wait) while running \"$tag\" && ((SECONDS < $limit)); do sleep 0.1; done ;;\n"
    "            esac\n"
    "        elif [[ $1 == -start ]]; then\n"
    "            \"start_$tag\" </dev/null >/dev/null 2>&1 &\n"
    "            echo \"$! $(born $!)\" >\"$(pid_file \"$tag\")\" || status=1\n"
    "        elif [[ $1 == -status ]]; then\n"
    "            echo \"$tag is not running\"\n"
    "        fi\n"
    "    done\n"
    "    return $status\n"
    "}\n"
    "\n"
    "finish() {\n"
    "    act -stop \"$@\"\n"
    "    limit=$((SECONDS + stop_timeout + 1))\n"
    "    act wait \"$@\"\n"
    "    act -kill \"$@\"\n"
    "}\n"
    "\n"
    "pause() { sleep \"$1\" & sleeper=$!; wait $sleeper; }\n"
    "\n"
    "mkdir -p \"$log_dir\" || exit 2\n"
    "case $#:${1-} in\n"
    "0:)\n"
    "    trap 'kill $sleeper 2>/dev/null; finish \"${clients[@]}\"; finish \"${servers[@]}\"' "
    "EXIT\n"
    "    act -start \"${servers[@]}\"\n"
    "    pause \"$client_wait\"\n"
    "    act -start \"${clients[@]}\"\n"
    "    pause \"$duration\"\n"
    "    finish \"${clients[@]}\"\n"
    "    # The clients of other hosts end first.\n"
    "    ((${#servers[@]} == 0)) || pause 2\n"
    "    ;;\n"
    "1:-list-tags) printf '%s\\n' \"${servers[@]}\" \"${clients[@]}\" ;;\n"
    "2:-start | 2:-stop | 2:-kill | 2:-status)\n"
    "    case $2 in\n"
    "    all) act \"$1\" \"${servers[@]}\" \"${clients[@]}\" ;;\n"
    "    all_servers) act \"$1\" \"${servers[@]}\" ;;\n"
    "    all_clients) act \"$1\" \"${clients[@]}\" ;;\n"
    "    *)\n"
    "        declare -F \"start_$2\" >/dev/null || { echo \"$0: $host has no $2\" >&2; exit 2; }\n"
    "        act \"$1\" \"$2\"\n"
    "        ;;\n"
    "    esac\n"
    "    ;;\n"
    "*)\n"
    "    echo \"Usage: $0 [-list-tags | -start TAG | -stop TAG | -kill TAG | -status TAG]\" >&2\n"
    "    echo 'TAG is one of -list-tags, or all, all_servers or all_clients.' >&2\n"
    "    exit 2\n"
    "    ;;\n"
    "esac\n";

/* Closes the file. */
static bool write_script(FILE *file, const struct plan *plan, const struct plan_host *host,
                         const char *directory)
{
    const struct scenario *scenario = plan->scenario;

    fputs("#!/usr/bin/env bash\n# Runs this host's share of the traffic. Written by io_run.\n\n",
          file);
    shell_put(file, "host=", host->spec->name, "\n");
    shell_put(file, "log_dir=", directory, "\n");
    fprintf(file, "duration=%.15g\nclient_wait=%.15g\nstop_timeout=%.0f\nservers=()\nclients=()\n",
            scenario->duration, scenario->client_wait != 0 ? scenario->client_wait : 2,
            scenario->stop_timeout);
    for (size_t i = 0; i < plan->process_count; i++) {
        const struct plan_process *process = &plan->processes[i];

        if (process->host != host)
            continue;

        char *line = script_line(command_traffic(plan, process, NULL));

        fprintf(file, "\n%ss+=(%s)\nstart_%s() {\n    exec %s >>\"$log_dir/%s.log\" 2>&1\n}\n",
                role_names[process->role], process->tag, process->tag, line, process->name);
        free(line);
    }
    fputs(body, file);

    bool ok = !ferror(file);

    return !fclose(file) && ok;
}

bool script_write_all(const struct plan *plan, const char *directory, struct error *error)
{
    bool ok = true;

    for (size_t i = 0; ok && i < plan->host_count; i++) {
        const struct plan_host *host = &plan->hosts[i];

        if (!plan_uses(host))
            continue;

        char *path = xasprintf("%s/iodemo_commands_%s.sh", directory, host->spec->name);
        int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0755);
        FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

        ok = file && write_script(file, plan, host, directory);
        if (ok)
            console_line("Wrote %s", path);
        else
            error_format(error, "cannot write %s: %s", path, strerror(errno));
        free(path);
    }
    return ok;
}
