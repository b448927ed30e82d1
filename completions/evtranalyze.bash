# shellcheck shell=bash
# The program knows its own words; where it offers none, a file's name is wanted.
_evtranalyze() {
	mapfile -t COMPREPLY < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _evtranalyze evtranalyze
