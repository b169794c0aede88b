/* hostile [ROUNDS]: spins under a name that breaks careless parsers, quoting and terminals. */
#include <sys/prctl.h>

#include "workload.h"

int main(int argc, char **argv)
{
	prctl(PR_SET_NAME, "a) b,\"\n\033[31m\xe2\x82");
	spin(argument(argc, argv, 1, 0));
	return 0;
}
