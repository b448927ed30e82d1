# shellcheck shell=bash
# confined ARGUMENT...: evtranalyze with 10 s of CPU time, files of 300 MB and, unless a sanitizer
# has no room to start there, 200 MB of address space above what it starts with. Prints the status.
confined() {
	local least=40000 status=0
	until ((least > 400000)) || (ulimit -v $least && evtranalyze --version) >/dev/null 2>&1; do
		least=$((least * 3 / 2))
	done 2>/dev/null
	(
		ulimit -c 0 -t 10 -f 300000
		((least > 400000)) || ulimit -v $((least + 200000))
		EVTRANALYZE_THREADS=1 ASAN_OPTIONS+=:max_allocation_size_mb=200 evtranalyze "$@"
	) || status=$?
	echo "status $status"
}

# le SIZE NUMBER...: each as so many bytes, the lowest first.
le() {
	local number place
	for number in "${@:2}"; do
		for ((place = 0; place < $1; place++)); do
			printf %b "\\0$(printf %o $((number >> 8 * place & 255)))"
		done
	done
}
