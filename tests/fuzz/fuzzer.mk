# Read after the GNUmakefile. The fuzzer holds the whole program, with main() under another name.

$(BUILD)/program-main.o: $(BUILD)/cmd/main.o
	@objcopy --redefine-sym main=program_main $< $@

$(BUILD)/fuzzer: $(BUILD)/program-main.o \
		$(filter-out %/cmd/main.o,$(call objects,cmd/% lib/% render/% tests/fuzz/% \
		tests/support/invariants.c tests/support/scripted_machine.c tests/support/tool.c))
	@echo ld $@
	@$(LINK) -fsanitize=fuzzer -Wl,--wrap=outfile_protect -o $@ $^ $(LIBRARY_LIBS)
