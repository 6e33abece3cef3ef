# Writes only under $(BUILD), so `make BUILD=build/debug CFLAGS=-g` sits beside the usual build.
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PYTHON ?= python3

VERSION := $(shell sed -n 's/.*TRACEKIT_VERSION "\(.*\)"/\1/p' base/version.h)
PACKAGES := glib-2.0 jansson liblz4 libxxhash libzstd sqlite3 zlib

# Recursive, so that `make setup TARGET` asks pkg-config only once the packages are there.
# -fwrapv: sums of what a corrupt store holds may wrap, and must not be undefined.
OWN_CFLAGS = -std=c11 -D_GNU_SOURCE -fwrapv -pthread -I. -I$(BUILD) \
    -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR) \
    $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
OWN_LIBS = $(shell pkg-config --libs $(PACKAGES)) -lm -pthread

find = $(sort $(shell find $(1) -name '$(2)'))
LIBRARY_SOURCES := $(call find,base reader aggregate render,*.c)
PROGRAM_SOURCES := $(call find,cli,*.c)
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

.PHONY: all help setup demo install clean
.DELETE_ON_ERROR:
ifneq ($(filter setup,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

all: $(BUILD)/tracekit ## Build build/tracekit

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' Makefile | awk -F'|' '{printf "%-13s%s\n", $$1, $$2}'

$(BUILD)/tracekit: $(call objects,$(PROGRAM_SOURCES) $(LIBRARY_SOURCES))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(OWN_LIBS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(OWN_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Files that the program carries inside it, each as the bytes of a C string.
embed = @mkdir -p $(@D) && (od -An -v -td1 $< | sed 's/[0-9][0-9]*/&,/g'; echo 0) >$@
$(BUILD)/%.sql.inc: %.sql
	$(embed)
$(BUILD)/%.html.inc: %.html
	$(embed)
$(BUILD)/templates/%.inc: $(BUILD)/bundle/%
	$(embed)
$(BUILD)/bundle/page.js: $(call find,templates,*.js)
	esbuild templates/page.js --bundle --minify --target=es2022 --log-level=warning --outfile=$@
$(BUILD)/bundle/page.css: $(call find,templates,*.css)
	esbuild templates/page.css --bundle --minify --log-level=warning --outfile=$@

$(BUILD)/aggregate/store/store.o: $(addprefix $(BUILD)/aggregate/store/,schema.sql.inc views.sql.inc)
$(BUILD)/render/page/document.o: $(addprefix $(BUILD)/templates/page.,html.inc css.inc js.inc)

clean: ## Remove everything that was built
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
