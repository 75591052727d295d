#include "analyzer/input/file_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Small enough to stay in the cache, and large enough that zlib reads plain files in place. */
#define BLOCK_SIZE (128 << 10)

bool file_reader_open(struct file_reader *reader, const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;

    if (fd < 0)
        return error_set(error, "%s", strerror(errno));
    if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
        close(fd);
        return error_set(error, "not a regular file");
    }
    *reader = (struct file_reader){.file = gzdopen(fd, "r")};
    if (!reader->file)
        die(EXIT_USAGE, "out of memory");
    gzbuffer(reader->file, BLOCK_SIZE / 4);
    reader->buffer = xreallocarray(NULL, READER_LINE_MAX + BLOCK_SIZE, 1);
    reader->next = reader->end = reader->buffer;
    return true;
}

static void set_damage(struct file_reader *reader, const char *what)
{
    if (reader->damaged)
        return;
    reader->damaged = true;
    reader->damaged_line = reader->number + 1;
    error_format(&reader->damage, "%s", what);
}

static char *drop_nul_bytes(char *at, char *end)
{
    char *kept = memchr(at, '\0', end - at);

    if (!kept)
        return end;
    for (at = kept; at < end; at++) {
        if (*at)
            *kept++ = *at;
    }
    return kept;
}

/* A CR alone ends a line. A no-break space, as from a mail or a wiki, becomes a space and a NUL. */
static void mend_pairs(char *from, char *end)
{
    for (char *at = from; (at = memchr(at, '\r', end - 1 - at)); at++) {
        if (at[1] != '\n' && at[1] != '\r' && at[1])
            *at = '\n';
    }
    for (char *at = from; (at = memchr(at, 0xc2, end - 1 - at)); at++) {
        if (at[1] == '\xa0')
            memcpy(at, " ", 2);
    }
}

/* Moves the unfinished line to the front, and reads a block behind it. */
static void refill(struct file_reader *reader)
{
    size_t kept = reader->end - reader->next;

    if (reader->next != reader->buffer)
        memmove(reader->buffer, reader->next, kept);
    reader->next = reader->buffer;
    reader->end = reader->buffer + kept;

    int length = gzread(reader->file, reader->end, BLOCK_SIZE), code;

    if (length > 0) {
        /* A pair may straddle two blocks. */
        mend_pairs(reader->end - !!kept, reader->end + length);
        reader->end = drop_nul_bytes(reader->end, reader->end + length);
        return;
    }
    reader->exhausted = true;
    gzerror(reader->file, &code);
    if (code == Z_BUF_ERROR)
        set_damage(reader, "the gzip data is truncated");
    else if (code != Z_OK)
        set_damage(reader, code == Z_ERRNO ? strerror(errno) : "the gzip data is damaged");
}

bool file_reader_next(struct file_reader *reader, struct text *line)
{
    for (bool too_long = false;;) {
        char *newline = memchr(reader->next, '\n', reader->end - reader->next);
        char *end = newline ? newline : reader->end;

        if (end - reader->next > READER_LINE_MAX) {
            set_damage(reader, "a line is longer than the limit of 1 MiB");
            too_long = true;
        }
        if (too_long)
            reader->next = end;
        if (!newline && !reader->exhausted) {
            refill(reader);
            continue;
        }
        if (!newline && reader->next == end)
            return false;

        *line = (struct text){reader->next, end};
        reader->next = end + !!newline;
        reader->torn = !newline;
        reader->number++;
        text_skip(line, "\xef\xbb\xbf");
        while (line->end > line->at && (unsigned char)line->end[-1] <= ' ')
            line->end--;
        return true;
    }
}

void file_reader_close(struct file_reader *reader)
{
    gzclose(reader->file);
    free(reader->buffer);
}
