#include "tui/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

#include "base/nls.h"
#include "base/stall.h"
#include "base/text.h"
#include "tui/theme.h"

#define ESCAPE_DELAY_MS 25
#define CRASH_PATIENCE_MS 1000
#define CRASH_STACK_BYTES 65536
#define MOUSE_OFF "\033[?1006;1000l"
#define ESCAPE 0x1b
#define DELETE 0x7f
#define WHEEL_LINES 3

/* Those that end the program. The last three are the event loop's, unless it cannot run. */
static const int fatal_signals[] = {
	SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGABRT, SIGSYS,  SIGTRAP,
	SIGXCPU, SIGUSR1, SIGUSR2, SIGALRM, SIGINT,  SIGTERM, SIGQUIT
};

static const struct {
	wint_t code;
	const char *name;
} function_keys[] = {
	{ KEY_UP, "Up" },      { KEY_DOWN, "Down" },	  { KEY_LEFT, "Left" },
	{ KEY_RIGHT, "Right" }, { KEY_PPAGE, "PgUp" },	  { KEY_NPAGE, "PgDn" },
	{ KEY_HOME, "Home" },  { KEY_END, "End" },	  { KEY_ENTER, "Enter" },
	{ KEY_BTAB, "Shift-Tab" }, { KEY_BACKSPACE, "Backspace" },
}, control_keys[] = {
	{ '\t', "Tab" },   { '\r', "Enter" },	   { '\n', "Enter" },	   { ' ', "Space" },
	{ ESCAPE, "Esc" }, { '\b', "Backspace" }, { DELETE, "Backspace" },
};

static struct {
	SCREEN *screen;
	FILE *keys;
	struct termios modes;
	int modes_fd;			/* stays the terminal when the others are dropped */
	struct buffer restore_sequence; /* resets the terminal, from a signal handler */
	struct sigaction former[ARRAY_SIZE(fatal_signals)];
} terminal;

static void restore_handlers(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &terminal.former[i], NULL);
}

/* Curses may be what crashed, so this uses only system calls. */
static void restore_terminal(void)
{
	bool is_stalled =
		!poll(&(struct pollfd){ STDOUT_FILENO, POLLOUT, 0 }, 1, CRASH_PATIENCE_MS);

	if (is_stalled || write(STDOUT_FILENO, terminal.restore_sequence.items,
				terminal.restore_sequence.count) >= 0)
		tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.modes);
}

static void crash(int number)
{
	if (!stall_is_background(STDOUT_FILENO))
		restore_terminal();
	restore_handlers();
	/* The screen is gone, so pmtop must end even if it was started with the signal ignored. */
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		if (terminal.former[i].sa_handler == SIG_IGN)
			signal(fatal_signals[i], SIG_DFL);
	/* Curses has its own handler for these, which writes again and exits with 1. */
	if (number == SIGINT || number == SIGTERM)
		signal(number, SIG_DFL);
	raise(number);
}

static void prepare_for_crash(void)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	static char stack[CRASH_STACK_BYTES];
	struct sigaction action = { .sa_handler = crash, .sa_flags = SA_ONSTACK };
	stack_t present;

	buffer_puts(&terminal.restore_sequence, "\r");
	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++) {
		const char *sequence = tigetstr(capabilities[i]);

		/* What follows "$<" is a delay, not output. */
		if (sequence)
			buffer_add(&terminal.restore_sequence, sequence, strcspn(sequence, "$"));
	}
	if (!sigaltstack(NULL, &present) && present.ss_flags & SS_DISABLE)
		sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &action, &terminal.former[i]);
}

/* The event loop handles SIGTSTP. Curses installs its own handler unless it is ignored. */
static SCREEN *start_curses(void)
{
	struct sigaction former;

	sigaction(SIGTSTP, &(struct sigaction){ .sa_handler = SIG_IGN }, &former);

	SCREEN *screen = newterm(NULL, stdout, terminal.keys);

	sigaction(SIGTSTP, &former, NULL);
	return screen;
}

static struct error *open_screen(const struct preferences *preferences)
{
	terminal.keys = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!terminal.keys || tcgetattr(STDOUT_FILENO, &terminal.modes))
		return error_errno(errno, _("cannot read keys from a terminal (use -b)"));
	stall_set_input(terminal_descriptor());
	terminal.screen = start_curses();
	if (terminal.screen) {
		terminal.modes_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
		prepare_for_crash();
	}
	if (!terminal.screen || !tigetstr("cup")) {
		terminal_close();
		return error_new(ERROR_UNSUPPORTED,
				 _("this terminal cannot show a full screen; set TERM, or use -b"));
	}
	cbreak();
	noecho();
	nonl();
	curs_set(0);
	nodelay(stdscr, true);
	typeahead(-1);
	set_escdelay(ESCAPE_DELAY_MS);
	mouseinterval(0);
	if (preferences->mouse &&
	    mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL))
		buffer_puts(&terminal.restore_sequence, MOUSE_OFF);
	theme_init(preferences);
	/* Until it has resumed once, ncurses makes a write of each move of the cursor. */
	endwin();
	refresh();
	keypad(stdscr, true);
	return NULL;
}

struct error *terminal_open(const struct preferences *preferences)
{
	stall_set_output(STDOUT_FILENO);
	stall_guard_begin();

	struct error *error = open_screen(preferences);

	stall_guard_end();
	return error;
}

void terminal_close(void)
{
	if (terminal.screen) {
		terminal_leave();
		/* Standard output is no longer the terminal if that had stalled. */
		if (!isatty(STDOUT_FILENO) && !stall_is_background(terminal.modes_fd))
			tcsetattr(terminal.modes_fd, TCSANOW, &terminal.modes);
		close(terminal.modes_fd);
		restore_handlers();
		delscreen(steal(terminal.screen));
	}
	stall_set_input(-1);
	if (terminal.keys && terminal.keys != stdin)
		fclose(terminal.keys);
	terminal.keys = NULL;
	vec_free(&terminal.restore_sequence);
}

int terminal_descriptor(void)
{
	return fileno(terminal.keys);
}

void terminal_leave(void)
{
	stall_guard_begin();
	endwin();
	stall_guard_end();
}

void terminal_update(void)
{
	/* An update may take several writes. A reader of the screen sees its end by the cursor. */
	move(LINES - 1, COLS - 1);
	stall_guard_begin();
	refresh();
	stall_guard_end();
}

void terminal_reset(void)
{
	struct winsize size;

	stall_guard_begin();
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	/* A shell may have set its own modes meanwhile. */
	reset_prog_mode();
	keypad(stdscr, true);
	clearok(curscr, true);
	stall_guard_end();
}

static void name_input(struct input *input, const char *name)
{
	snprintf(input->name, sizeof(input->name), "%s", name);
}

static void read_mouse(struct input *out)
{
	MEVENT event;

	if (getmouse(&event) != OK)
		return;
	out->is_mouse = true;
	out->line = event.y;
	out->cell = event.x;
	if (event.bstate & BUTTON1_PRESSED)
		name_input(out, "Click");
	else if (event.bstate & BUTTON4_PRESSED)
		name_input(out, "WheelUp");
	else if (event.bstate & BUTTON5_PRESSED)
		name_input(out, "WheelDown");
}

static void name_character(struct input *out, wint_t character)
{
	AUTO_VEC struct buffer text = { 0 };

	if (!text_is_control(character)) {
		text_put_utf8(&text, character);
		memcpy(out->typed, text.items, text.count);
		name_input(out, out->typed);
	} else if (character < ' ') {
		snprintf(out->name, sizeof(out->name), "Ctrl-%c", (char)('@' + character));
	}
	for (size_t i = 0; i < ARRAY_SIZE(control_keys); i++)
		if (control_keys[i].code == character)
			name_input(out, control_keys[i].name);
}

/* The rest of a sequence that terminfo does not know must not be taken for keys. */
static bool skip_unknown_sequence(void)
{
	int next = getch();

	if (next != '[') {
		if (next != ERR)
			ungetch(next);
		return false;
	}
	do
		next = getch();
	while (next != ERR && next < '@');
	return true;
}

static bool read_input(struct input *out)
{
	wint_t code;
	int kind = get_wch(&code);

	*out = (struct input){ 0 };
	if (kind == OK && code == ESCAPE && skip_unknown_sequence())
		return true;
	if (kind == OK)
		name_character(out, code);
	else if (kind == KEY_CODE_YES && code == KEY_MOUSE)
		read_mouse(out);
	else if (kind == KEY_CODE_YES && code >= KEY_F(1) && code <= KEY_F(12))
		snprintf(out->name, sizeof(out->name), "F%u", code - KEY_F0);
	for (size_t i = 0; kind == KEY_CODE_YES && i < ARRAY_SIZE(function_keys); i++)
		if (function_keys[i].code == code)
			name_input(out, function_keys[i].name);
	return kind != ERR;
}

/* Before it reads, curses writes what is pending of the screen and of the keypad's mode. */
bool terminal_read(struct input *out)
{
	stall_guard_begin();

	bool has_input = read_input(out);

	stall_guard_end();
	return has_input;
}

int input_scroll_lines(const struct input *input, int page)
{
	const struct {
		const char *back, *forth;
		int lines;
	} keys[] = {
		{ "Up", "Down", 1 },
		{ "WheelUp", "WheelDown", WHEEL_LINES },
		{ "PgUp", "PgDn", MAX(1, page) },
		{ "Home", "End", INT_MAX / 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (input_is(input, keys[i].back))
			return -keys[i].lines;
		if (input_is(input, keys[i].forth))
			return keys[i].lines;
	}
	return 0;
}
