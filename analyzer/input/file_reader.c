#include "analyzer/input/file_reader.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Small enough to stay in the cache, and large enough that zlib reads plain files in place. */
#define BLOCK_SIZE (128 << 10)

void file_reader_open(struct file_reader *reader, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;

    *reader = (struct file_reader){.fd = fd, .lines.limit = 1 << 20};
    if (fd < 0) {
        reader->damage = strerror(errno);
    } else if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
        reader->damage = "not a regular file";
        close(fd);
    } else {
        reader->file = gzdopen(fd, "r");
        if (!reader->file)
            die(EXIT_USAGE, "out of memory");
        gzbuffer(reader->file, BLOCK_SIZE / 4);
    }
}

static void set_damage(struct file_reader *reader, const char *what)
{
    if (reader->damage)
        return;
    reader->damage = what;
    reader->damaged_line = reader->number + 1;
}

/*
 * A CR alone ends a line. A no-break space, as from a mail or a wiki, becomes a space. NUL bytes
 * go. Returns the new length.
 */
static size_t normalize(char *block, size_t length)
{
    char *end = block + length;

    for (char *at = block; (at = memchr(at, '\r', end - 1 - at)); at++) {
        if (at[1] != '\n' && at[1] != '\r' && at[1])
            *at = '\n';
    }
    for (char *at = block; (at = memchr(at, 0xc2, end - 1 - at)); at++) {
        if (at[1] == '\xa0')
            memcpy(at, " ", 2);
    }

    char *kept = memchr(block, '\0', length);

    if (!kept)
        return length;
    for (const char *at = kept; at < end; at++) {
        if (*at)
            *kept++ = *at;
    }
    return kept - block;
}

static unsigned next_block_size(const struct file_reader *reader)
{
    if (!reader->limit || !gzdirect(reader->file))
        return BLOCK_SIZE;
    return (unsigned)fmin(BLOCK_SIZE, (double)(reader->limit - gztell(reader->file)));
}

/* Whether no more is wrong than that its data has run out. */
static bool is_sound(const struct file_reader *reader)
{
    int code;

    gzerror(reader->file, &code);
    return code == Z_OK || code == Z_BUF_ERROR;
}

/* False if a growing file has no more for now. */
static bool read_block(struct file_reader *reader)
{
    /* Or zlib would remember where the file once ended. */
    if (is_sound(reader))
        gzclearerr(reader->file);

    char *block = bytes_reserve(&reader->lines.queue, BLOCK_SIZE);
    int length = gzread(reader->file, block, next_block_size(reader)), code;

    if (length > 0) {
        unsigned char last = block[length - 1];
        size_t kept = normalize(block, length);

        /* What may be the first of a pair comes again with the next block. */
        if (length == BLOCK_SIZE && (last == '\r' || last == 0xc2) &&
            gzungetc(last, reader->file) >= 0)
            kept--;
        bytes_commit(&reader->lines.queue, kept);
        return true;
    }
    if (reader->growing && is_sound(reader))
        return false;
    gzerror(reader->file, &code);
    if (code == Z_BUF_ERROR && !reader->limit)
        set_damage(reader, "the gzip data is truncated");
    else if (!is_sound(reader))
        set_damage(reader, code == Z_ERRNO ? strerror(errno) : "the gzip data is damaged");
    reader->exhausted = true;
    reader->torn = lines_unfinished(&reader->lines);
    if (reader->torn)
        lines_add(&reader->lines, "\n", 1);
    return true;
}

bool file_reader_next(struct file_reader *reader, struct text *line)
{
    while (!lines_next(&reader->lines, line)) {
        if (reader->exhausted || !reader->file || !read_block(reader))
            return false;
    }
    if (reader->lines.too_long)
        set_damage(reader, "a line is longer than the limit of 1 MiB");
    reader->number++;
    text_trim_end(line);
    return true;
}

void file_reader_detach(struct file_reader *reader)
{
    if (!reader->file)
        return;

    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", reader->fd);
    int own = open(path, O_RDONLY);

    if (own < 0 || lseek(own, lseek(reader->fd, 0, SEEK_CUR), SEEK_SET) < 0 ||
        dup2(own, reader->fd) < 0)
        die(EXIT_USAGE, "cannot open a file of the run again: %s", strerror(errno));
    close(own);
}

void file_reader_close(struct file_reader *reader)
{
    gzclose(reader->file);
    lines_free(&reader->lines);
}
