#include "common/base/files.h"

#include <dirent.h>
#include <libgen.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/stat.h>

struct first_line files_line(const char *format, ...)
{
    struct first_line line = {0};
    char path[PATH_MAX];

    FORMAT_INTO(path, format);

    FILE *file = fopen(path, "re");

    if (!file)
        return line;
    if (!fgets(line.text, sizeof(line.text), file))
        line.text[0] = '\0';
    line.text[strcspn(line.text, "\n")] = '\0';
    fclose(file);
    return line;
}

bool files_list(struct strlist *names, const char *format, ...)
{
    AUTO_FREE struct dirent **entries = NULL;
    char path[PATH_MAX];

    FORMAT_INTO(path, format);

    int count = scandir(path, &entries, NULL, versionsort);

    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            strlist_add(names, entries[i]->d_name);
        free(entries[i]);
    }
    return count >= 0;
}

bool files_read(const char *path, size_t limit, struct bytes *bytes)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return false;
    while (bytes->length <= limit && !feof(file) && !ferror(file))
        bytes_commit(bytes, fread(bytes_reserve(bytes, BUFSIZ), 1, BUFSIZ, file));

    bool ok = bytes->length <= limit && !ferror(file);
    int why = ferror(file) ? errno : EFBIG;

    fclose(file);
    errno = why;
    return ok;
}

bool files_make_parents(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    bool ok = true;

    for (char *slash = copy; ok && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        ok = !access(copy, F_OK) || !mkdir(copy, 0777) || errno == EEXIST;
        *slash = '/';
    }
    return ok;
}

bool files_replace_by(const char *path, void (*put)(FILE *file, const void *what), const void *what)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    AUTO_FREE char *draft = xasprintf("%.*s.%s.%d", (int)(name - path), path, name, getpid());
    FILE *file = fopen(draft, "wxe");
    bool ok = false;

    if (file) {
        put(file, what);
        ok = !ferror(file);
        ok = !fclose(file) && ok && !rename(draft, path);
    }

    int why = errno;

    unlink(draft);
    errno = why;
    return ok;
}

static void put_text(FILE *file, const void *text)
{
    fputs(text, file);
}

bool files_replace(const char *path, const char *text)
{
    return files_replace_by(path, put_text, text);
}

bool files_can_create(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    struct stat status;

    if (!*path || (!stat(path, &status) && S_ISDIR(status.st_mode))) {
        errno = EISDIR;
        return false;
    }
    return !access(dirname(copy), W_OK | X_OK);
}

void files_raise_limit(void)
{
    struct rlimit limit;

    if (!getrlimit(RLIMIT_NOFILE, &limit))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

FILE *memory_file_open(struct memory_file *file)
{
    file->stream = open_memstream(&file->text, &file->length);
    if (!file->stream)
        die(EXIT_USAGE, "out of memory");
    return file->stream;
}

char *memory_file_close(struct memory_file *file)
{
    if (ferror(file->stream) || fclose(file->stream))
        die(EXIT_USAGE, "out of memory");
    return file->text;
}

char *files_in_prefix(const char *relative)
{
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);

    if (!program)
        die(EXIT_USAGE, "cannot find this program through /proc/self/exe: %s", strerror(errno));
    return xasprintf("%s/%s", dirname(dirname(program)), relative);
}
