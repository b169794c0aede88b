/* The event loop: the one place where pmtop waits, for frames, the timer, a signal or a key. */
#pragma once

#include <signal.h>

#include "base/units.h"
#include "model/source.h"

/* A signal that follows sooner is the same request: timeout(1) sends it twice. */
#define SIGNAL_REPEAT_NS NS_PER_S

enum wake {
	WAKE_NONE,    /* only from loop_poll */
	WAKE_FRAME,   /* loop->frame is the source's next */
	WAKE_DRAINED, /* the source has given all frames of this tick, or of the file */
	WAKE_TIMER,   /* only for a source that is not live; a live one is read instead */
	WAKE_INPUT,
	WAKE_QUIT, /* SIGINT, SIGTERM, SIGHUP or SIGQUIT, or the input hung up */
	WAKE_CHILD,
	WAKE_RESIZE,
	WAKE_SUSPEND, /* restore the terminal, then call loop_suspend */
	WAKE_CONTINUE,
};

struct loop {
	struct source *source;
	struct frame *frame; /* lasts until the next call of loop_next */
	bool is_reading;     /* the source has more frames to give without waiting */
	bool is_early;	     /* it was due before the timer */
	bool allows_interrupts;
	int signal_fd;
	int input_fd;		 /* -1 for none */
	int quit_signal;	 /* what the last WAKE_QUIT was; 0 for a hang-up of the input */
	bool quit_from_terminal; /* so the whole process group got it */
	sigset_t original_mask;
	uint64_t delay_ns;
	uint64_t deadline_ns;
};

void loop_init(struct loop *loop, struct source *source);
void loop_deinit(struct loop *loop);
/* Blocks the signals above, which then arrive only here; job control only for a full screen. */
struct error *loop_catch_signals(struct loop *loop, bool full_screen);
/* While allowed, the signals of WAKE_QUIT end the process, even in a read of a stalled pipe. */
void loop_allow_interrupts(struct loop *loop, bool allowed);
/* After a WAKE_QUIT: the last reading can take long, so another such signal ends the process. */
void loop_end_on_repeat(void);

/*
 * The timer next fires after first_ns, then every delay_ns without drift; ticks that were missed
 * are skipped. A delay of 0 stops it.
 */
void loop_set_timer(struct loop *loop, uint64_t first_ns, uint64_t delay_ns);
/* Waits for the next thing to handle. An error is the source's, and ends its run of frames. */
struct error *loop_next(struct loop *loop, enum wake *out);
/* A signal or input that is waiting. For a progress callback, which runs within a read. */
enum wake loop_poll(struct loop *loop);
/* Stops the process as Ctrl-Z would, and returns when it is continued. */
void loop_suspend(void);

/*
 * For reading a pipeline. The terminal's Ctrl-C ends the program that writes to it, so pmtop lets
 * the first one pass and reads to the end.
 */
void loop_outlast_writer(void);
