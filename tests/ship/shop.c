/* The slow program of the README's session: its hash table has too few buckets. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define CUSTOMERS 100000
#define BUCKETS 1024

struct customer {
	struct customer *next;
	long id;
	char receipt[48];
};

static struct customer *buckets[BUCKETS];

static void add_customer(long id)
{
	struct customer *customer = calloc(1, sizeof(*customer));

	if (!customer)
		err(1, "cannot add a customer");
	customer->id = id;
	customer->next = buckets[id % BUCKETS];
	buckets[id % BUCKETS] = customer;
}

static __attribute__((noinline)) struct customer *find_customer(long id)
{
	struct customer *customer = buckets[id % BUCKETS];

	while (customer->id != id)
		customer = customer->next;
	return customer;
}

int main(void)
{
	for (long id = 0; id < CUSTOMERS; id++)
		add_customer(id);
	for (long order = 0;; order++) {
		struct customer *customer = find_customer(random() % CUSTOMERS);

		snprintf(customer->receipt, sizeof(customer->receipt), "order %ld", order);
	}
}
