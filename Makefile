# The front door to the CMake build. docs/development.md describes the targets.

JOBS ?= $(shell nproc)
TESTS ?= tests
FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 60
FUZZ_SEEDS ?= 1 1000
PREFIX ?= /usr/local
COMPILER := clang-22

BUILD_PACKAGES := clang-22 lld-22 llvm-22 libc6-dev cmake ninja-build libtommath-dev libxxhash-dev libmsgpack-dev libpcre2-dev libjansson-dev
TEST_PACKAGES := python3 gdb pkgconf g++ llvm-22-tools clang-14 clang-16 z3 libcmocka-dev libmpfr-dev csmith libcsmith-dev \
                 graphviz universal-ctags ripgrep git chromium ccache distcc
LINT_PACKAGES := python3 mypy clang-format-22 clang-tidy-22 libcmocka-dev libmpfr-dev

# $(call build,FOLDER,VARIANT,TARGETS,PROFILE)
define build
@tools/install-packages $(BUILD_PACKAGES)
@test -e $1/build.ninja && grep -q '^CMAKE_C_COMPILER:.*$(COMPILER)$$' $1/CMakeCache.txt \
    $(if $4,&& grep -q '^HONE_PROFILE:FILEPATH=.' $1/CMakeCache.txt) || \
    cmake --fresh -S . -B $1 -G Ninja -DCMAKE_C_COMPILER=$(COMPILER) -DHONE_VARIANT=$2 -DHONE_PROFILE=$4 --log-level=WARNING
@ninja -C $1 -j $(JOBS) $3
endef

# $(call build_and_test,VARIANT)
define build_and_test
@tools/install-packages $(TEST_PACKAGES) $(if $(shell command -v cargo),,cargo)
$(call build,build/$1,$1,all unit-tests)
@tests/run --build build/$1 -j $(JOBS) $(LIT_FLAGS) $(TESTS)
endef

.PHONY: all install package dev demo test sanitize sanitize-threads fuzz fuzz-optimizer fuzz-readers bench lint format clean
.NOTPARALLEL:

# The release build is guided by a profile of hone at work. clang makes a twentieth more of that than gcc does.
all:
	@tools/install-packages libclang-rt-22-dev g++
	$(call build,build/training,training,--quiet hone)
	@tools/training/train build/training
	$(call build,build,release,--quiet all,build/training/hone.profdata)

install: all
	@ninja -C build -j $(JOBS) installable
	@cmake --install build --prefix $(PREFIX)

package: all
	@tools/install-packages dpkg-dev file
	@ninja -C build -j $(JOBS) installable
	@cpack --config build/CPackConfig.cmake

dev:
	$(call build,build/dev,dev,--quiet all)

demo: all
	@examples/demo build/hone

test:
	$(call build_and_test,dev)

# The two compilers evaluate arguments in opposite orders, so the tests run on both.
sanitize sanitize-threads: COMPILER := gcc
# The rule tests spend their time in z3, which the sanitizers cannot see.
sanitize sanitize-threads: LIT_FLAGS := --filter-out=rules/
sanitize sanitize-threads:
	$(call build_and_test,$@)

fuzz: fuzz-optimizer fuzz-readers

fuzz-optimizer: dev
	@tools/install-packages $(TEST_PACKAGES)
	HONE=build/dev/hone tests/fuzz/campaign.py --seeds $(FUZZ_SEEDS)

fuzz-readers:
	@tools/install-packages libclang-rt-22-dev
	$(call build,build/fuzz,fuzz,all)
	@tests/fuzz/run build/fuzz $(FUZZ_SECONDS) $(FUZZERS)

bench: all
	@tools/install-packages python3 ripgrep hyperfine llvm-22-dev
	bench/corpus/make-corpus build/corpus
	bench/programs.py build/corpus
	bench/programs.py build/corpus --stage llc
	bench/programs.py build/corpus --stage all
	bench/projects.py build/projects
	bench/interfaces.py build/corpus
	bench/loops.py
	bench/read_write.py build/corpus
	bench/scaling.py
	bench/scaling.py --stage llc
	bench/scaling.py --stage all
	bench/interpreter.py
	ninja -C build installable && bench/jit.py
	bench/xref.py build/corpus

lint: dev
	@tools/install-packages $(LINT_PACKAGES)
	@tools/lint -j $(JOBS)

format:
	@tools/install-packages $(LINT_PACKAGES)
	@tools/lint --format

clean:
	rm -rf build
