/*
 * Any bytes are a script for a small machine, and what the machine does is a well-formed text
 * trace. So chance reaches the analyses, where a change to a trace's bytes stops at its reader.
 *
 *	byte 0		how often an event contradicts the ones before it, from never to often
 *	byte 1		how often the script is repeated, and which events the trace lacks
 *	then five bytes for each action: the pause before it, its kind, and three of details
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#define SCRIPT_HEAD_SIZE 2
#define SCRIPT_ACTION_SIZE 5

/* The caller frees the trace. */
GString *scripted_machine_trace(const uint8_t *script, size_t size);
