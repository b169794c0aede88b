/* Containers and text. */
#include <locale.h>

#include "base/ids.h"
#include "base/table.h"
#include "base/text.h"
#include "lib/unit.h"

TEST(a_table_agrees_with_an_array)
{
	static bool held[512];
	struct table table = { 0 };
	uint64_t seed = 3;

	for (int round = 0; round < 50000; round++) {
		uint64_t key = random_next(&seed) % ARRAY_SIZE(held);

		assert_ptr_equal(table_get(&table, key), held[key] ? &held[key] : NULL);
		if (held[key])
			table_take(&table, key);
		else
			table_add(&table, key, &held[key]);
		held[key] = !held[key];
	}
	table_foreach (const bool *, item, &table)
		assert_true(*item);
	table_deinit(&table);
}

TEST(id_lists_are_sorted_and_bounded)
{
	static const char *const malformed[] = { "3-1", "1-",	      "-1",	   "a",
						 "1;2", "0-99999999", "4294967296" };
	AUTO_VEC struct id_list ids = { 0 };
	AUTO_VEC struct buffer text = { 0 };

	assert_true(id_list_parse(&ids, "8, 0-3,2\n"));
	id_list_format(&ids, &text);
	assert_string_equal(text.items, "0-3,8");
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		assert_false(id_list_parse(&ids, malformed[i]));
}

TEST(names_lose_what_a_terminal_would_obey)
{
	AUTO_VEC struct buffer text = { 0 };

	text_put_clean_utf8(&text, "a\x1b[m\xc2\x9bz\xc3\xa9\U0010ffff");
	assert_string_equal(text.items, "a\ufffd[m\ufffdz\u00e9\U0010ffff");
}

TEST(what_is_not_utf8_is_replaced)
{
	/* Cut short, overlong, a surrogate, beyond Unicode, and a lone tail. */
	static const char *const invalid[] = { "\xe2\x82", "\xc0\xaf", "\xed\xa0\x80",
					       "\xf4\x90\x80\x80", "\x80" };

	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++) {
		AUTO_FREE char *name = xasprintf("%sz", invalid[i]);
		const char *rest = name;

		assert_int_equal(text_next(&rest), REPLACEMENT_CHARACTER);
		assert_string_equal(rest, "z");
	}
}

TEST(width_is_in_cells)
{
	AUTO_VEC struct buffer text = { 0 };

	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	assert_int_equal(text_width("\u65e5\u672c\u00e9"), 5);
	assert_int_equal(text_put_printable(&text, "\u65e5\u672c", 3), 2);
	setlocale(LC_CTYPE, "C");
	buffer_clear(&text);
	text_put_printable(&text, "\u00e9\n", 9);
	assert_string_equal(text.items, "??");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_table_agrees_with_an_array),
		cmocka_unit_test(id_lists_are_sorted_and_bounded),
		cmocka_unit_test(names_lose_what_a_terminal_would_obey),
		cmocka_unit_test(what_is_not_utf8_is_replaced),
		cmocka_unit_test(width_is_in_cells),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
