/* pages [PAGES [PERIOD_MS]]: one minor fault a page; with a period, again in each, for ever. */
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

__attribute__((noinline)) static void touch(size_t pages)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), size = pages * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page)
		((volatile char *)memory)[at] = 1;
	munmap(memory, size);
}

int main(int argc, char **argv)
{
	size_t pages = (size_t)argument(argc, argv, 1, 50000);
	uint64_t period_ms = argument(argc, argv, 2, 0);

	for (;;) {
		touch(pages);
		if (!period_ms)
			return 0;
		pace(period_ms);
	}
}
