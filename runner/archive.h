/* Packs a failed run into one file that is small enough to attach to a bug report. */
#pragma once

#include "common/base/base.h"

/* Files that do not fit are named at the end of bug-report.txt. */
bool archive_write(const char *directory, struct error *error);
