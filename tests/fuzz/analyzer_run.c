/* Splits the input at form feeds into the files of a run, judges it, and draws every report. */
#include <stdio.h>
#include <unistd.h>

#include "analyzer/analyze.h"
#include "analyzer/report/render.h"
#include "analyzer/report/verdict.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const names[] = {
    "iodemo_node2_client_00.log",   "iodemo_node1_server_00.log", "corrupter.log",
    "iodemo_node2_client_00.jsonl", "faults_node1.jsonl",         "run.json",
};

static void write_files(struct text input)
{
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        struct text piece = input;

        if (!text_until(&input, '\f', &piece))
            input.at = input.end;
        unlink(names[i]);
        if (!text_length(piece))
            continue;

        FILE *file = fopen(names[i], "w");

        if (!file || !fwrite(piece.at, text_length(piece), 1, file) || fclose(file))
            abort();
    }
}

/* Whatever the logs hold, a terminal gets no control character and a pipeline no command. */
static void check_terminal(const json_t *verdict)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);

    render_terminal(out, verdict, false);
    fclose(out);
    for (size_t i = 0; i < length; i++) {
        if (((unsigned char)text[i] < ' ' && text[i] != '\n') || !strncmp(text + i, "##", 2))
            abort();
    }
    free(text);
}

/* It works in the current directory, which must hold the allow-list as lists/default.json. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct settings settings;
    static struct allow_list allow;
    static FILE *sink;
    static char *argv[] = {
        "io_analyzer",    "-d.", "-t5s", "-j1", "--max-recovery=1", "--min-throughput=0.5",
        "--max-detect=1", NULL};
    struct analysis analysis = {.inputs = {.settings = &settings, .allow = &allow}};
    struct error error;

    if (!sink) {
        sink = fopen("/dev/null", "w");
        settings_parse(&settings, ARRAY_SIZE(argv) - 1, argv);
        if (!allow_load(&allow, "lists", "default", "2000-01-01", &analysis.inputs.notes, &error))
            die(EXIT_USAGE, "%s", error.text);
    }
    write_files((struct text){(const char *)data, (const char *)data + size});
    if (!analysis_open(&analysis, &error))
        abort();
    analysis_read_faults(&analysis);
    analysis_read_until(&analysis, INFINITY);
    if (analysis_finish(&analysis, &error)) {
        json_t *verdict = verdict_build(&analysis.run, &analysis.findings, argv);

        check_terminal(verdict);
        render_html(sink, verdict, &analysis.run);
        render_markdown(sink, verdict);
        render_junit(sink, verdict);
        render_azure(sink, verdict, NULL);
        render_suggestions(sink, &analysis.run, &analysis.findings);
        json_decref(verdict);
    }
    analysis_free(&analysis);
    return 0;
}
