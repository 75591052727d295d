#include "runner/scenario/launcher.h"

#include "common/base/files.h"
#include "common/base/shell.h"
#include "common/base/text.h"
#include "common/options/words.h"

enum {
    SSH,
    SRUN,
    PDSH,
    CLUSH,
    MPIRUN,
    LOCAL
};

static const char *const names[] = {"ssh", "srun", "pdsh", "clush", "mpirun", "local", NULL};

static const char *const templates[] = {
    [SSH] = "ssh -T -o BatchMode=yes -o ServerAliveInterval=10 {host} {command}",
    [SRUN] = "srun --nodes=1 --ntasks=1 --nodelist={host} --overlap --cpu-bind=none {argv}",
    [PDSH] = "pdsh -R ssh -S -N -w {host} {command}",
    [CLUSH] = "clush -S -N -w {host} {command}",
    [MPIRUN] = "mpirun -np 1 --host {host} --bind-to none {argv}",
    [LOCAL] = "{argv}",
};

bool launcher_parse(struct launcher *launcher, const struct strlist *words, struct error *error)
{
    int index = words->count == 1 ? words_find(names, words->items[0]) : -1;
    bool has_command = strlist_contains(words, "{argv}");

    if (index >= 0)
        strlist_split(&launcher->words, templates[index], " ");
    else
        strlist_extend(&launcher->words, words);
    for (size_t i = 0; !has_command && i < words->count; i++)
        has_command = strstr(words->items[i], "{command}");
    if (index < 0 && !has_command) {
        if (words->count == 1)
            return error_set(error, "unknown launcher \"%s\"; the nearest valid one is \"%s\"",
                             words->items[0], words_nearest(names, words->items[0]));
        return error_set(error, "a template needs {command} or {argv}, as in "
                                "\"ssh -p 2222 {host} {command}\"");
    }
    launcher->passes_stdin = strcmp(basename(launcher->words.items[0]), "pdsh") != 0;
    return true;
}

void launcher_expand(const struct launcher *launcher, const char *host,
                     const struct strlist *command, struct strlist *argv)
{
    AUTO_FREE char *line = shell_join(command);

    for (size_t i = 0; i < launcher->words.count; i++) {
        struct text rest = text_of(launcher->words.items[i]);
        struct memory_file word;

        if (!strcmp(rest.at, "{argv}")) {
            strlist_extend(argv, command);
            continue;
        }
        memory_file_open(&word);
        while (text_length(rest)) {
            if (text_skip(&rest, "{host}"))
                fputs(host, word.stream);
            else if (text_skip(&rest, "{command}"))
                fputs(line, word.stream);
            else
                putc(*rest.at++, word.stream);
        }
        strlist_add(argv, memory_file_close(&word));
        free(word.text);
    }
}
