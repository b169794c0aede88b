#include <errno.h>
#include <locale.h>

#include "base/nls.h"
#include "base/stall.h"
#include "cli/commands.h"
#include "cli/explore.h"
#include "cli/settings.h"
#include "selftest/worker.h"
#include "sys/privilege.h"
#include "tui/terminal.h"

static void use_locale(void)
{
	setlocale(LC_ALL, "");
	setlocale(LC_NUMERIC, "C");
#ifdef ENABLE_NLS
	bindtextdomain(PACKAGE, LOCALEDIR);
	/* Messages are mixed with names, and converted for the terminal with them. */
	bind_textdomain_codeset(PACKAGE, "UTF-8");
	textdomain(PACKAGE);
#endif
}

static void say_out_of_memory(void)
{
	terminal_close();
	stall_guard_begin();
	fputs("pmtop: out of memory\n", stderr);
	stall_guard_end();
}

static struct error *limit_privileges(void)
{
	if (sys_is_setuid())
		return error_new(
			ERROR_DENIED,
			_("will not run setuid or setgid: use setcap, as pmtop(1) describes"));

	int result = sys_privilege_init();

	return result < 0 ? error_errno(result, _("cannot drop capabilities")) : NULL;
}

static int inform(const struct options *options)
{
	int status = STATUS_OK;

	if (options->action == ACTION_LIST) {
		settings_apply_definitions();
		status = (int)list_run(options, stdout);
	} else if (options->action == ACTION_DOCTOR) {
		status = (int)doctor_run(stdout);
	} else if (options->action == ACTION_SELFTEST) {
		status = selftest_run(stdout);
	} else if (options->action == ACTION_HELP) {
		options_print_help(stdout);
	} else {
		puts(PACKAGE_STRING);
	}
	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE)
		return (int)message_error(error_errno(errno, _("cannot write the output")));
	return status;
}

static int run(const struct options *options)
{
	if (options->action != ACTION_WATCH)
		return inform(options);
	if (!options->batch)
		return (int)dashboard_run(options);
	/* Notes are part of the JSON, which is the same in every locale. */
	if (options->format == REPORT_JSON)
		setlocale(LC_MESSAGES, "C");
	settings_apply_definitions();
	return options->explore ? explore_run(options) : batch_run(options);
}

int main(int argc, char **argv)
{
	__attribute__((cleanup(options_deinit))) struct options options = { 0 };

	use_locale();
	alloc_set_failure_hook(say_out_of_memory);

	struct error *error = limit_privileges();

	if (!error && argc == 1 && !strcmp(argv[0], WORKER_NAME))
		return worker_main();
	if (!error)
		error = options_parse(&options, argc, argv);

	int status = error ? (int)message_error(error) : run(&options);

	if (!stall_signal())
		return status;
	message_print(_("the output is incomplete: its reader had stalled when the signal came"));
	return STATUS_SIGNAL + stall_signal();
}
