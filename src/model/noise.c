#include "model/noise.h"

#include <math.h>

#define FALSE_ALARM_CHANCE 0.05
#define LEAST_SHARE 1e-4
/*
 * Runs in a row meet the same load, clock and caches, so more of them do not average all noise
 * away. This part of their variance is taken to stay.
 */
#define DRIFT 0.25
/* And a machine's speed moves by so much between two series, however steady it is in each. */
#define SPEED_DRIFT 0.01
/* A few runs may well have the same number of samples, but one at each end is by chance. */
#define LEAST_SAMPLE_VARIANCE 2
/* Without a spread: how far the machine's speed, and one function's beside it, may have moved. */
#define MACHINE_NOISE 0.15
#define FUNCTION_NOISE 0.03
#define NEGLIGIBLE 0.01
#define TAIL_STEPS 64
#define MOST_FREEDOM 200 /* beyond which those steps are too coarse, and t is as good as normal */

/* The chance that Student's t is further from 0. With t = sqrt(freedom) tan(a), a's range ends. */
static double t_tails(double t, double freedom)
{
	double start = atan(t / sqrt(freedom)), step = (M_PI_2 - start) / TAIL_STEPS, sum = 0;

	for (int i = 0; i < TAIL_STEPS; i++)
		sum += step * pow(cos(start + (i + 0.5) * step), freedom - 1);
	return M_2_SQRTPI * sum * exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2));
}

static double square(double number)
{
	return number * number;
}

static bool exceeds(double difference, double variance, double chance)
{
	return difference > 0 && (variance <= 0 || erfc(difference / sqrt(2 * variance)) < chance);
}

/* Welch's test. A side without a spread is taken to vary as the other does. */
static bool exceeds_spread(struct estimate a, struct estimate b, double chance)
{
	if (a.count < 2)
		return exceeds_spread(b, a, chance);

	double a_error = square(a.stddev) * (1 / a.count + DRIFT);
	double b_error = b.count < 2 ? square(a.stddev) * (1 + DRIFT)
				     : square(b.stddev) * (1 / b.count + DRIFT);
	double drift = a.is_time ? SPEED_DRIFT * (a.mean + b.mean) / 2 : 0;
	double error = a_error + b_error + square(drift), difference = fabs(a.mean - b.mean);

	if (!exceeds(difference, error, chance))
		return false;
	if (a_error + b_error <= 0)
		return true;

	double freedom = b.count < 2 ? a.count - 1
				     : square(error) / (square(a_error) / (a.count - 1) +
							square(b_error) / (b.count - 1));

	/* A side that hardly has it shows, in each of its parts, that it does not come and go. */
	if (b.count >= 2 && fmin(a.mean, b.mean) < NEGLIGIBLE * fmax(a.mean, b.mean))
		freedom = fmax(freedom, a.count + b.count - 2);
	return t_tails(difference / sqrt(error), fmin(freedom, MOST_FREEDOM)) < chance;
}

/* The machine's speed can have changed at most as much as all other code seems to have. */
static bool exceeds_machine(struct estimate a, struct estimate b, double variance, double chance)
{
	double difference = fabs(a.mean - b.mean), mean = (a.mean + b.mean) / 2;
	double rest = (a.whole + b.whole) / 2 - mean;

	if (exceeds(difference, variance + square(MACHINE_NOISE * mean), chance))
		return true;
	return rest > mean / 2 &&
	       exceeds(difference - mean / rest * fabs((a.whole - a.mean) - (b.whole - b.mean)),
		       variance + square(FUNCTION_NOISE * mean), chance);
}

static double least_variance(struct estimate side)
{
	return side.count < 2 ? side.step * side.mean
			      : LEAST_SAMPLE_VARIANCE * square(side.step) * side.count;
}

enum significance noise_judge(struct estimate before, struct estimate now, double share)
{
	double chance = FALSE_ALARM_CHANCE * fmax(share, LEAST_SHARE);
	double difference = fabs(now.mean - before.mean);
	double variance = (before.step + now.step) * (before.mean + now.mean) / 2; /* Poisson's */

	if (before.count >= 2 || now.count >= 2)
		return exceeds(difference, least_variance(before) + least_variance(now), chance) &&
				       exceeds_spread(before, now, chance)
			       ? SIGNIFICANCE_REAL
			       : SIGNIFICANCE_NOISE;
	if (before.step <= 0 || now.step <= 0)
		return SIGNIFICANCE_UNKNOWN;
	if (!exceeds(difference, variance, chance))
		return SIGNIFICANCE_NOISE;
	return exceeds_machine(before, now, variance, chance) ? SIGNIFICANCE_REAL
							      : SIGNIFICANCE_UNKNOWN;
}
