/*
 * A fuzzer's inputs are small, and would never fill a batch or a block of the usual size. Its
 * build takes the second size, so that they reach the code that starts the next one.
 */
#pragma once

#ifdef FUZZING
#define SMALLER_IF_FUZZING(usual, small) (small)
#else
#define SMALLER_IF_FUZZING(usual, small) (usual)
#endif
