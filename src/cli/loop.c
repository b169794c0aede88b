#include "cli/loop.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/nls.h"
#include "base/stall.h"
#include "sys/clock.h"
#include "sys/descriptor.h"

enum { WATCH_SIGNALS, WATCH_INPUT };

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

static sigset_t quit_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGQUIT);
	/* Under nohup. */
	if (!is_ignored(SIGHUP))
		sigaddset(&signals, SIGHUP);
	return signals;
}

void loop_init(struct loop *loop, struct source *source)
{
	*loop = (struct loop){
		.source = source, .signal_fd = -1, .input_fd = -1, .deadline_ns = NO_DEADLINE
	};
}

/* The signals stay blocked: one that is pending must not cut the last output short. */
void loop_deinit(struct loop *loop)
{
	frame_unref(loop->frame);
	sys_close(&loop->signal_fd);
}

struct error *loop_catch_signals(struct loop *loop, bool full_screen)
{
	sigset_t quit = quit_signals(), signals = quit;

	sigaddset(&signals, SIGCHLD);
	if (full_screen) {
		sigaddset(&signals, SIGWINCH);
		sigaddset(&signals, SIGTSTP);
		sigaddset(&signals, SIGCONT);
	}
	loop->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (loop->signal_fd < 0)
		return error_errno(errno, _("cannot watch for signals"));

	/* The write fails instead, and a recording is still completed. */
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &signals, &loop->original_mask);
	/* If it were left ignored, a command's exit status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	stall_init(&quit);
	return NULL;
}

void loop_allow_interrupts(struct loop *loop, bool allowed)
{
	if (allowed == loop->allows_interrupts)
		return;

	sigset_t signals = quit_signals();

	sigprocmask(allowed ? SIG_UNBLOCK : SIG_BLOCK, &signals, NULL);
	loop->allows_interrupts = allowed;
}

static uint64_t ending_since_ns;

static void end_if_repeated(int number)
{
	if (sys_now_ns() - ending_since_ns < SIGNAL_REPEAT_NS)
		return;
	signal(number, SIG_DFL);
	raise(number);
}

void loop_end_on_repeat(void)
{
	struct sigaction action = { .sa_handler = end_if_repeated, .sa_flags = SA_RESTART };
	sigset_t signals = quit_signals();

	ending_since_ns = sys_now_ns();
	for (int number = 1; number < NSIG; number++)
		if (sigismember(&signals, number) > 0)
			sigaction(number, &action, NULL);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

void loop_set_timer(struct loop *loop, uint64_t first_ns, uint64_t delay_ns)
{
	loop->delay_ns = delay_ns;
	loop->deadline_ns = delay_ns ? sys_now_ns() + first_ns : NO_DEADLINE;
}

static bool timer_fired(struct loop *loop)
{
	uint64_t now = sys_now_ns();

	if (!loop->delay_ns || now < loop->deadline_ns)
		return false;
	/* After a stall, a tick that is almost due would give a sliver of an interval. */
	uint64_t late = now - loop->deadline_ns;

	loop->deadline_ns +=
		(late + loop->delay_ns / 4) / loop->delay_ns * loop->delay_ns + loop->delay_ns;
	return true;
}

static enum wake take_signal(struct loop *loop)
{
	struct signalfd_siginfo info;

	if (read(loop->signal_fd, &info, sizeof(info)) != sizeof(info))
		return WAKE_NONE;
	switch (info.ssi_signo) {
	case SIGCHLD:
		return WAKE_CHILD;
	case SIGWINCH:
		return WAKE_RESIZE;
	case SIGTSTP:
		return WAKE_SUSPEND;
	case SIGCONT:
		return WAKE_CONTINUE;
	default:
		loop->quit_signal = (int)info.ssi_signo;
		loop->quit_from_terminal = info.ssi_code == SI_KERNEL;
		return WAKE_QUIT;
	}
}

static enum wake wait_until(struct loop *loop, uint64_t deadline_ns)
{
	struct pollfd fds[SOURCE_WAIT_FDS] = {
		[WATCH_SIGNALS] = { loop->signal_fd, POLLIN, 0 },
		[WATCH_INPUT] = { loop->input_fd, POLLIN, 0 },
	};

	if (source_can(loop->source, SOURCE_LIVE))
		loop->source->ops->wait(loop->source, fds, deadline_ns);
	else
		sys_poll_until(fds, SOURCE_WAIT_FDS, deadline_ns);
	if (fds[WATCH_SIGNALS].revents)
		return take_signal(loop);
	if (fds[WATCH_INPUT].revents & (POLLHUP | POLLERR | POLLNVAL)) {
		loop->quit_signal = 0;
		return WAKE_QUIT;
	}
	return fds[WATCH_INPUT].revents ? WAKE_INPUT : WAKE_NONE;
}

enum wake loop_poll(struct loop *loop)
{
	return wait_until(loop, 0);
}

struct error *loop_next(struct loop *loop, enum wake *out)
{
	struct source *source = loop->source;
	bool is_live = source_can(source, SOURCE_LIVE);

	frame_unref(steal(loop->frame));
	while (!loop->is_reading) {
		loop->is_reading = loop->is_early = source->is_due;
		if (loop->is_reading)
			break;
		*out = wait_until(loop, loop->deadline_ns);
		if (*out != WAKE_NONE)
			return NULL;
		if (source->is_due || !timer_fired(loop))
			continue;
		*out = WAKE_TIMER;
		if (!is_live)
			return NULL;
		loop->is_reading = true;
	}

	struct error *error = source->ops->read(source, &loop->frame);

	loop->is_reading = !error && loop->frame;
	if (loop->is_reading && loop->is_early && is_live)
		loop->frame->cut_short = loop->frame->interval_ns < loop->delay_ns;
	*out = loop->is_reading ? WAKE_FRAME : WAKE_DRAINED;
	return error;
}

void loop_suspend(void)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	raise(SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
}

static void pass_if_typed(int number, siginfo_t *info, void *context UNUSED)
{
	if (info->si_code != SI_KERNEL)
		raise(number);
}

void loop_outlast_writer(void)
{
	struct sigaction once = { .sa_sigaction = pass_if_typed,
				  .sa_flags = (int)(SA_SIGINFO | SA_RESETHAND | SA_RESTART) };
	struct stat input;

	if (!fstat(STDIN_FILENO, &input) && S_ISFIFO(input.st_mode) && !is_ignored(SIGINT))
		sigaction(SIGINT, &once, NULL);
}
