#include "analyzer/input/source.h"

#include "common/records/records.h"

json_t *record_parse(struct text line)
{
    json_t *record = json_loadb(line.at, text_length(line), 0, NULL);

    if (*field_text(record, "type") && !isnan(field_time(record, "t", 0)))
        return record;
    json_decref(record);
    return NULL;
}

bool record_check_version(const json_t *record, struct place place, struct findings *findings)
{
    if (!(field_number(record, "v") > RECORDS_VERSION))
        return true;
    findings_add(findings, CHECK_LOG, place,
                 "these records are in format version %g, and this release reads up to %d",
                 field_number(record, "v"), RECORDS_VERSION);
    return false;
}

void record_gaps_note(struct record_gaps *gaps, const json_t *record, uint64_t line)
{
    if (gaps->open_line && !field_is(record, "type", "start") && !gaps->count++)
        gaps->first_line = gaps->open_line;
    gaps->open_line = record ? 0 : line;
}
