/* A second process that only waits for the injector to die, and then replays its journal. */
#pragma once

#include "common/base/base.h"

/* Returns once it is out of reach of the injector's signals. If it dies, another is started. */
bool guardian_start(void (*replay_journal)(void), struct error *error);

/* 0 if there is none. */
pid_t guardian_pid(void);

/* Call this when there is nothing left to undo. */
void guardian_dismiss(void);
