/* A line on a terminal's standard error, while a trace takes more than a second to read. */
#pragma once

/* Starts the timer that draws the line, if standard error is a terminal. */
void progress_show(void);
/* Erases the line for good. Any thread may call it, and must before it prints anything. */
void progress_hide(void);
