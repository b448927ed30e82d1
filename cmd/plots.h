/* What -p writes: BASENAME*.svg, and the numbers behind them in BASENAME*.data. */
#pragma once

#include "cmd/cli.h"
#include "lib/analysis/question.h"

bool save_plots(const struct invocation *run, const struct question *question,
		const struct points *points, const char *basename, GError **err);
