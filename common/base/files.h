/* Small jobs on files and folders. */
#pragma once

#include "common/base/bytes.h"
#include "common/base/strlist.h"

struct first_line {
    char text[512];
};

/* A file's first line without its newline, as in sysfs and procfs; empty if it cannot be read. */
PRINTF(1) struct first_line files_line(const char *format, ...);

/* Adds a folder's names that do not start with a dot, in version order. These six set errno. */
PRINTF(2) bool files_list(struct strlist *names, const char *format, ...);

/* Adds a whole file. One of more than `limit` bytes fails with EFBIG. */
bool files_read(const char *path, size_t limit, struct bytes *bytes);

/* Creates the folders that are named before the last slash. */
bool files_make_parents(const char *path);

/* A reader sees the old file or the whole new one, whenever this process is killed. */
bool files_replace(const char *path, const char *text);
bool files_replace_by(const char *path, void (*put)(FILE *file, const void *what),
                      const void *what);

/* Whether those could write a file of that name. */
bool files_can_create(const char *path);

/* Lets this process open as many files as it may. */
void files_raise_limit(void);

/* A stream into memory. Closing it gives its text, which the caller frees. */
struct memory_file {
    FILE *stream;
    char *text;
    size_t length;
};

FILE *memory_file_open(struct memory_file *file);
char *memory_file_close(struct memory_file *file);

/* PREFIX/relative, for a program in PREFIX/bin, so that the tree can be moved. The caller frees. */
char *files_in_prefix(const char *relative);
