/* Unpacks a tar or a zip. */
#pragma once

#include "lib/input/input.h"
#include "lib/input/members.h"

/* Tells whether the input starts like a tar or a zip. */
bool input_is_archive(const struct input *input);
/*
 * Unpacks an archive. If it is damaged, this returns the files before the damage and sets *fault.
 */
struct members *members_of_archive(struct input *input, GError **fault, GError **err);
