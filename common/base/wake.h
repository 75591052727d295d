/* Keeps a process that others depend on from staying stopped. */
#pragma once

/*
 * Has the kernel send this process SIGCONT after that long, unless it calls again first. The signal
 * does nothing to a process that runs. A forked child needs calls of its own.
 */
void wake_after(double seconds);
