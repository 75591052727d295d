#include "common/options/options.h"

#include <getopt.h>

#include "common/base/strlist.h"
#include "common/options/units.h"
#include "common/options/words.h"

/* getopt_long's codes: a row without a letter has CODE_ROW plus its index. */
enum {
    CODE_HELP = 'h',
    CODE_VERSION = 256,
    CODE_ROW,
};

#define HELP_COLUMN 32
#define HELP_WIDTH 100

static bool in_bounds(const struct option_row *row, double value, const char *text,
                      struct error *error)
{
    const char *unit = row->type == OPTION_TIME ? " s" : "";

    if (value < row->min)
        return error_set(error, "'%s' is below the least value, %.15g%s", text, row->min, unit);
    if (row->max != 0 && value > row->max)
        return error_set(error, "'%s' is above the limit of %.15g%s", text, row->max, unit);
    return true;
}

static bool set_field(const struct option_row *row, const char *text, void *settings,
                      struct error *error)
{
    void *field = (char *)settings + row->offset;
    uint64_t *whole = field;
    double *real = field;

    switch (row->type) {
    case OPTION_HEADING:
        break;
    case OPTION_FLAG:
        *(bool *)field = true;
        break;
    case OPTION_COUNT:
        return units_parse_count(text, whole, error) && in_bounds(row, *whole, text, error);
    case OPTION_SIZE:
        return units_parse_size(text, whole, error) && in_bounds(row, *whole, text, error);
    case OPTION_TIME:
        return units_parse_time(text, 1, real, error) && in_bounds(row, *real, text, error);
    case OPTION_NUMBER:
        return units_parse_number(text, real, error) && in_bounds(row, *real, text, error);
    case OPTION_TEXT:
        *(const char **)field = text;
        break;
    case OPTION_LIST:
        strlist_add(field, text);
        break;
    case OPTION_CHOICE:
        return words_choose(row->choices, text, field, error);
    case OPTION_CUSTOM:
        return row->parse(text, field, error);
    }
    return true;
}

static void print_row(const struct option_row *row)
{
    AUTO_STRLIST words = {0};
    int column = row->letter ? printf("  -%c, ", row->letter) : printf("      ");

    column += printf("--%s%s%s", row->name, row->value ? " " : "", row->value ? row->value : "");
    strlist_split(&words, row->help, " ");
    if (row->initial)
        strlist_addf(&words, "(default: %s)", row->initial);
    for (size_t i = 0; i < words.count; i++) {
        if (i ? column + strlen(words.items[i]) >= HELP_WIDTH : column >= HELP_COLUMN) {
            putchar('\n');
            column = 0;
        }
        if (column < HELP_COLUMN)
            column += printf("%*s", HELP_COLUMN - column, "");
        column += printf(" %s", words.items[i]);
    }
    putchar('\n');
}

static void print_help(const struct option_table *table)
{
    printf("Usage: %s %s\n\n%s\n", program_invocation_short_name, table->usage, table->summary);
    for (size_t i = 0; i < table->count; i++) {
        if (table->rows[i].type == OPTION_HEADING)
            printf("\n%s:\n", table->rows[i].help);
        else
            print_row(&table->rows[i]);
    }
    print_row(&(struct option_row){.name = "help", .letter = 'h', .help = "Print this help"});
    print_row(&(struct option_row){.name = "version", .help = "Print the version"});
    if (table->closing)
        printf("\n%s\n", table->closing);
}

static int row_code(const struct option_table *table, size_t index)
{
    return table->rows[index].letter ? table->rows[index].letter : CODE_ROW + (int)index;
}

static const struct option_row *find_row(const struct option_table *table, int code)
{
    for (size_t i = 0; i < table->count; i++) {
        if (row_code(table, i) == code)
            return &table->rows[i];
    }
    return NULL;
}

static _Noreturn void refuse(const struct option_row *row, const char *why)
{
    if (row->letter)
        die(EXIT_USAGE, "-%c (--%s): %s", row->letter, row->name, why);
    die(EXIT_USAGE, "--%s: %s", row->name, why);
}

static _Noreturn void refuse_unknown(const struct option_table *table, const char *word,
                                     const char *const names[])
{
    const struct option_row *row = find_row(table, optopt);

    if (row)
        refuse(row, "takes no value");
    if (optopt > 0 && optopt < CODE_VERSION)
        die(EXIT_USAGE, "unknown option -%c; see --help", optopt);

    char name[64];

    word += strspn(word, "-");
    snprintf(name, sizeof(name), "%.*s", (int)strcspn(word, "="), word);
    die(EXIT_USAGE, "unknown option --%s; did you mean --%s?", name, words_nearest(names, name));
}

int options_parse(const struct option_table *table, int argc, char **argv, void *settings)
{
    struct option longs[table->count + 3];
    const char *names[table->count + 3];
    char shorts[2 * table->count + 3], *next_short = stpcpy(shorts, ":h");
    size_t count = 0;
    struct error error;

    longs[count++] = (struct option){.name = "help", .val = CODE_HELP};
    longs[count++] = (struct option){.name = "version", .val = CODE_VERSION};
    for (size_t i = 0; i < table->count; i++) {
        const struct option_row *row = &table->rows[i];
        bool has_value = row->type != OPTION_FLAG;

        if (row->type == OPTION_HEADING)
            continue;
        longs[count++] = (struct option){.name = row->name,
                                         .has_arg = has_value ? required_argument : no_argument,
                                         .val = row_code(table, i)};
        if (row->letter)
            next_short += sprintf(next_short, "%c%s", row->letter, has_value ? ":" : "");
        if (row->initial && !set_field(row, row->initial, settings, &error))
            refuse(row, error.text);
    }
    longs[count] = (struct option){0};
    for (size_t i = 0; i <= count; i++)
        names[i] = longs[i].name;

    optind = 0;
    for (int code; (code = getopt_long(argc, argv, shorts, longs, NULL)) != -1;) {
        const struct option_row *row = find_row(table, code == ':' ? optopt : code);

        if (code == CODE_HELP) {
            print_help(table);
            exit(EXIT_PASS);
        }
        if (code == CODE_VERSION) {
            printf("%s (iodemo) %s\n", program_invocation_short_name, IODEMO_VERSION);
            exit(EXIT_PASS);
        }
        if (!row)
            refuse_unknown(table, argv[optind - 1], names);
        if (code == ':')
            refuse(row, "needs a value");
        if (!set_field(row, optarg, settings, &error))
            refuse(row, error.text);
    }
    return optind;
}
