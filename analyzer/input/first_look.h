/* Looks at all the files of a run before they are read for their events. */
#pragma once

#include "analyzer/input/inputs.h"

/* Fills in the surveys. If the rig failed, the manifest's run then ends at that moment. */
void first_look(struct inputs *inputs);
