/* A live profile in which old samples count for less and less. */
#pragma once

#include "model/frame.h"

#define FADE_HALF_LIFE_SECONDS 3.0

/*
 * A new frame: the interval, plus the last result of this function, which may be NULL, aged by
 * the interval. Time fades with the counts, so rates and shares stay true. Losses do not fade.
 */
struct frame *fade(const struct frame *before, const struct frame *interval);
