#include "symbol/debuginfod.h"

#ifdef HAVE_DEBUGINFOD

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/nls.h"
#include "base/stall.h"
#include "sys/descriptor.h"
#include "sys/privilege.h"

#define RUNNING_MAX 4
#define WAIT_MS 1
/* For a server that sends nothing. Names wait for it, so the library's 90 s would be too long. */
#define DEFAULT_TIMEOUT_SECONDS "10"

struct fetch {
	struct build_id id;
	pid_t child; /* 0 unless it is running */
	int fd;	     /* gives the path in the library's cache */
	bool is_over;
	struct elf_file *file;
};

static VEC(struct fetch *) running;
/* Why no more is asked for: an errno, or 0. */
static int failure;

bool debuginfod_is_on(void)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	return urls && urls[strspn(urls, " ")] && !failure;
}

void debuginfod_notes(struct note_list *notes)
{
	if (failure == ELIBACC)
		notes_add(notes, "debuginfod_failed",
			  _("DEBUGINFOD_URLS is ignored, as %s cannot be loaded; install it"),
			  DEBUGINFOD_SONAME);
	else if (failure)
		notes_add(notes, "debuginfod_failed",
			  _("some code may lack names, as debuginfod failed (%s); check "
			    "DEBUGINFOD_URLS, or raise DEBUGINFOD_TIMEOUT"),
			  strerror(failure));
}

#define BIND(library, function) ((__typeof__(function) *)dlsym(library, #function))

/* Writes the path to standard output, or returns an errno. */
static int download(const struct fetch *fetch)
{
	void *library = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);

	if (!library)
		return ELIBACC;

	__typeof__(debuginfod_begin) *begin = BIND(library, debuginfod_begin);
	__typeof__(debuginfod_find_debuginfo) *find = BIND(library, debuginfod_find_debuginfo);
	debuginfod_client *client = begin && find ? begin() : NULL;
	char *path = NULL;

	if (!client)
		return ELIBACC;

	int fd = find(client, fetch->id.bytes, fetch->id.size, &path);

	if (fd < 0)
		return -fd;
	return write(STDOUT_FILENO, path, strlen(path)) < 0 ? errno : 0;
}

/* It keeps none of pmtop's descriptors, so that no event outlives its closing. */
static int run_child(const struct fetch *fetch, int output)
{
	if (sys_privilege_drop() || dup2(output, STDOUT_FILENO) < 0 ||
	    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO) < 0)
		return EPERM;
	closefrom(STDERR_FILENO + 1);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setenv(DEBUGINFOD_TIMEOUT_ENV_VAR, DEFAULT_TIMEOUT_SECONDS, false);
	setenv("DEBUGINFOD_RETRY_LIMIT", "0", false);
	return download(fetch);
}

static void launch(struct fetch *fetch)
{
	int ends[2] = { -1, -1 };
	pid_t child = pipe2(ends, O_CLOEXEC) ? -1 : fork();

	if (!child)
		_exit(run_child(fetch, ends[1]));
	if (child < 0) {
		failure = errno;
		sys_close(&ends[0]);
	} else {
		fetch->child = child;
		fetch->fd = ends[0];
		vec_push(&running, fetch);
	}
	sys_close(&ends[1]);
}

/* Returns the child's errno. */
static int reap(struct fetch *fetch)
{
	int status = 0;

	waitpid(fetch->child, &status, 0);
	sys_close(&fetch->fd);
	fetch->child = 0;
	fetch->is_over = true;
	for (size_t i = running.count; i--;)
		if (running.items[i] == fetch)
			vec_remove(&running, i);
	return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

static void finish(struct fetch *fetch)
{
	char path[PATH_MAX] = "";
	bool has_path = read(fetch->fd, path, sizeof(path) - 1) > 0;
	int errnum = reap(fetch);
	CLEANUP(elf_file_close) struct elf_file *file = has_path ? elf_file_open(path, 0) : NULL;

	if (file && build_id_equal(&file->build_id, &fetch->id))
		fetch->file = steal(file);
	/* The others are about that one file: no server has it, or it is over the user's limit. */
	if (errnum && errnum != ENOENT && errnum != EFBIG && !failure)
		failure = errnum;
}

/* Those that nobody asks about any more must give up their places too. */
static void await_any(void)
{
	struct pollfd fds[RUNNING_MAX];
	bool gives_up = stall_pending_signal();

	for (size_t i = 0; i < running.count; i++) {
		fds[i] = (struct pollfd){ running.items[i]->fd, .events = POLLIN };
		if (gives_up)
			kill(running.items[i]->child, SIGKILL);
	}
	poll(fds, running.count, WAIT_MS);
	for (size_t i = running.count; i--;)
		if (fds[i].revents & (POLLHUP | POLLERR))
			finish(running.items[i]);
}

struct fetch *fetch_start(const struct build_id *id)
{
	if (!id->size || !debuginfod_is_on())
		return NULL;

	struct fetch *fetch = xcalloc(1, sizeof(*fetch));

	fetch->id = *id;
	return fetch;
}

void fetch_destroy(struct fetch *fetch)
{
	if (!fetch)
		return;
	if (fetch->child) {
		kill(fetch->child, SIGKILL);
		reap(fetch);
	}
	elf_file_close(fetch->file);
	free(fetch);
}

bool fetch_step(struct fetch *fetch, struct elf_file **out)
{
	if (!fetch->child && !fetch->is_over && !failure && running.count < RUNNING_MAX)
		launch(fetch);
	fetch->is_over |= !fetch->child && failure;
	if (!fetch->is_over)
		await_any();
	*out = steal(fetch->file);
	return fetch->is_over;
}

#else

bool debuginfod_is_on(void)
{
	return false;
}

void debuginfod_notes(struct note_list *notes UNUSED)
{
}

struct fetch *fetch_start(const struct build_id *id UNUSED)
{
	return NULL;
}

void fetch_destroy(struct fetch *fetch UNUSED)
{
}

bool fetch_step(struct fetch *fetch UNUSED, struct elf_file **out)
{
	*out = NULL;
	return true;
}

#endif
