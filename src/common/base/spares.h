/* spares.h - pipes and socket pairs, which an idle process can make before it
 * needs them.  Each is used once.  Only one thread may call these. */
#pragma once

/* Makes what one task needs. */
void spares_restock(void);

/* Like pipe2 and socketpair, with close-on-exec: a spare, or else a new one. */
int spares_take_pipe(int ends[2]);
int spares_take_sockets(int ends[2]);

/* For a descriptor whose other end is closed, so that its own closing can wait
 * for the next restock.  It accepts -1, and leaves that. */
void spares_discard(int *fd);
