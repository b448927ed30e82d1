#!/bin/bash
# Sourced by a test that records. Afterwards `record ARGUMENT...` is `evtranalyze record` as an
# ordinary user, even if the test runs as root, and `as-user COMMAND...` is any command as that user.
# Wake-ups are left out even where that user could have them, as they are read from every CPU.
# The test is skipped where the kernel forbids perf_event_open.

# That user may not be able to reach the build, or this folder by its full path.
chmod 777 .
mkdir bin
cp "$(command -v evtranalyze)" "$(command -v workload)" "$SOURCE/tests/library-leaks" bin
become=
[ "$(id -u)" != 0 ] || become='setpriv --reuid=65534 --regid=65534 --clear-groups'
cat >bin/as-user <<END
#!/bin/sh
export PATH=bin:/usr/bin:/bin LSAN_OPTIONS=suppressions=bin/library-leaks:print_suppressions=0
exec $become "\$@"
END
printf '#!/bin/sh\nexec bin/as-user evtranalyze record --no-wakeups "$@"\n' >bin/record
chmod -R a+rx bin
PATH=bin:$PATH

if { record -q -o /dev/null true 2>&1 || true; } | grep 'the kernel forbids perf_event_open' >&2; then
	exit 77
fi

# until_true COMMAND...: waits for it, for at most 20 seconds.
until_true() {
	for _ in $(seq 400); do
		"$@" 2>/dev/null && return
		sleep 0.05
	done
	echo "gave up on: $*" >&2
	return 1
}

# has_thread TRACE NAME
has_thread() {
	evtranalyze -f "$1" show | grep "name=$2" >/dev/null
}
