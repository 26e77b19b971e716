# A thin front to the CMake presets. Each target installs the Debian packages that it lacks.
#
#   make          build everything into build/release (PRESET=core needs no Node and few libraries)
#   make test     build, then run the tests (PRESET=core, clang-lto or debug for another build)
#   make test-aarch64   cross-compile the tests, and run them under qemu-user
#   make install  build the libraries and gort-trace, and copy them to PREFIX, with sudo if need be
#                 (COMPONENTS= TOOLS=OFF for the core alone)
#   make demo     find the duplicate files under DIR
#   make gallery  trace twelve small programs, and make an animated page of each (needs Node)
#   make bench    compare with Go (ROWS="spawn ring" RUNS=5 SCALE=1 PROCS="1 2")
#   make bench-wide     the same for variations that have no target
#   make soak     run a seeded mix of every feature (DURATION=1200 seconds, SEED=1)
#   make deb      make a Debian package in build/deb (COMPONENTS="http;curl" for fewer than all)
#   make lint     check formatting, clang-tidy, the scripts, and that each header stands alone
#   make format   reformat the sources

PRESET = release
COMPONENTS = all
TOOLS = ON
PREFIX = /usr/local
DURATION = 1200
SEED = 1
DIR = /usr/share
export DIR
# Most tests spend most of their time waiting.
export CTEST_PARALLEL_LEVEL ?= $(shell echo $$((2 * $$(nproc))))

beyond_core = components tools services viewer
more_packages = $(if $(filter clang%,$(PRESET)),clang,$(if $(filter core,$(PRESET)),,$(beyond_core)))
core_only = -DGORT_BUILD_TESTS=OFF -DGORT_COMPONENTS= -DGORT_BUILD_TOOLS=OFF -DGORT_BUILD_VIEWER=OFF
product_only = -DGORT_BUILD_TESTS=OFF -DGORT_BUILD_EXAMPLES=OFF -DGORT_BUILD_BENCH=OFF

.PHONY: all test test-aarch64 install demo gallery bench bench-wide soak deb lint format clean
.NOTPARALLEL:

all:
	@scripts/install-packages library examples tests $(more_packages)
	cmake --preset $(PRESET)
	cmake --build --preset $(PRESET)

test: all
	ctest --preset $(PRESET)

# This checks the ABI. An emulator on x86-64 does not reorder memory as the real thing does.
test-aarch64:
	@scripts/install-packages library tests aarch64
	scripts/fetch-aarch64-libraries build/aarch64-libraries
	cmake --preset aarch64
	cmake --build --preset aarch64
	ctest --preset aarch64

install:
	@scripts/install-packages library $(if $(COMPONENTS),components) $(if $(filter OFF,$(TOOLS)),,tools node)
	cmake -B build/install -G Ninja -DCMAKE_INSTALL_PREFIX="$(PREFIX)" -DGORT_COMPONENTS="$(COMPONENTS)" \
		-DGORT_BUILD_TOOLS=$(TOOLS) -DGORT_BUILD_VIEWER=$(TOOLS) $(product_only)
	cmake --build build/install
	@if mkdir -p "$(DESTDIR)$(PREFIX)" 2>/dev/null && [ -w "$(DESTDIR)$(PREFIX)" ]; then \
		cmake --install build/install; \
	else \
		echo "Only root can write to $(DESTDIR)$(PREFIX), so the copy runs under sudo." >&2; \
		sudo env DESTDIR="$(DESTDIR)" "$$(command -v cmake)" --install build/install; \
	fi

# Only the result goes to standard output. Status 1 just says that something was unreadable.
demo:
	@scripts/install-packages library examples
	@cmake --preset release $(core_only) >&2
	@cmake --build --preset release --target samefiles >&2
	@build/release/examples/samefiles -- "$$DIR" || [ $$? -eq 1 ]

gallery:
	@scripts/install-packages library examples tools node
	cmake --preset release -B build/viewer -DGORT_BUILD_TESTS=OFF -DGORT_COMPONENTS=
	cmake --build build/viewer --target gallery gort-trace
	@examples/gallery/make-pages build/viewer/examples/gallery build/viewer/tools/trace/gort-trace build/gallery

# Each script's share of ROWS; empty is all.
core_rows = $(if $(ROWS),$(or $(filter-out http%,$(ROWS)),none))
http_rows = $(if $(ROWS),$(or $(filter http%,$(ROWS)),none))

bench:
	@scripts/install-packages library
	@scripts/build-yardstick build
ifneq ($(core_rows),none)
	@cmake --preset release $(core_only) -DGORT_BUILD_EXAMPLES=OFF >&2
	@cmake --build --preset release --target gort-bench >&2
	@ROWS="$(core_rows)" bench/compare build/yardstick build/release/bench/gort-bench
endif
ifneq ($(http_rows),none)
	@scripts/install-packages http-bench
	@cmake --preset release $(core_only) -DGORT_COMPONENTS=http >&2
	@cmake --build --preset release --target hello >&2
	@ROWS="$(http_rows)" bench/compare-http build/yardstick-hello build/release/examples/hello
endif

bench-wide:
	@scripts/install-packages library
	@scripts/build-yardstick build
	@cmake --preset release $(core_only) -DGORT_BUILD_EXAMPLES=OFF >&2
	@cmake --build --preset release --target gort-wide-bench >&2
	@bench/compare build/yardstick-wide build/release/bench/gort-wide-bench

soak:
	@scripts/install-packages library examples tests $(if $(COMPONENTS),components services)
	cmake --preset core -B build/soak -DGORT_COMPONENTS="$(COMPONENTS)"
	cmake --build build/soak --target gort-soak gort-soak-thread gort-soak-address
	tests/soak/run build/soak/tests/soak/gort-soak $(DURATION) $(SEED)

deb:
	@scripts/install-packages library components tools deb
	cmake -B build/deb -G Ninja -DCMAKE_INSTALL_PREFIX=/usr -DGORT_COMPONENTS="$(COMPONENTS)" \
		-DGORT_BUILD_TOOLS=ON $(product_only)
	cmake --build build/deb --target package

lint:
	@scripts/install-packages library examples tests clang lint $(beyond_core)
	scripts/format --check
	cmake --preset lint
	cmake --build build/lint --target gort-header-check
	scripts/lint build/lint

format:
	@scripts/install-packages format
	scripts/format

clean:
	rm -rf build
