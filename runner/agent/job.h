/*
 * The agent's processes. Each leads a process group, which is killed when it ends, and each is
 * ended by the kernel if the agent dies. By itself the agent only asks the injector to end, since
 * that has faults to undo.
 */
#pragma once

#include "runner/remote/message.h"

/* These carry out the orders of the same names; see message.h. `report` consumes its fields. */
void job_start(json_t *order, const char *scratch,
               void (*report)(enum message_op op, json_t *fields));
void job_input(const json_t *order);
void job_signal(const json_t *order);

bool job_any_running(void);
void job_pause_all(bool paused);

/* Sends each io_demo the signal, and the injector the end of its input. */
void job_end_all(int signal);
