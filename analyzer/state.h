/* -s FILE: notices a log that has stopped growing between one call and a later one. */
#pragma once

#include "analyzer/model/run.h"

/* Compares the logs with the file, which need not exist, and writes it anew. */
bool state_check(struct run *run, const char *path, double now, struct error *error);
