/*
 * Ending on a signal while a call is blocked. The event loop blocks the signals and cannot read
 * them then, so a timer looks for them. Once pmtop has been told to end, what holds it up is
 * replaced by /dev/null, and the run ends in the usual way. That is an output that takes nothing
 * for a second, the keys, or a terminal that pmtop cannot use from the background.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Begins a run. The signals are those that end it, and are blocked. Until this, guards do nothing.
 */
void stall_init(const sigset_t *signals);
/* What is written to besides standard error, and what keys are read from; -1 for nothing. */
void stall_set_output(int fd);
void stall_set_input(int fd);
/* The event loop has read this signal, and it ends the run. */
void stall_note_signal(int number);

/*
 * Around whatever uses a pipe or a terminal; they nest, and keep errno. Not around opening
 * counters: the timer's signal would make the BPF verifier give up.
 */
void stall_guard_begin(void);
void stall_guard_end(void);

/* One that the event loop has yet to read, or 0. A wait for another process gives up on it. */
int stall_pending_signal(void);
/* That, or the one that was noted. */
int stall_ending_signal(void);
/* The signal for which output was dropped, or 0. */
int stall_signal(void);

/* Whether this is the controlling terminal, and another job is in its foreground. */
bool stall_is_background(int fd);
