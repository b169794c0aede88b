/* The one place where pmtop waits: for the timer, a signal, a key or a source's descriptor. */
#pragma once

#include <signal.h>

#include "model/source.h"

enum wake {
	WAKE_TIMER,
	WAKE_INPUT,
	WAKE_QUIT, /* SIGINT, SIGTERM, SIGHUP or SIGQUIT, or the input hung up */
	WAKE_CHILD,
	WAKE_RESIZE,
	WAKE_SUSPEND, /* restore the terminal, then call loop_suspend */
	WAKE_CONTINUE,
};

struct loop {
	int signal_fd;
	int input_fd;		 /* -1 for none */
	int quit_signal;	 /* what the last WAKE_QUIT was; 0 for a hang-up of the input */
	bool quit_from_terminal; /* so the whole process group got it */
	sigset_t original_mask;
	bool source_has_work; /* set it to have the source's work called without waiting */
	uint64_t delay_ns;
	uint64_t deadline_ns;
	uint64_t frames;
	uint64_t time_ns;
};

/* Blocks the signals above, which then arrive only here. Without input, Ctrl-Z is left alone. */
struct error *loop_init(struct loop *loop, int input_fd);
void loop_deinit(struct loop *loop);

/*
 * The timer next fires after first_ns, then every delay_ns without drift; ticks that were missed
 * are skipped. A delay of 0 stops it.
 */
void loop_set_timer(struct loop *loop, uint64_t first_ns, uint64_t delay_ns);
/* Lets the source, which may be NULL, work meanwhile. One that is due fires the timer early. */
enum wake loop_wait(struct loop *loop, struct source *source);
/* Stops the process as Ctrl-Z would, and returns when it is continued. */
void loop_suspend(void);

/*
 * For reading a pipeline. The terminal's Ctrl-C ends the program that writes to it, so pmtop lets
 * the first one pass and reads to the end.
 */
void loop_outlast_writer(void);
/* Reads a live source, and gives the frame its number and times. */
struct error *loop_read(struct loop *loop, struct source *source, struct frame **out);
