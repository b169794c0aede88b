#include <sys/mman.h>

#include "lib/unit.h"
#include "records.h"

#define AUTO_DECODER __attribute__((cleanup(decoder_deinit)))
#define EVERY_FIELD                                                                     \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |  \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN)
#define EVERY_VALUE                                                                         \
	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | \
	 PERF_FORMAT_LOST)

static struct record decoded(const struct decoder *decoder, const struct buffer *bytes)
{
	struct record record;

	assert_true(record_decode(decoder, bytes->items, bytes->count, &record));
	assert_int_equal(record_time(decoder, bytes->items, bytes->count), record.time_ns);
	return record;
}

static void put_full_sample(struct decoder *decoder, struct buffer *bytes)
{
	add_attr(decoder, (struct perf_event_attr){ .sample_type = PERF_SAMPLE_IDENTIFIER }, 6);
	add_attr(decoder,
		 (struct perf_event_attr){ .sample_type = EVERY_FIELD,
					   .read_format = EVERY_VALUE | PERF_FORMAT_GROUP },
		 7);
	begin_record(bytes, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	PUT(bytes, 7, 0x1000, PAIR(10, 11), 5000, 0xadd, 7, 99, PAIR(3, 0), 250);
	PUT(bytes, 2, 900, 800, 41, 7, 1, 42, 8, 2);
	PUT(bytes, 3, PERF_CONTEXT_USER, 0x1000, 0x2000);
}

TEST(a_sample_with_every_field)
{
	AUTO_DECODER struct decoder decoder = { 0 };
	AUTO_VEC struct buffer bytes = { 0 };

	put_full_sample(&decoder, &bytes);

	struct record record = decoded(&decoder, &bytes);
	struct reading second = reading_at(&record.sample.readings, 1);

	assert_int_equal(record.attr, 1);
	assert_int_equal(record.sample.ip, 0x1000);
	assert_int_equal(record.pid, 10);
	assert_int_equal(record.tid, 11);
	assert_int_equal(record.time_ns, 5000);
	assert_int_equal(record.sample.address, 0xadd);
	assert_int_equal(record.cpu, 3);
	assert_int_equal(record.sample.period, 250);
	assert_int_equal(record.sample.readings.count, 2);
	assert_memory_equal(&second, (&(struct reading){ 42, 900, 800, 8, 2 }), sizeof(second));
	assert_int_equal(record.sample.callchain.count, 3);
	assert_int_equal(words_at(record.sample.callchain, 2), 0x2000);
}

TEST(every_truncation_is_refused)
{
	AUTO_DECODER struct decoder decoder = { 0 };
	AUTO_VEC struct buffer bytes = { 0 };
	struct record record;

	put_full_sample(&decoder, &bytes);
	for (size_t size = 1; size < bytes.count; size++) {
		AUTO_FREE char *exact = memcpy(xcalloc(1, size), bytes.items, size);

		assert_false(record_decode(&decoder, exact, size, &record));
	}
}

TEST(the_id_is_found_without_an_identifier)
{
	AUTO_DECODER struct decoder decoder = { 0 };
	AUTO_VEC struct buffer bytes = { 0 };
	struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU,
		.sample_period = 1000,
		.sample_id_all = 1,
	};

	add_attr(&decoder, attr, 20);
	attr.sample_period = 77;
	add_attr(&decoder, attr, 21);
	begin_record(&bytes, PERF_RECORD_SAMPLE, 0);
	PUT(&bytes, 0x1000, 123, 21, PAIR(1, 0));
	assert_int_equal(decoded(&decoder, &bytes).sample.period, 77);
	assert_int_equal(decoded(&decoder, &bytes).pid, NO_ID);

	begin_record(&bytes, PERF_RECORD_LOST_SAMPLES, 0);
	PUT(&bytes, 5, 124, 21, PAIR(1, 0));
	assert_int_equal(decoded(&decoder, &bytes).attr, 1);
	assert_int_equal(decoded(&decoder, &bytes).lost, 5);
	assert_int_equal(decoded(&decoder, &bytes).time_ns, 124);
}

TEST(a_sample_of_an_unknown_event_has_no_attribute)
{
	AUTO_DECODER struct decoder decoder = { 0 };
	AUTO_VEC struct buffer bytes = { 0 };

	put_full_sample(&decoder, &bytes);
	begin_record(&bytes, PERF_RECORD_SAMPLE, 0);
	PUT(&bytes, 1234);
	assert_int_equal(decoded(&decoder, &bytes).attr, NO_ID);
}

TEST(a_map_names_its_own_task_and_needs_a_whole_path)
{
	AUTO_DECODER struct decoder decoder = { 0 };
	AUTO_VEC struct buffer bytes = { 0 };
	struct record record;

	add_attr(&decoder,
		 (struct perf_event_attr){ .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
					   .sample_id_all = 1 },
		 1);
	begin_record(&bytes, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER);
	PUT(&bytes, PAIR(5, 6), 0x400000, 0x2000, 0x1000, PAIR(8, 1), 4711, 0, PAIR(PROT_EXEC, 0));
	put_text(&bytes, "/bin/with space");
	assert_false(record_decode(&decoder, bytes.items, bytes.count - 1, &record));
	PUT(&bytes, PAIR(70, 71), 900);
	record = decoded(&decoder, &bytes);
	assert_int_equal(record.pid, 5);
	assert_int_equal(record.time_ns, 900);
	assert_int_equal(record.mmap.mapping.offset, 0x1000);
	assert_int_equal(record.mmap.mapping.inode, 4711);
	assert_true(record.mmap.executable);
	assert_string_equal(record.mmap.mapping.path, "/bin/with space");
}

static void assert_inside(struct words words, const char *bytes, size_t size)
{
	if (words.count)
		assert_true((const char *)words.bytes + words.count * 8 <= bytes + size);
}

TEST(random_bytes_never_lead_outside_the_record)
{
	uint64_t seed = 1;
	int accepted = 0;

	for (int round = 0; round < 50000; round++) {
		AUTO_DECODER struct decoder decoder = { 0 };
		AUTO_VEC struct buffer bytes = { 0 };
		struct record record;

		add_attr(&decoder,
			 (struct perf_event_attr){ .sample_type = random_next(&seed),
						   .read_format = random_next(&seed),
						   .sample_id_all = round % 3 > 0 },
			 1);
		begin_record(&bytes, round % 2 ? PERF_RECORD_SAMPLE : (uint32_t)round / 2 % 24, 0);
		for (uint64_t words = random_next(&seed) % 24; words; words--) {
			uint64_t word = random_next(&seed);

			word >>= random_next(&seed) % 4 ? 62 : 0;
			PUT(&bytes, word);
		}

		AUTO_FREE char *exact = memcpy(xcalloc(1, bytes.count), bytes.items, bytes.count);

		if (!record_decode(&decoder, exact, bytes.count, &record) ||
		    record.type != PERF_RECORD_SAMPLE)
			continue;
		accepted++;
		assert_int_equal(record_time(&decoder, exact, bytes.count), record.time_ns);
		assert_inside(record.sample.callchain, exact, bytes.count);
		assert_inside(record.sample.readings.words, exact, bytes.count);
	}
	assert_in_range(accepted, 5000, 24000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_with_every_field),
		cmocka_unit_test(every_truncation_is_refused),
		cmocka_unit_test(the_id_is_found_without_an_identifier),
		cmocka_unit_test(a_sample_of_an_unknown_event_has_no_attribute),
		cmocka_unit_test(a_map_names_its_own_task_and_needs_a_whole_path),
		cmocka_unit_test(random_bytes_never_lead_outside_the_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
