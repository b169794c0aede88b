/* loop [ROUNDS]: two user-mode instructions a round, in the function spin. */
#include "workload.h"

int main(int argc, char **argv)
{
	spin(argument(argc, argv, 1, 0));
	return 0;
}
