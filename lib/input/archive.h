/* Unpacks a tar or a zip. */
#pragma once

#include "lib/input/input.h"
#include "lib/input/members.h"

bool input_is_archive(const struct input *input);
/* An archive that is damaged gives what comes before that, and sets *fault. */
struct members *members_of_archive(struct input *input, GError **fault, GError **err);
