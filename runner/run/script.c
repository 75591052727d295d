#include "runner/run/script.h"

#include <fcntl.h>

#include "common/base/files.h"
#include "common/base/shell.h"
#include "runner/plan/command.h"
#include "runner/run/console.h"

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
    /* A default may be a host's own device name. Shells disagree on quotes inside "${...}". */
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

/* The text of script_body.bash. It follows the settings, and each process's function start_TAG. */
__asm__(".pushsection .rodata; script_body: .incbin \"runner/run/script_body.bash\"; .byte 0; "
        ".popsection");
extern const char script_body[];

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

        AUTO_FREE char *line = script_line(command_traffic(plan, process, NULL));

        fprintf(file, "\n%ss+=(%s)\nstart_%s() {\n    exec %s >>\"$log_dir/%s.log\" 2>&1\n}\n",
                role_names[process->role], process->tag, process->tag, line, process->name);
    }
    fputs(script_body, file);

    bool ok = !ferror(file);

    return !fclose(file) && ok;
}

bool script_write_all(const struct plan *plan, const char *directory, struct error *error)
{
    for (size_t i = 0; i < plan->host_count; i++) {
        const struct plan_host *host = &plan->hosts[i];

        if (!plan_uses(host))
            continue;

        AUTO_FREE char *path = xasprintf("%s/iodemo_commands_%s.sh", directory, host->spec->name);
        int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0755);
        FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

        if (!file || !write_script(file, plan, host, directory))
            return error_set(error, "cannot write %s: %s", path, strerror(errno));
        console_line("Wrote %s", path);
    }
    return true;
}
