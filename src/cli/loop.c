#include "cli/loop.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/nls.h"
#include "sys/clock.h"
#include "sys/descriptor.h"

enum { WATCH_SIGNALS, WATCH_INPUT, WATCH_SOURCE, WATCH_COUNT };

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

struct error *loop_init(struct loop *loop, int input_fd)
{
	sigset_t signals;

	*loop = (struct loop){ .input_fd = input_fd, .deadline_ns = NO_DEADLINE };
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGCHLD);
	/* Under nohup. */
	if (!is_ignored(SIGHUP))
		sigaddset(&signals, SIGHUP);
	if (input_fd >= 0) {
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
	return NULL;
}

/* The signals stay blocked: one that is pending must not cut the last output short. */
void loop_deinit(struct loop *loop)
{
	sys_close(&loop->signal_fd);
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

static bool take_signal(struct loop *loop, enum wake *wake)
{
	struct signalfd_siginfo info;

	if (read(loop->signal_fd, &info, sizeof(info)) != sizeof(info))
		return false;
	switch (info.ssi_signo) {
	case SIGCHLD:
		*wake = WAKE_CHILD;
		break;
	case SIGWINCH:
		*wake = WAKE_RESIZE;
		break;
	case SIGTSTP:
		*wake = WAKE_SUSPEND;
		break;
	case SIGCONT:
		*wake = WAKE_CONTINUE;
		break;
	default:
		*wake = WAKE_QUIT;
		loop->quit_signal = (int)info.ssi_signo;
		loop->quit_from_terminal = info.ssi_code == SI_KERNEL;
	}
	return true;
}

enum wake loop_wait(struct loop *loop, struct source *source)
{
	const struct source_ops *ops = source ? source->ops : &(const struct source_ops){ 0 };

	for (enum wake wake;;) {
		struct pollfd fds[WATCH_COUNT] = {
			[WATCH_SIGNALS] = { loop->signal_fd, POLLIN, 0 },
			[WATCH_INPUT] = { loop->input_fd, POLLIN, 0 },
			[WATCH_SOURCE] = { ops->descriptor ? ops->descriptor(source) : -1, POLLIN,
					   0 },
		};
		bool has_work = loop->source_has_work && ops->work;
		bool is_due = source && source->is_due && loop->delay_ns;

		sys_poll_until(fds, WATCH_COUNT, has_work || is_due ? 0 : loop->deadline_ns);
		if (fds[WATCH_SIGNALS].revents && take_signal(loop, &wake))
			return wake;
		if (fds[WATCH_INPUT].revents & (POLLHUP | POLLERR | POLLNVAL)) {
			loop->quit_signal = 0;
			return WAKE_QUIT;
		}
		if (fds[WATCH_INPUT].revents)
			return WAKE_INPUT;
		if (is_due || timer_fired(loop))
			return WAKE_TIMER;
		if (ops->work && (has_work || fds[WATCH_SOURCE].revents))
			loop->source_has_work = ops->work(source);
	}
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

struct error *loop_read(struct loop *loop, struct source *source, struct frame **out)
{
	TRY(source->ops->read(source, out));

	struct frame *frame = *out;

	if (source->is_due)
		frame->cut_short = frame->interval_ns < loop->delay_ns;
	source->is_due = false;
	loop->time_ns += frame->interval_ns;
	loop->source_has_work = true;
	frame->number = ++loop->frames;
	frame->time_ns = loop->time_ns;
	frame->wall_ns = sys_wall_ns();
	if (frame->number == 1)
		frame->machine->start_wall_ns = frame->wall_ns - frame->interval_ns;
	return NULL;
}
