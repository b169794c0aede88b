#include "cli/settings.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/nls.h"
#include "base/text.h"
#include "base/write.h"
#include "cli/message.h"
#include "cli/options.h"
#include "event/sets.h"
#include "model/binding.h"
#include "model/column_table.h"
#include "sys/descriptor.h"
#include "tui/view.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define MOST_NAME_LENGTH 24

enum setting_id {
	SETTING_VIEW,
	SETTING_ROWS,
	SETTING_SORT,
	SETTING_REVERSE,
	SETTING_DELAY,
	SETTING_EVENTS,
	SETTING_IDLE,
	SETTING_COMMAND_LINES,
	SETTING_THEME,
	SETTING_ASCII,
	SETTING_MOUSE,
	SETTING_COUNT,
};

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define YES_OR_NO WORDS("no", "yes", "false", "true", "off", "on", "0", "1")

/* The words are in the order of the values that they stand for. */
static const struct setting {
	const char *key;
	const char *const *words; /* NULL for free text, and for the views' own names */
	const char *comment;
} settings[SETTING_COUNT] = {
	{ "view", NULL, "The first view: overview, tasks, cpus, cores, sockets, nodes or charts." },
	{ "rows", WORDS("process", "thread", "comm", "cgroup"),
	  "What a task row is: process, thread, comm or cgroup." },
	{ "sort", NULL, "A column's key, as for --sort; empty for the default." },
	{ "reverse", YES_OR_NO, "Smallest first: yes or no." },
	{ "delay", NULL, "Seconds between updates." },
	{ "events", NULL, "The event set to start with; empty for the best that counts here." },
	{ "idle", YES_OR_NO, "Show tasks that did not run: yes or no." },
	{ "command_lines", YES_OR_NO, "Show full command lines: yes or no." },
	{ "theme", WORDS("auto", "dark", "light", "mono"),
	  "auto (follows NO_COLOR and COLORFGBG), dark, light or mono." },
	{ "ascii", YES_OR_NO, "Draw with ASCII even in a UTF-8 locale: yes or no." },
	{ "mouse", YES_OR_NO, "Use the mouse: yes or no." },
};

static const char *const preamble[] = {
	"# pmtop's settings. W in the dashboard updates the values, and keeps your comments.",
	"#",
	"# Your own event sets and ratio columns, which batch mode knows too:",
	"#   set memory = cycles,instructions,dTLB-load-misses,page-faults",
	"#   column tlb_mpki = dTLB-load-misses / instructions * 1000",
};

#define SETTINGS_MAX_BYTES 65536

struct settings_line {
	char *text;  /* as it stands, without its line ending */
	char *key;   /* NULL for a comment or a blank line */
	char *value; /* NULL if there is no equals sign */
};

struct settings_file {
	char *path; /* NULL if there is no home directory */
	VEC(struct settings_line) lines;
};

#define NO_BREAK_SPACE "\xc2\xa0"
#define BLANKS " \t"

char *settings_path(void)
{
	const char *base = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");

	if (base && base[0] == '/')
		return xasprintf("%s/pmtop/config", base);
	return home && *home ? xasprintf("%s/.config/pmtop/config", home) : NULL;
}

/* The length of what comes before a comment and the blanks in front of that. */
static size_t content_length(const char *text)
{
	size_t length = 0;

	while (text[length] &&
	       !(text[length] == '#' && (!length || strchr(BLANKS, text[length - 1]))))
		length++;
	while (length && strchr(BLANKS, text[length - 1]))
		length--;
	return length;
}

/* Without blanks or quotes around it. */
static char *unwrapped(const char *start, const char *end)
{
	AUTO_FREE char *text = text_trimmed(start, end);
	size_t length = strlen(text);

	if (length >= 2 && strchr("\"'", *text) && *text == text[length - 1])
		return xstrndup(text + 1, length - 2);
	return steal(text);
}

/* Takes the text over. */
static struct settings_line parse_line(char *text)
{
	struct settings_line line = { .text = text };
	size_t length = content_length(text);
	const char *equals = memchr(text, '=', length);

	if (length)
		line.key = unwrapped(text, equals ? equals : text + length);
	if (equals)
		line.value = unwrapped(equals + 1, text + length);
	return line;
}

static void free_line(struct settings_line *line)
{
	free(line->text);
	free(line->key);
	free(line->value);
}

/* Text pasted from a web page has them, and they look like any other blank. */
static void replace_hard_spaces(char *text)
{
	while ((text = strstr(text, NO_BREAK_SPACE))) {
		*text++ = ' ';
		memmove(text, text + 1, strlen(text));
	}
}

static void split_lines(struct settings_file *file, const char *text)
{
	text += text_mark_length(text);
	while (*text) {
		size_t length = strcspn(text, "\r\n");

		vec_push(&file->lines, parse_line(xstrndup(text, length)));
		text += length;
		text += *text == '\r';
		text += *text == '\n';
	}
}

/* A file that does not exist has no lines. Needs settings_file_deinit even after an error. */
static struct error *settings_file_read(struct settings_file *file)
{
	*file = (struct settings_file){ .path = settings_path() };
	if (!file->path)
		return NULL;

	int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return NULL;

	AUTO_FREE char *text = xcalloc(SETTINGS_MAX_BYTES + 2, 1);
	ssize_t length = fd < 0 ? -1 : read(fd, text, SETTINGS_MAX_BYTES + 1);
	int errnum = errno;

	sys_close(&fd);
	if (length < 0)
		return error_errno(errnum, _("cannot read %s"), file->path);
	if (length > SETTINGS_MAX_BYTES)
		return error_new(ERROR_FORMAT, _("%s is ignored: it is larger than %d bytes"),
				 file->path, SETTINGS_MAX_BYTES);
	if (strlen(text) < (size_t)length)
		return error_new(ERROR_FORMAT, _("%s is ignored: it is not UTF-8 text"),
				 file->path);
	replace_hard_spaces(text);
	split_lines(file, text);
	return NULL;
}

static void settings_file_deinit(struct settings_file *file)
{
	vec_foreach (line, &file->lines)
		free_line(line);
	vec_free(&file->lines);
	free(steal(file->path));
}

/* The last line with the key, ignoring case; or NULL. */
static struct settings_line *settings_file_find(const struct settings_file *file, const char *key)
{
	struct settings_line *found = NULL;

	vec_foreach (line, &file->lines)
		if (line->value && !strcasecmp(line->key, key))
			found = line;
	return found;
}

PRINTF_LIKE(2, 3)
static void settings_file_append(struct settings_file *file, const char *format, ...)
{
	vec_push(&file->lines, parse_line(EXPAND_FORMAT(format)));
}

/* Keeps the line's comment. */
static void settings_line_change(struct settings_line *line, const char *value)
{
	char *text = xasprintf("%s =%s%s%s", line->key, *value ? " " : "", value,
			       line->text + content_length(line->text));
	struct settings_line former = *line;

	*line = parse_line(text);
	free_line(&former);
}

static struct error *make_parents(const char *path)
{
	AUTO_FREE char *parent = xstrdup(path);

	for (char *slash = parent; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(parent, S_IRWXU) && errno != EEXIST)
			return error_errno(errno, _("cannot write %s"), parent);
	}
	return NULL;
}

/* Atomically, through a symbolic link, and never over a read-only or another user's file. */
static struct error *settings_file_write(const struct settings_file *file)
{
	AUTO_VEC struct buffer text = { 0 };
	struct stat status;

	if (!file->path)
		return error_new(ERROR_SYSTEM, _("cannot save the settings: HOME is not set"));
	if (!stat(file->path, &status) &&
	    (status.st_uid != geteuid() || !(status.st_mode & S_IWUSR)))
		return error_new(ERROR_DENIED,
				 _("%s is left alone: it is read-only or another user's"),
				 file->path);
	vec_foreach (line, &file->lines)
		buffer_printf(&text, "%s\n", line->text);
	TRY(make_parents(file->path));

	AUTO_FREE char *real = realpath(file->path, NULL);

	return replace_file(real ? real : file->path, &text, REPLACE_SYNCED);
}

static const char *const *words_of(enum setting_id id)
{
	return id == SETTING_VIEW ? view_names() : settings[id].words;
}

static struct error *unknown_word(const char *typed, const char *const *words)
{
	struct nearest nearest = { .typed = typed };

	for (; *words; words++)
		nearest_offer(&nearest, *words);
	return error_new(ERROR_FORMAT, _("'%s' means nothing here; did you mean '%s'?"), typed,
			 nearest.best);
}

static struct error *apply(struct preferences *preferences, enum setting_id id, const char *value)
{
	const char *const *words = words_of(id);
	unsigned int word = 0;

	/* An empty value leaves the default. */
	if (!*value && (words || id == SETTING_DELAY))
		return NULL;
	while (words && words[word] && strcasecmp(words[word], value) != 0)
		word++;
	if (words && !words[word])
		return unknown_word(value, words);

	bool *const flags[SETTING_COUNT] = {
		[SETTING_REVERSE] = &preferences->reverse,
		[SETTING_IDLE] = &preferences->show_idle,
		[SETTING_COMMAND_LINES] = &preferences->cmdlines,
		[SETTING_ASCII] = &preferences->ascii,
		[SETTING_MOUSE] = &preferences->mouse,
	};

	if (flags[id])
		*flags[id] = word % 2;
	else if (id == SETTING_VIEW)
		preferences->view = word;
	else if (id == SETTING_ROWS)
		preferences->tasks = SCOPE_PROCESS + word;
	else if (id == SETTING_THEME)
		preferences->theme = word;
	else if (id == SETTING_DELAY)
		return delay_parse(value, &preferences->delay_ns);
	else
		name_set(id == SETTING_SORT ? &preferences->sort : &preferences->set,
			 *value ? value : NULL);
	return NULL;
}

/* An event may hold slashes of its own, as cpu/event=1/ does; then blanks tell which divides. */
static const char *find_division(const char *text)
{
	const char *first = strchr(text, '/');

	if (first == strrchr(text, '/'))
		return first;
	for (const char *slash = first; slash; slash = strchr(slash + 1, '/'))
		if (slash > text && isblank((unsigned char)slash[-1]))
			return slash;
	return NULL;
}

/* EVENT / EVENT, and perhaps * FACTOR. */
static struct error *define_column(const char *name, const char *ratio)
{
	const char *times = strchrnul(ratio, '*'), *slash = find_division(ratio);
	char *end = NULL;
	double factor = *times ? strtod(times + 1, &end) : 1;
	AUTO_FREE char *above = text_trimmed(ratio, slash ? slash : ratio);
	AUTO_FREE char *below = text_trimmed(slash ? slash + 1 : times, times);

	if (!*above || !*below || strpbrk(above, " \t*[]") || strpbrk(below, " \t[]") ||
	    (end && *end) || !isfinite(factor) || factor <= 0)
		return error_new(ERROR_FORMAT,
				 _("a column is EVENT / EVENT, or EVENT / EVENT * 1000"));
	if (column_key_is_reserved(name))
		return error_new(ERROR_FORMAT, _("'%s' is a built-in column; choose another name"),
				 name);

	AUTO_FREE char *formula = xasprintf("%.17g * [%s] / [%s]", factor, above, below);

	metrics_define_for_user(name, formula);
	return NULL;
}

static void define_set(const char *name, const char *events)
{
	AUTO_VEC struct buffer list = { 0 };

	for (; *events; events++)
		if (!isblank((unsigned char)*events))
			buffer_add(&list, events, 1);
	event_set_define(name, buffer_text(&list));
}

/* The name in a key such as "set memory", if it begins with the keyword; else NULL. */
static const char *name_after(const char *key, const char *keyword)
{
	size_t length = strlen(keyword);

	if (strncasecmp(key, keyword, length) != 0 || !isblank((unsigned char)key[length]))
		return NULL;
	return key + length + strspn(key + length, " \t");
}

static struct error *read_definition(const char *set, const char *column, const char *value)
{
	const char *name = set ? set : column;

	if (!*name || name[strspn(name, NAME_CHARACTERS)] || strlen(name) > MOST_NAME_LENGTH)
		return error_new(ERROR_FORMAT, _("a name is up to %d letters, digits, _ and -"),
				 MOST_NAME_LENGTH);
	if (column)
		return define_column(column, value);
	if (!*value)
		return error_new(ERROR_FORMAT, _("the set '%s' has no events"), set);
	define_set(set, value);
	return NULL;
}

static struct error *read_line(struct preferences *preferences, const struct settings_line *line)
{
	const char *set = name_after(line->key, "set"), *column = name_after(line->key, "column");
	const char *keys[SETTING_COUNT + 3] = { "set NAME", "column NAME" };

	if (!line->value)
		return error_new(ERROR_FORMAT, _("a line is KEY = VALUE, or begins with #"));
	if (set || column)
		return read_definition(set, column, line->value);
	for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
		if (!strcasecmp(line->key, settings[id].key))
			return apply(preferences, id, line->value);
		keys[id + 2] = settings[id].key;
	}
	return unknown_word(line->key, keys);
}

void settings_load(struct preferences *preferences, struct note_list *mistakes)
{
	__attribute__((cleanup(settings_file_deinit))) struct settings_file file;
	CLEANUP(error_free) struct error *unreadable = settings_file_read(&file);

	*preferences = (struct preferences){ .tasks = SCOPE_PROCESS,
					     .delay_ns = DEFAULT_DELAY_NS,
					     .mouse = true };
	if (unreadable)
		notes_add(mistakes, "settings", "%s", unreadable->text);
	for (size_t i = 0; i < file.lines.count; i++) {
		const struct settings_line *line = &file.lines.items[i];
		CLEANUP(error_free)
		struct error *error = line->key ? read_line(preferences, line) : NULL;

		if (error)
			notes_add(mistakes, "settings", "%s:%zu: %s", file.path, i + 1,
				  error->text);
	}
}

void settings_apply_definitions(void)
{
	struct preferences preferences;
	struct note_list mistakes = { 0 };

	settings_load(&preferences, &mistakes);
	vec_foreach (mistake, &mistakes)
		message_print("%s", mistake->text);
	notes_deinit(&mistakes);
	preferences_deinit(&preferences);
}

/* The name of the file's set of these events, which is added if there is none. */
static char *keep_as_set(struct settings_file *file, const char *events)
{
	vec_foreach (line, &file->lines)
		if (line->value && name_after(line->key, "set") && !strcmp(line->value, events))
			return xstrdup(name_after(line->key, "set"));
	for (unsigned int number = 1;; number++) {
		AUTO_FREE char *key = xasprintf("set mine%u", number);

		if (settings_file_find(file, key))
			continue;
		settings_file_append(file, "%s", "");
		settings_file_append(file, "%s = %s", key, events);
		define_set(name_after(key, "set"), events);
		return xstrdup(name_after(key, "set"));
	}
}

static void store(struct settings_file *file, enum setting_id id, const char *value)
{
	const struct setting *setting = &settings[id];

	if (!settings_file_find(file, setting->key)) {
		settings_file_append(file, "%s", "");
		settings_file_append(file, "# %s", setting->comment);
		settings_file_append(file, "%s =", setting->key);
	} else if (id >= SETTING_THEME) {
		return; /* no key changes it, so the file knows best */
	}
	settings_line_change(settings_file_find(file, setting->key), value ? value : "");
}

struct error *settings_save(const struct preferences *preferences, char **path)
{
	__attribute__((cleanup(settings_file_deinit))) struct settings_file file;

	TRY(settings_file_read(&file));
	for (size_t i = 0; file.lines.count == i && i < ARRAY_SIZE(preamble); i++)
		settings_file_append(&file, "%s", preamble[i]);

	AUTO_FREE char *picked =
		preferences->events ? keep_as_set(&file, preferences->events) : NULL;
	AUTO_FREE char *delay = xasprintf("%.9g", ns_to_seconds(preferences->delay_ns));
	const char *const texts[SETTING_COUNT] = {
		[SETTING_SORT] = preferences->sort,
		[SETTING_DELAY] = delay,
		[SETTING_EVENTS] = picked ? picked : preferences->set,
	};
	const unsigned int words[SETTING_COUNT] = {
		[SETTING_VIEW] = preferences->view,
		[SETTING_ROWS] = preferences->tasks - SCOPE_PROCESS,
		[SETTING_REVERSE] = preferences->reverse,
		[SETTING_IDLE] = preferences->show_idle && !preferences->idle_is_implied,
		[SETTING_COMMAND_LINES] = preferences->cmdlines,
		[SETTING_THEME] = preferences->theme,
		[SETTING_ASCII] = preferences->ascii,
		[SETTING_MOUSE] = preferences->mouse,
	};

	for (enum setting_id id = 0; id < SETTING_COUNT; id++)
		store(&file, id, words_of(id) ? words_of(id)[words[id]] : texts[id]);
	TRY(settings_file_write(&file));
	*path = steal(file.path);
	return NULL;
}
