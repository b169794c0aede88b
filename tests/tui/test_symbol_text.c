#include <locale.h>

#include "base/symbol_text.h"
#include "base/text.h"
#include "lib/unit.h"

#define VECTOR "std::vector<std::pair<int, long>, std::allocator<std::pair<int, long> > >"

TEST(a_name_keeps_its_end)
{
	static const struct {
		const char *name;
		size_t width;
		const char *fitted;
	} cases[] = {
		{ "memcpy", 6, "memcpy" },
		{ VECTOR "::at(unsigned long)", 75,
		  "std::vector<std::pair<..>, std::allocator<..> >::at(unsigned long)" },
		{ VECTOR "::at(unsigned long)", 40, "std::vector<..>::at(unsigned long)" },
		{ VECTOR "::at(unsigned long)", 30, "std::vector<..>::at(..)" },
		{ VECTOR "::at(unsigned long)", 10, "..::at(..)" },
		{ "std::operator<< <std::char_traits<char> >()", 30, "std::operator<< <..>()" },
		{ "<alloc::Vec<String> as Drop>::drop", 32, "<alloc::Vec<..> as Drop>::drop" },
		{ "net/http.(*conn).serve", 17, "..p.(*conn).serve" },
		{ "unbalanced<<<name", 8, "..<<name" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_VEC struct buffer out = { 0 };

		symbol_put_fitted(&out, cases[i].name, cases[i].width);
		assert_string_equal(buffer_text(&out), cases[i].fitted);
	}
}

TEST(any_name_fits_any_width)
{
	static const char *const parts[] = { "<",  ">",		"(",  ")",   "a",
					     "::", "operator<", "数", "\xe2" };
	uint64_t seed = 1;

	setlocale(LC_CTYPE, "C.UTF-8");
	for (int round = 0; round < 5000; round++) {
		AUTO_VEC struct buffer name = { 0 }, out = { 0 };
		size_t width = random_next(&seed) % 30;

		for (int i = 0; i < 20; i++)
			buffer_puts(&name, parts[random_next(&seed) % ARRAY_SIZE(parts)]);
		symbol_put_fitted(&out, name.items, width);
		assert_in_range(text_width(buffer_text(&out)), 0, width);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_keeps_its_end),
		cmocka_unit_test(any_name_fits_any_width),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
