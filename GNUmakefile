# make            build build/evtranalyze
# make deps GOAL  install the Debian or Ubuntu packages that GOAL needs, and then make it
# make demo       draw a recorded trace
# make check      run the tests: plain, under ASan and UBSan, and for races under TSan
# make check-browser  try the report in headless Chromium and Firefox
# make check-install  install from the package, the tarball and a clone
# make check-ports  test on armhf and arm64, or on the PORTS that tests/ports/run knows
# make fuzz       fuzz each parser, with clang, for FUZZ_SECONDS
# make lint       clang-format, clang-tidy, shellcheck, mandoc, strict warnings and the order of folders
# make bench      time each job beside its peer; CORPUS=DIR adds the large recordings in DIR
# make install    or uninstall, with PREFIX and DESTDIR
# make dist       a source tarball; make deb, a Debian package

VERSION := 0.2.0
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g -flto=auto
PKG_CONFIG ?= pkg-config
SYSTEM ?= $(shell uname -s)
MAKEFLAGS += --no-print-directory

ifneq ($(filter deps,$(MAKECMDGOALS)),)

# What can be built depends on what is installed, so the other goals get a make of their own.
GOALS := $(filter-out deps,$(MAKECMDGOALS))
.PHONY: deps $(GOALS)
deps:
	@scripts/install-packages $(GOALS)
	@$(if $(GOALS),$(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) $(GOALS))
$(GOALS): deps
	@:

else

find = $(sort $(shell find $1 -name '$2'))

REQUIRED := glib-2.0 libarchive libzstd zlib cairo libxml-2.0 librsvg-2.0
# If one of these is missing, or is named in WITHOUT, the files that need it are left out.
OPTIONAL := babeltrace2 yajl libdw libiberty sqlite3 libseccomp
NEED_babeltrace2 := lib/read/ctf/%
NEED_yajl := lib/read/statemap/% tests/tools/bare-yajl.c
NEED_libdw := lib/symbols/elf_file.c lib/symbols/dwarf_expression.c
NEED_sqlite3 := lib/export/sqlite/%
# Everything else is POSIX.
FOR_LINUX := lib/record/% cmd/record% %_linux.c tests/tools/workload.c tests/tools/replay-flight.c \
	tests/unit/hybrid.c tests/fuzz/%
FOR_OTHERS := cmd/no_record.c %_posix.c

# libiberty, the demangler, is a static library that pkg-config does not know.
exists = $(if $(filter libiberty,$1),$(CC) $(CPPFLAGS) -E -include libiberty/demangle.h - </dev/null >/dev/null 2>&1,$(PKG_CONFIG) --exists $1)
FOUND := $(foreach library,$(filter-out $(WITHOUT),$(OPTIONAL)),$(shell $(call exists,$(library)) && echo $(library)))
PACKAGES := $(REQUIRED) $(filter-out libiberty,$(FOUND))
LEFT_OUT := $(foreach library,$(filter-out $(FOUND),$(OPTIONAL)),$(NEED_$(library))) \
	$(if $(filter Linux,$(SYSTEM)),$(FOR_OTHERS),$(FOR_LINUX))
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
LIBRARY_LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES)) $(if $(filter libiberty,$(FOUND)),-liberty) -lm

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings
# Joining neighbouring stores into vectors makes the model stall on store forwarding.
PROJECT_CFLAGS := -std=c11 -pthread -fno-tree-slp-vectorize -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION=\"$(VERSION)\" \
	$(if $(filter Darwin,$(SYSTEM)),-include lib/base/darwin.h) \
	-include lib/base/oldest_glib.h $(FOUND:%=-DHAVE_%) -I. -I$(BUILD) $(LIBRARY_CFLAGS) $(WARNINGS)
COMPILE := $(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS)
LINK := $(CC) -pthread $(CFLAGS) -Wl,$(if $(filter Darwin,$(SYSTEM)),-dead_strip_dylibs,--as-needed) $(LDFLAGS)

C_FILES := $(call find,cmd lib render tests,*.[ch])
SOURCES := $(filter-out $(LEFT_OUT),$(filter %.c,$(C_FILES)))
objects = $(patsubst %.c,$(BUILD)/%.o,$(filter $1,$(SOURCES)))
UNIT_TESTS := $(basename $(call objects,tests/unit/%))
TEST_TOOLS := $(basename $(call objects,tests/tools/%))
# Data that is compiled in: #include "PATH.inc" gives the bytes of PATH.
EMBEDDED := $(patsubst %,$(BUILD)/%.inc,$(foreach kind,rules fields js css,$(call find,lib render,*.$(kind))))
SCRIPTS = .ci/run completions/*.bash $(shell grep -rlE '^.!.*(/| )(ba)?sh$$' scripts tests)

.PHONY: all demo objects programs sanitized thread-sanitized check check-browser check-install check-ports fuzz lint format bench pictures install \
	uninstall dist deb clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/evtranalyze

# Changes only when the compiler's flags do.
$(BUILD)/flags: export FLAGS = $(COMPILE) $(LINK)
$(BUILD)/flags: FORCE
	@$(PKG_CONFIG) --exists $(REQUIRED) || { echo "A library is missing: run make deps" >&2; exit 1; }
	@mkdir -p $(@D)
	@echo "$$FLAGS" | cmp -s - $@ || echo "$$FLAGS" >$@

$(BUILD)/%.inc: %
	@mkdir -p $(@D)
	@od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/%.o: %.c $(BUILD)/flags | $(EMBEDDED)
	@mkdir -p $(@D)
	@echo cc $<
	@$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/libevtranalyze.a: $(call objects,lib/% render/%)
$(BUILD)/libsupport.a: $(call objects,tests/support/%)
$(BUILD)/libevtranalyze.a $(BUILD)/libsupport.a:
	@rm -f $@
	@$(AR) qcsT $@ $^

$(BUILD)/evtranalyze: $(call objects,cmd/% lib/% render/%)
	@echo ld $@
	@$(LINK) -o $@ $^ $(LIBRARY_LIBS)

$(UNIT_TESTS): TEST_LIBS = $(shell $(PKG_CONFIG) --libs cmocka)
$(UNIT_TESTS) $(TEST_TOOLS): %: %.o $(BUILD)/libsupport.a $(BUILD)/libevtranalyze.a
	@echo ld $@
	@$(LINK) -o $@ $^ $(LIBRARY_LIBS) $(TEST_LIBS)

demo: $(BUILD)/evtranalyze
	$< -f fixtures/linux/request.dat stats
	$< -f fixtures/linux/request.dat why -o $(BUILD)/demo.svg
	@echo "Open $(BUILD)/demo.svg in a browser."

pictures: $(BUILD)/evtranalyze
	scripts/draw-pictures $<

objects: $(call objects,cmd/% lib/% render/%)

programs: $(BUILD)/evtranalyze $(UNIT_TESTS) $(TEST_TOOLS)

sanitized:
	@$(MAKE) programs BUILD=$(BUILD)/sanitized \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'

thread-sanitized:
	@$(MAKE) $(BUILD)/thread-sanitized/evtranalyze BUILD=$(BUILD)/thread-sanitized \
		CFLAGS='-O1 -g -fsanitize=thread'

check: programs sanitized thread-sanitized
	@RACE_DETECTOR=$(abspath $(BUILD))/thread-sanitized/evtranalyze tests/run $(BUILD) $(BUILD)/sanitized

check-browser: $(BUILD)/evtranalyze $(TEST_TOOLS)
	@tests/browser/run $(BUILD)

check-install:
	@tests/install/run $(BUILD)

PORTS ?= armhf arm64
check-ports:
	@for port in $(PORTS); do tests/ports/run $(BUILD)/ports $$port || exit; done

FUZZ_SECONDS ?= 300
fuzz:
	@tests/fuzz/run $(FUZZ_SECONDS)

LINTED := $(patsubst %.c,$(BUILD)/lint/%.ok,$(sort $(SOURCES) $(filter $(FOR_OTHERS),$(C_FILES))))

$(BUILD)/lint/%.ok: %.c .clang-tidy | $(EMBEDDED)
	@mkdir -p $(@D)
	@echo lint $<
	@$(CC) $(PROJECT_CFLAGS) -O2 -Werror -MMD -MP -MT $@ -MF $(@:.ok=.d) -c -o /dev/null $<
	@clang-tidy --quiet $< -- $(PROJECT_CFLAGS) -fno-caret-diagnostics
	@touch $@

lint: $(LINTED)
	@clang-format --dry-run --Werror $(C_FILES)
	scripts/check-layers
	shellcheck $(SCRIPTS)
	mandoc -Tlint -Wwarning man/*.[1-9]

format:
	@clang-format -i $(C_FILES)

bench: $(BUILD)/evtranalyze $(TEST_TOOLS)
	@tests/bench/run $(BUILD) $(CORPUS)

# Each entry is FILE:PLACE, the place being under the prefix.
INSTALLED_DATA := $(foreach page,$(wildcard man/*.[1-9]),$(page):share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page))) \
	completions/evtranalyze.bash:share/bash-completion/completions/evtranalyze \
	completions/_evtranalyze:share/zsh/site-functions/_evtranalyze \
	completions/evtranalyze.fish:share/fish/vendor_completions.d/evtranalyze.fish \
	lib/analysis/offcpu/linux.rules:share/evtranalyze/linux.rules

install: $(BUILD)/evtranalyze
	umask 022 && mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 $< "$(DESTDIR)$(PREFIX)/bin/evtranalyze"
	@umask 022 && for entry in $(INSTALLED_DATA); do place="$(DESTDIR)$(PREFIX)/$${entry#*:}"; \
		mkdir -p "$${place%/*}" && install -v -m 644 "$${entry%%:*}" "$$place" || exit; done

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/evtranalyze"
	@for entry in $(INSTALLED_DATA); do rm -fv "$(DESTDIR)$(PREFIX)/$${entry#*:}" || exit; done
	@rmdir "$(DESTDIR)$(PREFIX)/share/evtranalyze" 2>/dev/null || true

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/evtranalyze-$(VERSION).tar.gz --sort=name --owner=0 --group=0 \
		--transform='flags=r;s,^,evtranalyze-$(VERSION)/,' .ci .clang-format .clang-tidy \
		GNUmakefile LICENSE $(wildcard *.md) cmd completions docs fixtures lib man render scripts tests

deb: $(BUILD)/evtranalyze
	rm -rf $(BUILD)/deb
	@$(MAKE) install DESTDIR=$(BUILD)/deb/root PREFIX=/usr >/dev/null
	scripts/make-deb $(BUILD)/deb $(VERSION) $(BUILD)

clean:
	rm -rf $(BUILD)

-include $(SOURCES:%.c=$(BUILD)/%.d) $(LINTED:.ok=.d)

endif
