/* How fast the process sends while it is healthy, for bugs whose harm is in proportion to that. */
#pragma once

/* To be called for each send before the bug acts. */
void pace_count(void);

/* Sends a second: the median, which no outage or catching up moves. 0 until it is known. */
double pace_healthy(void);
