/*
 * `evtranalyze --complete WORD...`, which every shell's completion runs. The words are those after
 * the program's name, up to the one being typed, which may be empty.
 */
#pragma once

/* Prints what the last word may become, one a line; nothing if it is a file's name. */
int print_completions(char *const *words);
