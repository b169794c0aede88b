/*
 * ramp: a quarter of the page faults come slowly, in trickle(), and the rest at once, in flood().
 * Sampled at a frequency, the period ramps up and trickle() gets most of the samples.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "workloads/workload.h"

#define TRICKLE_FAULTS 10000
#define ROUNDS_BETWEEN 150000

static volatile char *page;
static size_t page_size;

static void discard(void)
{
	if (madvise((void *)(uintptr_t)page, page_size, MADV_DONTNEED))
		err(1, "madvise");
}

__attribute__((noinline)) static void trickle(void)
{
	for (int i = 0; i < TRICKLE_FAULTS; i++) {
		*page = 1;
		discard();
		spin(ROUNDS_BETWEEN);
	}
}

__attribute__((noinline)) static void flood(void)
{
	for (int i = 0; i < 3 * TRICKLE_FAULTS; i++) {
		*page = 1;
		discard();
	}
}

int main(void)
{
	page_size = (size_t)sysconf(_SC_PAGESIZE);
	page = mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page == MAP_FAILED)
		err(1, "mmap");
	trickle();
	flood();
	return 0;
}
