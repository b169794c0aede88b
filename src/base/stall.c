#include "base/stall.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"

#define CHECK_PERIOD_NS (250 * NS_PER_MS)
#define PATIENCE_MS 1000

static struct {
	sigset_t signals;
	timer_t timer;
	bool has_timer;
	volatile sig_atomic_t depth, output_fd, input_fd, noted, dropped_for;
} stall = { .output_fd = -1, .input_fd = -1 };

int stall_pending_signal(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (int number = 1; number < NSIG; number++)
		if (sigismember(&stall.signals, number) > 0 && sigismember(&pending, number) > 0)
			return number;
	return 0;
}

int stall_ending_signal(void)
{
	return stall.noted ? stall.noted : stall_pending_signal();
}

bool stall_is_background(int fd)
{
	pid_t foreground = tcgetpgrp(fd);

	return foreground > 0 && foreground != getpgrp();
}

/* A read then fails. At an end of file, curses would wait for the rest of a sequence for ever. */
static void drop(int fd)
{
	int null = open("/dev/null", O_WRONLY | O_CLOEXEC);

	if (null < 0)
		_exit(EXIT_FAILURE);
	dup2(null, fd);
	close(null);
}

/* Nothing is written meanwhile, so a reader that is merely slow makes room. */
static bool is_stalled(int fd)
{
	return !poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, PATIENCE_MS);
}

/* The interrupted call is restarted, on whatever the descriptor then stands for. */
static void drop_where(bool (*holds_up)(int fd), int number)
{
	const int outputs[] = { stall.output_fd, STDERR_FILENO };

	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++) {
		if (outputs[i] >= 0 && holds_up(outputs[i])) {
			drop(outputs[i]);
			stall.dropped_for = number;
		}
	}
	if (stall.input_fd >= 0)
		drop(stall.input_fd);
}

static void check_stalled(int timer_signal UNUSED)
{
	int errnum = errno, number = stall_ending_signal();

	if (number)
		drop_where(is_stalled, number);
	errno = errnum;
}

static void stop_by_default(int number)
{
	struct sigaction own;

	sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, &own);
	raise(number);
	sigaction(number, &own, NULL);
}

/* The shell's kill continues a stopped job, which would stop again at the same call. */
static void check_background(int stop_signal)
{
	int errnum = errno, number = stall.depth ? stall_ending_signal() : 0;

	if (number)
		drop_where(stall_is_background, number);
	else
		stop_by_default(stop_signal);
	errno = errnum;
}

static void catch_unless_ignored(int stop_signal)
{
	struct sigaction action = { .sa_handler = check_background,
				    .sa_flags = SA_RESTART | SA_NODEFER };
	struct sigaction former;

	if (!sigaction(stop_signal, NULL, &former) && former.sa_handler != SIG_IGN)
		sigaction(stop_signal, &action, NULL);
}

void stall_init(const sigset_t *signals)
{
	struct sigaction action = { .sa_handler = check_stalled, .sa_flags = SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN };
	sigset_t own;

	stall.signals = *signals;
	stall.noted = 0;
	catch_unless_ignored(SIGTTOU);
	catch_unless_ignored(SIGTTIN);
	sigaction(SIGRTMIN, &action, NULL);
	sigemptyset(&own);
	sigaddset(&own, SIGRTMIN);
	sigprocmask(SIG_UNBLOCK, &own, NULL);
	stall.has_timer = stall.has_timer || !timer_create(CLOCK_MONOTONIC, &event, &stall.timer);
}

void stall_set_input(int fd)
{
	stall.input_fd = fd;
}

void stall_set_output(int fd)
{
	stall.output_fd = fd;
}

void stall_note_signal(int number)
{
	stall.noted = number;
}

static void set_timer(long period_ns)
{
	struct timespec period = { .tv_nsec = period_ns };
	int errnum = errno;

	if (stall.has_timer)
		timer_settime(stall.timer, 0, &(struct itimerspec){ period, period }, NULL);
	errno = errnum;
}

void stall_guard_begin(void)
{
	if (!stall.depth++)
		set_timer(CHECK_PERIOD_NS);
}

void stall_guard_end(void)
{
	if (!--stall.depth)
		set_timer(0);
}

int stall_signal(void)
{
	return stall.dropped_for;
}
