/* A program may run with standard input, output or error closed. Were one of our descriptors to take such a number,
 * the program's output would land in it. */
#pragma once

/* Fills the closed ones with descriptors that refuse reading and writing, as closed ones do; and frees them again. */
void standard_descriptors_reserve(void);
void standard_descriptors_release(void);

/* Gives a new descriptor a number above those three, or closes it and returns -1. -1 passes through. */
int descriptor_raise(int descriptor);
