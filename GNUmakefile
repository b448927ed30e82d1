# make          build build/evtranalyze
# make deps     install the Debian or Ubuntu packages that building and testing need
# make demo     draw a recorded trace
# make check    run the tests, plain and under ASan and UBSan
# make lint     clang-format, clang-tidy, shellcheck, mandoc and strict warnings
# make bench    time each job beside its peer; CORPUS=DIR adds the large recordings in DIR

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g -flto=auto
PKG_CONFIG ?= pkg-config

REQUIRED := glib-2.0 libarchive libzstd zlib libseccomp cairo libxml-2.0 librsvg-2.0
OPTIONAL := babeltrace2 yajl
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings

# Expanded on first use, so that `make deps demo` finds what its first goal installs.
once = $(eval $1 := $(shell $2))$($1)
FOUND = $(call once,FOUND,for l in $(OPTIONAL); do $(PKG_CONFIG) --exists $$l && echo $$l; done)
LIBRARIES = $(REQUIRED) $(FOUND)
READERS = $(notdir $(wildcard $(addprefix lib/read/,tracedat perf text ctf perfetto statemap)))
LIBRARY_CFLAGS = $(call once,LIBRARY_CFLAGS,$(PKG_CONFIG) --cflags $(LIBRARIES) | sed 's/-I/-isystem /g')
LIBRARY_LIBS = $(call once,LIBRARY_LIBS,$(PKG_CONFIG) --libs $(LIBRARIES)) -lpfm
PROJECT_CFLAGS = -std=c11 -pthread -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DVERSION='"$(VERSION)"' $(addprefix -DREAD_,$(READERS)) -I. -I$(BUILD) $(LIBRARY_CFLAGS) $(WARNINGS)
COMPILE = $(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(CFLAGS) -Wl,--as-needed $(LDFLAGS)

find = $(sort $(shell find $1 -name '$2'))
LIBRARY_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(call find,lib render,*.c))
COMMAND_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard cmd/*.c))
SUPPORT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
# Data that is compiled in: #include "PATH.inc" gives the bytes of PATH.
EMBEDDED := $(patsubst %,$(BUILD)/%.inc,$(foreach kind,rules js css,$(call find,lib render,*.$(kind))))
C_FILES := $(call find,cmd lib render tests,*.[ch])
SCRIPTS := .ci/run $(shell grep -rlE '^.!.*(/| )(ba)?sh$$' scripts tests)

.PHONY: all deps demo programs sanitized check lint format bench clean
.SECONDARY:

all: $(BUILD)/evtranalyze

$(BUILD)/%.inc: %
	@mkdir -p $(@D)
	@od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/%.o: %.c GNUmakefile | $(EMBEDDED) $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	@echo cc $<
	@$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/lib/read/readers.o: lib/read
$(BUILD)/cmd/main.o: cmd

$(BUILD)/libevtranalyze.a: $(LIBRARY_OBJECTS)
$(BUILD)/libsupport.a: $(SUPPORT_OBJECTS)
$(BUILD)/libevtranalyze.a $(BUILD)/libsupport.a:
	@rm -f $@
	@$(AR) qcsT $@ $^

$(BUILD)/evtranalyze: $(COMMAND_OBJECTS) $(BUILD)/libevtranalyze.a
	@echo ld $@
	@$(LINK) -o $@ $^ $(LIBRARY_LIBS) -lm

$(UNIT_TESTS): TEST_LIBS = $(shell $(PKG_CONFIG) --libs cmocka)
$(UNIT_TESTS) $(TEST_TOOLS): %: %.o $(BUILD)/libsupport.a $(BUILD)/libevtranalyze.a
	@echo ld $@
	@$(LINK) -o $@ $^ $(LIBRARY_LIBS) $(TEST_LIBS) -lm

deps:
	scripts/install-packages build $(if $(filter check,$(MAKECMDGOALS)),check) \
		$(filter lint bench,$(MAKECMDGOALS))

demo: $(BUILD)/evtranalyze
	$< -f fixtures/linux/zoo.dat stats
	$< -f fixtures/linux/zoo.dat svg -o $(BUILD)/demo.svg
	@echo "Open $(BUILD)/demo.svg in a browser."

programs: $(BUILD)/evtranalyze $(UNIT_TESTS) $(TEST_TOOLS)

sanitized: | $(filter deps,$(MAKECMDGOALS))
	$(MAKE) programs BUILD=$(BUILD)/sanitized \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'

check: programs sanitized
	tests/run $(BUILD) $(BUILD)/sanitized

LINTED := $(patsubst %.c,$(BUILD)/lint/%.ok,$(filter %.c,$(C_FILES)))

$(BUILD)/lint/%.ok: %.c .clang-tidy | $(EMBEDDED) $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	@echo lint $<
	@$(CC) $(PROJECT_CFLAGS) -O2 -Werror -MMD -MP -MT $@ -MF $(@:.ok=.d) -c -o /dev/null $<
	@clang-tidy --quiet $< -- $(PROJECT_CFLAGS) -fno-caret-diagnostics
	@touch $@

lint: $(LINTED)
	@clang-format --dry-run --Werror $(C_FILES)
	shellcheck $(SCRIPTS)
	mandoc -Tlint -Wwarning man/*.[1-9]

format:
	@clang-format -i $(C_FILES)

bench: $(BUILD)/evtranalyze $(TEST_TOOLS)
	tests/bench/run $(BUILD) $(CORPUS)

clean:
	rm -rf $(BUILD)

-include $(patsubst %.c,$(BUILD)/%.d,$(filter %.c,$(C_FILES))) $(LINTED:.ok=.d)
