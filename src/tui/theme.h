/* Colours by role, and the glyphs that the locale allows. No meaning rests on colour alone. */
#pragma once

#include "tui/preferences.h"

#define HEAT_LEVELS 8
#define BAR_STEPS 8
#define SHADE_COUNT 5
#define CHART_TONES 3
#define FLAME_TONES 3
#define IPC_LEVELS 5
#define WAIT_KINDS 4

enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_DIM,
	STYLE_LABEL,
	STYLE_TITLE,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_BAD,
	STYLE_KERNEL,
	STYLE_HEADING,
	STYLE_SELECTED,
	STYLE_TAB,
	STYLE_BADGE,
	STYLE_BAR,
	STYLE_BAR_KEY,
	STYLE_CHART,				     /* from a chart's top to its foot */
	STYLE_SHADE = STYLE_CHART + CHART_TONES,     /* the parts of a stacked bar */
	STYLE_HEAT = STYLE_SHADE + SHADE_COUNT,	     /* from calm to alarming */
	STYLE_HEAT_TILE = STYLE_HEAT + HEAT_LEVELS,  /* the same, as a background */
	STYLE_FLAME = STYLE_HEAT_TILE + HEAT_LEVELS, /* tells neighbours in a flame graph apart */
	STYLE_FLAME_IPC = STYLE_FLAME + FLAME_TONES, /* from low to high */
	STYLE_FLAME_WAIT = STYLE_FLAME_IPC + IPC_LEVELS, /* in the order of the kinds' roles */
	STYLE_FLAME_NEUTRAL = STYLE_FLAME_WAIT + WAIT_KINDS,
	STYLE_FLAME_KERNEL,
	STYLE_FLAME_SELECTED,
	STYLE_MATCH,
	STYLE_COUNT,
};

struct glyphs {
	const char *rising[BAR_STEPS]; /* a cell filled from below */
	const char *bar, *half_bar;
	const char *shades[SHADE_COUNT];
	const char *descending, *ascending, *crumb, *branch, *ellipsis, *trough;
	const char *folded, *unfolded;
	const char *edge,
		*rule; /* where a flame graph's box begins, and how far it goes without colour */
};

extern const struct glyphs *glyphs;

/* Call once curses has started. */
void theme_init(const struct preferences *preferences);
bool theme_has_colour(void);
/* Makes curses draw in the style. */
void theme_use(enum style style);
