#include "cli/explore.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/nls.h"
#include "base/stall.h"
#include "cli/commands.h"
#include "cli/dashboard.h"
#include "cli/sources.h"

/* Whether nobody is left to press a key, or the run has nothing to show. */
static bool skips_screen(int status, const char *path)
{
	int number = stall_ending_signal();
	struct stat file;

	return status == STATUS_OWN_FAILURE || number == SIGTERM || number == SIGHUP ||
	       stall_signal() || stat(path, &file) || !file.st_size;
}

static int run_and_show(const struct options *options, const char *path)
{
	struct options shown = { .input = path,
				 .delay_ns = options->delay_ns,
				 .selection = options->selection,
				 .off_cpu = options->off_cpu,
				 .first_scope = SCOPE_SYMBOL };
	AUTO_VEC struct buffer title = { 0 };
	int status = batch_run(options);

	if (skips_screen(status, path))
		return status;
	options_describe_target(options, &title);
	return dashboard_run_titled(&shown, buffer_text(&title)) ? STATUS_OWN_FAILURE : status;
}

int explore_run(const struct options *options)
{
	if (options->recording)
		return run_and_show(options, options->recording);

	const char *directory = secure_getenv("TMPDIR");
	AUTO_FREE char *name =
		xasprintf("%s/pmtop-XXXXXX", directory && *directory ? directory : "/tmp");
	int fd = mkostemp(name, O_CLOEXEC);

	if (fd < 0) {
		message_error(error_errno(errno, _("cannot record to %s (set TMPDIR)"), name));
		return STATUS_OWN_FAILURE;
	}

	/* The file loses its name before the command starts, so nothing is left behind. */
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);

	sources_record_nameless(name);

	int status = run_and_show(options, path);
	struct stat file;

	if (!fstat(fd, &file) && file.st_nlink)
		unlink(name);
	close(fd);
	return status;
}
