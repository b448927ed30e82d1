/* A line on a terminal's standard error, while a trace takes more than a second to read. */
#pragma once

void progress_show(void);
/* Erases the line, for good; call it before anything else is printed. Any thread. */
void progress_hide(void);
