#include "analyzer/input/manifest.h"

#include <errno.h>

#include "common/records/fields.h"

/* Not config_load: a long run with many restarts outgrows the limit for files that people write. */
json_t *manifest_load(const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    json_error_t why;
    char bom[3];

    if (!file) {
        error_format(error, "%s", strerror(errno));
        return NULL;
    }
    if (fread(bom, 1, sizeof(bom), file) != sizeof(bom) ||
        memcmp(bom, "\xef\xbb\xbf", sizeof(bom)) != 0)
        rewind(file);

    json_t *manifest = json_loadf(file, 0, &why);

    fclose(file);
    if (!manifest)
        error_format(error, "line %d: %s", why.line, why.text);
    else if (!json_is_object(manifest))
        error_format(error, "it holds no object");
    else if (field_number(manifest, "v") > 1)
        error_format(error, "its format version is newer than this release");
    else
        return manifest;
    json_decref(manifest);
    return NULL;
}

bool manifest_same_file(const char *name, const char *file)
{
    size_t length = strlen(name);

    return length && !strncmp(name, file, length) &&
           (!file[length] || !strcmp(file + length, ".gz"));
}

json_t *manifest_process(const json_t *manifest, const char *key, const char *file)
{
    const json_t *processes = json_object_get(manifest, "processes");

    for (size_t i = json_array_size(processes); i-- > 0;) {
        if (manifest_same_file(field_text(json_array_get(processes, i), key), file))
            return json_array_get(processes, i);
    }
    return NULL;
}

json_t *manifest_host(const json_t *manifest, const char *name)
{
    size_t index;
    json_t *host;

    json_array_foreach(json_object_get(manifest, "hosts"), index, host) {
        if (field_is(host, "name", name))
            return host;
    }
    return NULL;
}

double manifest_clock_offset(const json_t *manifest, const char *host)
{
    double offset = field_number(manifest_host(manifest, host), "clock_offset");

    return fabs(offset) < 1e10 ? offset : 0;
}
