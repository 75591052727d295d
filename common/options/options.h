/* One table row per option drives parsing, defaults, bounds and --help. */
#pragma once

#include "common/base/base.h"

/* Each names the type of the field that it sets. */
enum option_type {
    OPTION_HEADING, /* no field: a title in --help */
    OPTION_FLAG,    /* bool */
    OPTION_COUNT,   /* uint64_t */
    OPTION_SIZE,    /* uint64_t */
    OPTION_TIME,    /* double, seconds */
    OPTION_NUMBER,  /* double */
    OPTION_TEXT,    /* const char * */
    OPTION_LIST,    /* struct strlist; each use adds one item */
    OPTION_CHOICE,  /* int, an index into .choices */
    OPTION_CUSTOM,  /* whatever .parse writes */
};

struct option_row {
    const char *name; /* the long name */
    char letter;      /* the short name, or 0 */
    enum option_type type;
    size_t offset;       /* of the field in the settings */
    const char *value;   /* what --help calls the value */
    const char *initial; /* the default, parsed like the user's text; NULL leaves the field alone */
    const char *help;
    double min, max; /* of numbers; a max of 0 means no upper bound */
    const char *const *choices;
    bool (*parse)(const char *text, void *field, struct error *error);
};

struct option_table {
    const char *usage;   /* what follows the program's name */
    const char *summary; /* printed before the options */
    const char *closing; /* printed after them, or NULL */
    const struct option_row *rows;
    size_t count;
};

/*
 * Fills the settings, and returns the index in argv of the first operand; operands are moved to the
 * end. Exits 0 after --help or --version, and EXIT_USAGE with a message that names a bad flag.
 */
int options_parse(const struct option_table *table, int argc, char **argv, void *settings);
