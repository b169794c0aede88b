#include "tui/theme.h"

#include <curses.h>
#include <langinfo.h>

#define OWN (-1) /* the terminal's own foreground or background */
#define RICH_COLOURS 256

struct colours {
	short foreground, background;
};

struct look {
	struct colours dark, light; /* of 256 */
	struct colours basic;	    /* of 8 */
	attr_t coloured, mono;
};

#define INK(dark, light, basic, coloured, mono)                               \
	{                                                                     \
		{ dark, OWN }, { light, OWN }, { basic, OWN }, coloured, mono \
	}
#define TILE(dark, light, basic, mono)                                              \
	{                                                                           \
		{ 16, dark }, { 16, light }, { COLOR_BLACK, basic }, A_NORMAL, mono \
	}
#define HEAT(level, dark, light, basic)                                     \
	[STYLE_HEAT + level] = INK(dark, light, basic, A_NORMAL, A_NORMAL), \
		      [STYLE_HEAT_TILE + level] = TILE(dark, dark, basic, A_NORMAL)

/* The dark inks are mid-tones: most terminals do not say what their background is. */
static const struct look looks[STYLE_COUNT] = {
	[STYLE_PLAIN] = INK(OWN, OWN, OWN, A_NORMAL, A_NORMAL),
	[STYLE_STRONG] = INK(OWN, OWN, OWN, A_BOLD, A_BOLD),
	[STYLE_DIM] = INK(244, 243, OWN, A_NORMAL, A_DIM),
	[STYLE_LABEL] = INK(37, 24, COLOR_CYAN, A_NORMAL, A_NORMAL),
	[STYLE_TITLE] = INK(38, 25, COLOR_CYAN, A_BOLD, A_BOLD),
	[STYLE_GOOD] = INK(71, 28, COLOR_GREEN, A_NORMAL, A_NORMAL),
	[STYLE_WARNING] = INK(172, 130, COLOR_YELLOW, A_NORMAL, A_NORMAL),
	[STYLE_BAD] = INK(203, 160, COLOR_RED, A_BOLD, A_BOLD),
	[STYLE_KERNEL] = INK(134, 90, COLOR_MAGENTA, A_NORMAL, A_NORMAL),
	[STYLE_CHART] = INK(38, 32, COLOR_CYAN, A_NORMAL, A_NORMAL),
	INK(31, 74, COLOR_CYAN, A_NORMAL, A_NORMAL),
	INK(24, 117, COLOR_CYAN, A_NORMAL, A_NORMAL),
	[STYLE_BAR] = { { 252, 237 },
			{ 16, 253 },
			{ COLOR_BLACK, COLOR_CYAN },
			A_NORMAL,
			A_REVERSE },
	[STYLE_BAR_KEY] = { { 81, 237 },
			    { 25, 253 },
			    { COLOR_WHITE, COLOR_CYAN },
			    A_BOLD,
			    A_REVERSE | A_BOLD },
	[STYLE_HEADING] = TILE(71, 151, COLOR_GREEN, A_BOLD | A_UNDERLINE),
	[STYLE_SELECTED] = TILE(74, 153, COLOR_CYAN, A_REVERSE),
	[STYLE_TAB] = TILE(71, 151, COLOR_GREEN, A_REVERSE),
	[STYLE_BADGE] = TILE(214, 221, COLOR_YELLOW, A_REVERSE | A_BOLD),
	[STYLE_SHADE] = INK(71, 28, COLOR_GREEN, A_NORMAL, A_NORMAL),
	INK(134, 90, COLOR_MAGENTA, A_NORMAL, A_NORMAL),
	INK(214, 130, COLOR_YELLOW, A_NORMAL, A_NORMAL),
	INK(203, 160, COLOR_RED, A_NORMAL, A_NORMAL),
	INK(68, 32, COLOR_BLUE, A_NORMAL, A_NORMAL),
	HEAT(0, 66, 66, COLOR_CYAN),
	HEAT(1, 72, 29, COLOR_GREEN),
	HEAT(2, 71, 28, COLOR_GREEN),
	HEAT(3, 107, 64, COLOR_GREEN),
	HEAT(4, 143, 100, COLOR_YELLOW),
	HEAT(5, 178, 136, COLOR_YELLOW),
	HEAT(6, 208, 166, COLOR_RED),
	HEAT(7, 203, 160, COLOR_RED),
	[STYLE_FLAME] = TILE(215, 216, COLOR_YELLOW, A_NORMAL),
	TILE(221, 222, COLOR_YELLOW, A_NORMAL),
	TILE(179, 223, COLOR_YELLOW, A_NORMAL),
	[STYLE_FLAME_IPC] = TILE(203, 210, COLOR_RED, A_NORMAL),
	TILE(215, 216, COLOR_YELLOW, A_NORMAL),
	TILE(186, 229, COLOR_GREEN, A_NORMAL),
	TILE(114, 151, COLOR_GREEN, A_NORMAL),
	TILE(75, 117, COLOR_CYAN, A_NORMAL),
	[STYLE_FLAME_WAIT] = TILE(221, 222, COLOR_YELLOW, A_NORMAL),
	TILE(114, 151, COLOR_GREEN, A_NORMAL),
	TILE(203, 210, COLOR_RED, A_NORMAL),
	TILE(75, 117, COLOR_CYAN, A_NORMAL),
	[STYLE_FLAME_NEUTRAL] = TILE(247, 252, COLOR_WHITE, A_NORMAL),
	[STYLE_FLAME_KERNEL] = TILE(146, 189, COLOR_CYAN, A_NORMAL),
	[STYLE_FLAME_SELECTED] = { { 231, 25 },
				   { 231, 25 },
				   { COLOR_WHITE, COLOR_BLUE },
				   A_BOLD,
				   A_REVERSE },
	[STYLE_MATCH] = TILE(213, 213, COLOR_MAGENTA, A_BOLD | A_UNDERLINE),
};

static const struct glyphs unicode = {
	.rising = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	.bar = "■",
	.half_bar = "▪",
	.shades = { "■", "▤", "▨", "▣", "□" },
	.descending = "▾",
	.ascending = "▴",
	.crumb = "›",
	.branch = "└",
	.ellipsis = "…",
	.trough = "·",
	.folded = "▸",
	.unfolded = "▾",
	.edge = "│",
	.rule = "─",
};

static const struct glyphs ascii = {
	.rising = { "_", ".", ":", "-", "=", "+", "*", "#" },
	.bar = "|",
	.half_bar = ":",
	.shades = { "R", "S", "F", "B", "T" },
	.descending = "v",
	.ascending = "^",
	.crumb = ">",
	.branch = "`",
	.ellipsis = "$",
	.trough = ".",
	.folded = "+",
	.unfolded = "-",
	.edge = "|",
	.rule = "-",
};

const struct glyphs *glyphs = &ascii;
static attr_t attributes[STYLE_COUNT];
static bool coloured;

static enum theme detect_theme(void)
{
	const char *no_colour = getenv("NO_COLOR"), *colours = getenv("COLORFGBG");
	const char *background = colours ? strrchr(colours, ';') : NULL;

	if (no_colour && *no_colour)
		return THEME_MONO;
	if (background && (!strcmp(background, ";7") || !strcmp(background, ";15")))
		return THEME_LIGHT;
	return THEME_DARK;
}

static struct colours colours_of(const struct look *look, enum theme theme)
{
	if (COLORS >= RICH_COLOURS)
		return theme == THEME_LIGHT ? look->light : look->dark;
	/* Cyan and yellow ink are hard to read on white. */
	if (theme == THEME_LIGHT && look->basic.foreground == COLOR_CYAN)
		return (struct colours){ COLOR_BLUE, OWN };
	if (theme == THEME_LIGHT && look->basic.foreground == COLOR_YELLOW)
		return (struct colours){ COLOR_MAGENTA, OWN };
	return look->basic;
}

void theme_init(const struct preferences *preferences)
{
	enum theme theme = preferences->theme == THEME_AUTO ? detect_theme() : preferences->theme;

	coloured = theme != THEME_MONO && has_colors() && start_color() == OK &&
		   use_default_colors() == OK;
	glyphs = !preferences->ascii && !strcmp(nl_langinfo(CODESET), "UTF-8") ? &unicode : &ascii;
	for (int style = 0; style < STYLE_COUNT; style++) {
		struct colours colours = colours_of(&looks[style], theme);

		attributes[style] = looks[style].mono;
		if (!coloured || (colours.foreground == OWN && colours.background == OWN))
			continue;
		init_pair((short)style, colours.foreground, colours.background);
		attributes[style] = looks[style].coloured | (attr_t)COLOR_PAIR(style);
	}
}

bool theme_has_colour(void)
{
	return coloured;
}

void theme_use(enum style style)
{
	wattrset(stdscr, (int)attributes[style]);
}
