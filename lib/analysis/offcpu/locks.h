/* The locks that threads contended for. */
#pragma once

#include "lib/analysis/analysis.h"
#include "lib/analysis/offcpu/lock_users.h"

/*
 * Returns a new array of the struct lock_usage of each kernel lock, and each futex that is used as
 * a lock, with the most time waited first. They belong to the run of locks_analysis, which has had
 * its pass.
 */
GPtrArray *locks_contended(const struct analysis_run *run);
