/* The library reads only whole files in a folder, so a child is given a link to each, or a copy. */
#pragma once

#include "lib/read/ctf/child.h"

/* Puts the task's metadata in its folder, and each range under its index. Fails if it cannot. */
bool child_folder_fill(const struct child_task *task);
