/*
 * The part of io_run that a launcher starts on each host. It takes the orders of message.h, and
 * owns every process of the run on its host. When its orders end, or stop coming for `silence`
 * seconds, or it is signalled, it ends those processes by itself.
 */
#pragma once

/* `orders` is a file that grows, or NULL for stdin. Returns the exit code. */
int agent_main(const char *orders, double silence);
