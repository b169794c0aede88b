#include "file/stat/number.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

#define DIGITS "0123456789"
#define GROUP_DIGITS 3
/* As many as 64 bits hold. */
#define WHOLE_DIGITS_MAX 20
#define DECIMALS_MAX 17

/* Besides the obvious: narrow no-break and thin spaces, U+2019, and Latin-1's no-break space. */
static const char *const group_marks[] = {
	",", ".", " ", "'", "\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99", "\xa0",
};

static size_t take_digits(const char **text, double *value)
{
	size_t count = strspn(*text, DIGITS);

	for (size_t i = 0; i < count; i++)
		*value = *value * 10 + (*(*text)++ - '0');
	return count;
}

/* A mark and three digits, or in India two, when more groups follow. */
static bool starts_group(const char *text, const char *mark)
{
	size_t length = strlen(mark);

	while (strncmp(text, mark, length) == 0) {
		size_t digits = strspn(text + length, DIGITS);

		if (digits != 2 || *mark != ',')
			return digits == GROUP_DIGITS;
		text += length + digits;
	}
	return false;
}

static const char *find_group_mark(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(group_marks); i++)
		if (*text == *group_marks[i] && starts_group(text, group_marks[i]))
			return group_marks[i];
	return NULL;
}

static bool take_fraction(const char **text, struct number *number)
{
	double fraction = 0;

	if ((**text != '.' && **text != ',') || !strspn(*text + 1, DIGITS))
		return true;
	++*text;
	number->decimals = take_digits(text, &fraction);

	double scale = pow(10, (double)number->decimals);

	number->value = (number->value * scale + fraction) / scale;
	return number->decimals <= DECIMALS_MAX;
}

bool number_scan(const char **text, struct number *out)
{
	const char *at = *text;

	*out = (struct number){ 0 };

	size_t digits = take_digits(&at, &out->value), groups = 0;
	const char *mark = digits <= GROUP_DIGITS && out->value > 0 ? find_group_mark(at) : NULL;

	for (; mark && starts_group(at, mark); groups++) {
		at += strlen(mark);
		digits += take_digits(&at, &out->value);
	}
	if (!digits || digits > WHOLE_DIGITS_MAX || (mark && *at == *mark && strchr(".,", *at)) ||
	    !take_fraction(&at, out))
		return false;
	out->doubtful = groups == 1 && !out->decimals && strchr(".,", *mark);
	*text = at;
	return true;
}

bool decimal_scan(const char **text, struct number *out)
{
	const char *at = *text;

	*out = (struct number){ 0 };

	size_t digits = take_digits(&at, &out->value);

	if (!digits || digits > WHOLE_DIGITS_MAX || !take_fraction(&at, out))
		return false;
	*text = at;
	return true;
}

bool number_parse(const char *text, struct number *out)
{
	return number_scan(&text, out) && !*text;
}

bool decimal_parse(const char *text, struct number *out)
{
	return decimal_scan(&text, out) && !*text;
}
