/* The names by which io_run and io_analyzer meet in a run directory; see docs/records.md. */
#pragma once

#define RUN_PROGRESS "progress.json"
#define RUN_SO_FAR "verdict-so-far.json"
#define RUN_EVIDENCE "evidence"
#define RUN_CRASH_SUFFIX ".crash.txt" /* there, after a process's name */
#define RUN_BUG_TEXT "bug-report.txt"
#define RUN_ARCHIVE "bug-report.tar.gz"
#define RUN_METRICS "metrics.prom"

/* In a log: before a count, and after it. */
#define RUN_LEFT_OUT "io_run left out "
#define RUN_LIKE_THE_NEXT " lines like the next"
