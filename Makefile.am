SUBDIRS = . po

AM_CPPFLAGS = -include config.h -I$(srcdir)/src -Isrc -I$(srcdir)/tests \
	-DLOCALEDIR='"$(localedir)"' $(CURSES_CFLAGS) $(ELF_CFLAGS) $(CAP_CFLAGS) $(BPF_CFLAGS) \
	$(DW_CFLAGS) $(ZSTD_CFLAGS) $(LZMA_CFLAGS) $(JANSSON_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 $(WARNING_CFLAGS) $(SANITIZER_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

# Everything but main, so that the program and the tests link the same objects.
noinst_LIBRARIES = libpmtop.a
libpmtop_a_SOURCES =
PMTOP_LIBS = libpmtop.a $(CURSES_LIBS) $(ELF_LIBS) $(CAP_LIBS) $(BPF_LIBS) \
	$(DW_LIBS) $(IBERTY_LIBS) $(ZSTD_LIBS) $(LZMA_LIBS) $(JANSSON_LIBS) $(LIBINTL)

bin_PROGRAMS = pmtop
pmtop_SOURCES = src/main.c
pmtop_LDADD = $(PMTOP_LIBS)
dist_man_MANS = man/pmtop.1
doc_DATA = README NEWS

BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = README.md docs po/refresh quickstart
EXTRA_PROGRAMS =

include src/base/Makemodule.am
include src/sys/Makemodule.am
include src/model/Makemodule.am
include src/event/Makemodule.am
include src/task/Makemodule.am
include src/count/Makemodule.am
include src/count/bpf/Makemodule.am
include src/symbol/Makemodule.am
include src/sample/Makemodule.am
include src/live/Makemodule.am
include src/file/Makemodule.am
include src/file/perfdata/Makemodule.am
include src/file/recorder/Makemodule.am
include src/selftest/Makemodule.am
include src/report/Makemodule.am
include src/tui/Makemodule.am
include src/cli/Makemodule.am
include contrib/Makemodule.am
include tests/Makemodule.am

TIDY_FILES = $$(cd $(srcdir) && find src tests -name '*.c' ! -path 'tests/vm/x86/*' | sort)
# The analyzer's default of 225,000 nodes a function would take most of CI's time.
TIDY = clang-tidy -quiet $(TIDY_ARGS)
TIDY_ARGS = --extra-arg=-fno-caret-diagnostics --extra-arg=-Xclang --extra-arg=-analyzer-config \
	--extra-arg=-Xclang --extra-arg=max-nodes=15000

tidy: all
	@printf '%s\n' $(TIDY_FILES) | grep -v '\.bpf\.c$$' | xargs -P "$$(nproc)" -I @ \
		$(TIDY) $(srcdir)/@ -- -std=c11 $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS)
	@printf '%s\n' $(TIDY_FILES) | grep '\.bpf\.c$$' | xargs -I @ \
		$(TIDY) $(srcdir)/@ -- -target $(BPF_TARGET) -ffreestanding -nostdlibinc $(BPF_INCLUDES)

# Fails if two headers give one name two meanings.
check-headers: $(BUILT_SOURCES)
	@printf '#include "%s"\n' $(libpmtop_a_SOURCES) | grep '\.h"$$' | sed 's|"src/|"|' | \
		$(COMPILE) -fsyntax-only -x c -
check-local: check-headers
.PHONY: check-headers

# This is compiled as a part of QEMU.
tidy-x86-pmu:
	@$(srcdir)/tests/vm/pmu-vm tidy $(TIDY) --config-file=$(srcdir)/.clang-tidy
.PHONY: tidy tidy-x86-pmu

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)/docs'
	$(INSTALL_DATA) $(srcdir)/docs/*.* '$(DESTDIR)$(docdir)/docs'

uninstall-local:
	rm -rf '$(DESTDIR)$(docdir)/docs'
