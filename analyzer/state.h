/* -s FILE: the sizes of the logs, kept from one call to the next. */
#pragma once

#include "analyzer/model/run.h"

/* Tells the model how long each log has not grown, and writes the file, which may be new. */
bool state_update(struct run *run, const char *path, struct error *error);
