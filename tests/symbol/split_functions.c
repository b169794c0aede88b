#include "split.h"

__attribute__((aligned(SPIN_CODE_SIZE))) void HOT(unsigned long steps)
{
	do
		__asm__ volatile("nop");
	while (--steps);
}

__attribute__((aligned(SPIN_CODE_SIZE))) void COLD(unsigned long steps)
{
	do
		__asm__ volatile("nop");
	while (--steps);
}
