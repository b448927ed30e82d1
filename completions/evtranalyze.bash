# shellcheck shell=bash
# The program knows its own words; where it offers none, a file's name is wanted.
_evtranalyze() {
	local rest=" $COMP_LINE" words=() piece
	# Bash also cuts words at = and :, so pieces that touch are joined again.
	for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
		[[ $rest != [[:space:]]* ]] || words+=('')
		words[-1]+=${piece//[\'\"]/}
		rest=${rest#*"$piece"}
	done
	piece=${words[-1]}
	[[ $piece != --*=* ]] || words=("${words[@]:0:${#words[@]}-1}" "${piece%%=*}" "${piece#*=}")
	mapfile -t COMPREPLY < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
}
complete -o default -F _evtranalyze evtranalyze
