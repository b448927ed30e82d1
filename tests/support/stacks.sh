#!/usr/bin/env bash
# For golden tests about naming frames. It skips the test in a build that cannot read ELF or demangle.

export STACKS=$FIXTURES/stacks
export HOME=$PWD/home
unset PERF_BUILDID_DIR

grep -qa dwarf_getcfi_elf "$(command -v evtranalyze)" || exit 77
grep -qa '(anonymous namespace)' "$(command -v evtranalyze)" || exit 77

# user_frames TRACE OPTION...: each folded stack, without its time and the kernel's frames.
user_frames() {
	evtranalyze -f "$1" export folded "${@:2}" 2>/dev/null | sed -E 's/;(entry_SYSCALL|\[kernel|0xffff).*//; s/ [0-9]+$//'
}
