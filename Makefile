# Writes only under $(BUILD), so `make BUILD=build/debug CFLAGS=-g` sits beside the usual build.
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PYTHON ?= python3

VERSION := $(shell sed -n 's/.*TRACEKIT_VERSION "\(.*\)"/\1/p' base/version.h)

# NAME or NAME:LEAST_VERSION, as docs/building.md lists them.
LIBRARIES := glib-2.0:2.70 jansson:2.13 libdeflate libdw:0.171 libelf liblz4 libprotobuf-c libxxhash:0.8.0 \
    libzstd ncursesw sqlite3:3.35 zlib:1.2.9
OTHER_REQUIREMENTS := pkg-config esbuild:0.14.24 libiberty:2.34 linux-headers:5.6 protoc-gen-c
NODE := node:18.18
PACKAGES := $(foreach library,$(LIBRARIES),$(firstword $(subst :, ,$(library))))
# Newer protobuf-c deprecates protoc-c, and older packages of it do not bring protoc.
PROTOC ?= $(if $(shell command -v protoc),protoc,protoc-c)

# -fwrapv: sums of what a corrupt store holds may wrap, and must not be undefined.
# -fno-tree-slp-vectorize: pairing two sums in a vector costs the pass more than it saves.
OWN_CFLAGS = -std=c11 -D_GNU_SOURCE -DNCURSES_WIDECHAR -fwrapv -fno-tree-slp-vectorize -pthread -I. -I$(BUILD) \
    $(LARGE_FILES) -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_70 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_70 \
    -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR) \
    $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LARGE_FILES := -D_FILE_OFFSET_BITS=64
OWN_LIBS = $(shell pkg-config --libs $(PACKAGES)) -liberty -lm -pthread

find = $(sort $(shell find $(1) -name '$(2)'))
LIBRARY_SOURCES := $(call find,base model reader aggregate store analysis render tui,*.c)
PROGRAM_SOURCES := $(call find,cli tracer/collector,*.c)
# The library that `record` preloads needs glibc; with musl the rest is built without it.
HAS_GLIBC := $(filter __GLIBC__,$(shell $(CC) -dM -E -include limits.h -x c /dev/null))
TRACER := $(BUILD)/libtracekit.so
TRACER_SOURCES := $(filter-out $(PROGRAM_SOURCES),$(call find,tracer,*.c))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
PROTO := $(BUILD)/reader/pprof/profile.pb-c
LIBRARY := $(call objects,$(LIBRARY_SOURCES)) $(PROTO).o

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(call find,tests/unit,*.c))
C_FILES := $(call find,base model reader aggregate store analysis render tui cli tracer tests examples bench,*.[ch])
EMBEDDED := $(addprefix $(BUILD)/,$(addsuffix .inc,$(wildcard store/*.sql)) \
    $(addprefix templates/page.,html.inc css.inc js.inc))

# The tests run on a second build, under AddressSanitizer and UndefinedBehaviorSanitizer.
CHECKED := $(BUILD)/checked
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
export PYTHONDONTWRITEBYTECODE := 1

.PHONY: all help setup demo install clean test test-unit test-cli test-page test-pythons checked unit-tests conformance \
    bench races fuzz fuzzer layers lint format uninstall deb dist
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif

ifneq ($(and $(filter setup,$(MAKECMDGOALS)),$(filter-out setup,$(MAKECMDGOALS))),)
# `make setup GOAL...`: the other goals wait, and get a make that sees the new packages.
OTHER_GOALS := $(filter-out setup,$(MAKECMDGOALS))
$(OTHER_GOALS): setup
	@:
setup:
	@scripts/setup $(OTHER_GOALS)
	@$(MAKE) $(OTHER_GOALS)
else

all: $(BUILD)/tracekit $(if $(HAS_GLIBC),$(TRACER)) ## Build build/tracekit and the library that `record` preloads

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' Makefile | awk -F'|' '{printf "%-13s%s\n", $$1, $$2}'

setup: ## Install the packages that the other goals on the command line need
	@scripts/setup

# Python is asked for its own path, to get past a version manager's script.
demo: all ## Record and render the example service, and say what to try next
	@mkdir -p $(BUILD)/demo
	@$(BUILD)/tracekit record -qf -o $(BUILD)/demo/service.bin -- \
	    "$$($(PYTHON) -c 'import sys; print(sys.executable)')" -S examples/service.py
	@$(BUILD)/tracekit flamegraph -f $(BUILD)/demo/service.bin -o $(BUILD)/demo/service.html
	@printf '\n%s\n' 'Open that page in a browser. Then try:'
	@printf '  $(BUILD)/tracekit %s $(BUILD)/demo/service.bin\n' leaks tui

$(BUILD)/tracekit: $(call objects,$(PROGRAM_SOURCES)) $(LIBRARY)
	@echo link $@
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(OWN_LIBS)

# Every rule that needs a tool or a library waits for this.
REQUIREMENTS := $(BUILD)/requirements-met
$(REQUIREMENTS): Makefile scripts/check-requirements
	@CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' LDFLAGS='$(filter -L%,$(LDFLAGS))' \
	    scripts/check-requirements $(OTHER_REQUIREMENTS) $(LIBRARIES)
	@mkdir -p $(@D) && touch $@

$(BUILD)/%.o: %.c | $(REQUIREMENTS)
	@mkdir -p $(@D)
	@echo $(CC) $<
	@$(CC) $(OWN_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# It runs inside other programs, so it is never sanitized, and needs only the C library.
TRACER_CFLAGS = $(filter-out -fsanitize% -fno-sanitize%,$(CFLAGS)) -fPIC -fvisibility=hidden \
    -fno-builtin -fasynchronous-unwind-tables -foptimize-sibling-calls -flto=auto
$(TRACER): $(call objects,$(TRACER_SOURCES))
	@echo link $@
	@$(CC) $(TRACER_CFLAGS) $(filter-out -fsanitize%,$(LDFLAGS)) -shared -o $@ $^ \
	    -Wl,-z,now,-z,defs,--hash-style=gnu -pthread -ldl

# The tracer defines both mmap and mmap64, and with large files the headers make them one name.
$(TRACER_SOURCES:%.c=$(BUILD)/%.o) $(TRACER_SOURCES:%.c=$(BUILD)/%.tidy): LARGE_FILES :=
$(call objects,$(TRACER_SOURCES)): $(BUILD)/%.o: %.c | $(REQUIREMENTS)
	@mkdir -p $(@D)
	@echo $(CC) $<
	@$(CC) $(OWN_CFLAGS) $(CPPFLAGS) $(TRACER_CFLAGS) -U_FILE_OFFSET_BITS -U_TIME_BITS -MMD -MP -c -o $@ $<

# Files that the program carries inside it, each as the bytes of a C string.
embed = @mkdir -p $(@D) && (od -An -v -td1 $< | sed 's/[0-9][0-9]*/&,/g'; echo 0) >$@
$(BUILD)/%.sql.inc: %.sql
	$(embed)
$(BUILD)/%.html.inc: %.html
	$(embed)
$(BUILD)/templates/%.inc: $(BUILD)/bundle/%
	$(embed)
$(BUILD)/bundle/page.js: $(call find,templates,*.js) | $(REQUIREMENTS)
	esbuild templates/page.js --bundle --minify --charset=utf8 --target=es2022 --log-level=warning --outfile=$@
$(BUILD)/bundle/page.css: $(call find,templates,*.css) | $(REQUIREMENTS)
	esbuild templates/page.css --bundle --minify --log-level=warning --outfile=$@

$(call objects,store/store.c render/page/document.c): $(EMBEDDED)

$(BUILD)/%.pb-c.c $(BUILD)/%.pb-c.h: %.proto | $(REQUIREMENTS)
	@mkdir -p $(@D)
	$(PROTOC) --c_out=$(BUILD) $<
$(PROTO).o: $(PROTO).c
	@$(CC) $(OWN_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<
$(call objects,$(call find,reader/pprof render/export,*.c)): $(PROTO).h

ROOT = $(DESTDIR)$(PREFIX)
MANUAL := share/man/man1/tracekit.1
BASH_COMPLETION := share/bash-completion/completions/tracekit
ZSH_COMPLETION ?= share/zsh/site-functions/_tracekit

install: all ## Install under DESTDIR and PREFIX
	install -D $(BUILD)/tracekit "$(ROOT)/bin/tracekit"
	$(if $(HAS_GLIBC),install -D -m 644 -t "$(ROOT)/lib/tracekit" $(TRACER))
	install -D -m 644 -t "$(ROOT)/include" tracer/tracekit.h
	install -D -m 644 -t "$(ROOT)/share/doc/tracekit" README.md CHANGELOG.md
	install -D -m 644 -t "$(ROOT)/share/doc/tracekit/docs" docs/*.*
	install -D -m 644 -t "$(ROOT)/share/doc/tracekit/docs/guides" docs/guides/*
	install -D -m 644 -t "$(ROOT)/share/doc/tracekit/examples" examples/*.c examples/*.py examples/*.tiny
	$(BUILD)/tracekit help --as man | install -D -m 644 /dev/stdin "$(ROOT)/$(MANUAL)"
	$(BUILD)/tracekit help --as bash | install -D -m 644 /dev/stdin "$(ROOT)/$(BASH_COMPLETION)"
	$(BUILD)/tracekit help --as zsh | install -D -m 644 /dev/stdin "$(ROOT)/$(ZSH_COMPLETION)"

uninstall: ## Remove what install put there
	cd "$(ROOT)" && rm -rf bin/tracekit lib/tracekit include/tracekit.h share/doc/tracekit \
	    $(MANUAL) $(BASH_COMPLETION) $(ZSH_COMPLETION)

deb: all ## Make a Debian package in build/
	rm -rf $(BUILD)/package
	@$(MAKE) install DESTDIR=$(BUILD)/package PREFIX=/usr \
	    ZSH_COMPLETION=share/zsh/vendor-completions/_tracekit
	scripts/deb $(BUILD)/package $(VERSION) $(BUILD)

dist: ## Make an archive of the committed sources in build/
	@mkdir -p $(BUILD)
	git archive --prefix=tracekit-$(VERSION)/ -o $(BUILD)/tracekit-$(VERSION).tar.gz HEAD

test: test-page test-unit test-cli ## Run the tests

checked:
	@$(MAKE) BUILD=$(CHECKED) CFLAGS='$(SANITIZE)' all unit-tests

unit-tests: $(UNIT_TESTS)
$(UNIT_TESTS): $(call objects,$(call find,tests/support,*.c))
$(BUILD)/tests/unit/cfi_test: $(BUILD)/tracer/unwind/cfi.o
$(BUILD)/tests/unit/headroom_test: $(BUILD)/tracer/collector/headroom.o
$(BUILD)/tests/unit/live_test: $(BUILD)/tracer/collector/live.o
$(UNIT_TESTS) $(BUILD)/tests/fuzz/fuzz $(BUILD)/bench/floor: %: %.o $(LIBRARY)
	@echo link $@
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(OWN_LIBS) -lcmocka

test-unit: checked
	@set -e; for test in $(UNIT_TESTS:$(BUILD)/%=$(CHECKED)/%); do $$test; done

# A target for each file, such as test-cli-leaks, so that they run side by side.
test-cli: $(patsubst tests/cli/test_%.py,test-cli-%,$(wildcard tests/cli/test_*.py))
test-cli-%: checked
	@TRACEKIT=$(CHECKED)/tracekit $(PYTHON) -m unittest tests.cli.test_$*

test-pythons: all ## Run the tests of recording Python on every version, or on PYTHONS
	TRACEKIT=$(BUILD)/tracekit scripts/each-python -m unittest discover -t . -s tests/cli -p 'test_record_python*'

test-page: checked node_modules/.package-lock.json
	TRACEKIT=$(CHECKED)/tracekit node --test tests/page/*.test.js

# setarch: ThreadSanitizer cannot start where addresses are as random as newer kernels make them.
races: ## Run the tests of everything that has threads under ThreadSanitizer
	@$(MAKE) BUILD=$(BUILD)/races CFLAGS='-O1 -g -fsanitize=thread' all
	TRACEKIT=$(BUILD)/races/tracekit G_SLICE=always-malloc setarch -R $(PYTHON) -m unittest \
	    $(addprefix tests.cli.test_,memray store.Reuse page leaks native heaptrack)

# Each runs for FUZZ_SECONDS; as many at once as there are processors.
FUZZ_TARGETS ?= memray heaptrack pprof vmprof perf folded jemalloc massif node tracekit store
FUZZ_SECONDS ?= 600
fuzz: $(addprefix fuzz-,$(FUZZ_TARGETS)) ## Fuzz each decoder and the store, under the sanitizers
fuzz-%: fuzzer all
	@scripts/fuzz $(BUILD)/fuzz $(FUZZ_SECONDS) $*
fuzzer:
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' \
	    LDFLAGS=-fsanitize=fuzzer $(BUILD)/fuzz/tests/fuzz/fuzz

conformance: all ## Compare results with a live memray
	python=$$(scripts/memray-python) && \
	    TRACEKIT=$(BUILD)/tracekit $$python -m unittest discover -v -t . -s tests/conformance

BENCH ?= flamegraph reports journey interactive formats record python census attach scale soak
bench: all $(BUILD)/bench/floor node_modules/.package-lock.json ## Measure speed and memory; BENCH=NAME runs one
	python=$$(scripts/memray-python) && for name in $(BENCH); do \
	    TRACEKIT=$(BUILD)/tracekit $$python bench/$$name.py || exit; done

node_modules/.package-lock.json: package-lock.json
	@scripts/check-requirements $(NODE)
	npm ci --no-audit --no-fund

layers: ## Check includes, and where SQL and the names of flags are
	$(PYTHON) scripts/check_layers.py

lint: layers $(patsubst %.c,$(BUILD)/%.tidy,$(filter %.c,$(C_FILES))) node_modules/.package-lock.json ## Run the linters
	clang-format --dry-run -Werror $(C_FILES)
	flake8
	shellcheck .ci/run $(filter-out %.py,$(wildcard scripts/*))
	npx eslint
	npx prettier --check --log-level warn '**/*.{js,css}'
	npx tsc -p templates

# How far the analyzer follows each function's paths. Its own default, 225000, takes six times as long.
TIDY_NODES ?= 20000
$(BUILD)/examples/%.tidy: private OWN_CFLAGS += -Itracer
$(BUILD)/%.tidy: %.c .clang-tidy $(filter %.h,$(C_FILES)) | $(EMBEDDED) $(PROTO).h
	@echo clang-tidy $<
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(OWN_CFLAGS) -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES) && touch $@

format: node_modules/.package-lock.json ## Lay the code out as the linters want it
	clang-format -i $(C_FILES)
	npx prettier --write --log-level warn '**/*.{js,css}'

clean: ## Remove everything that was built
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
endif
