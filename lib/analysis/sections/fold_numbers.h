/* Sections whose names differ only in their numbers, such as "request 11", share a row. */
#pragma once

/* Copies a name with a '*' for each number or hash. `folded` needs as much room as the name. */
void fold_numbers(const char *name, char *folded);
