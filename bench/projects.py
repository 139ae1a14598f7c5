#!/usr/bin/env python3
"""Builds real projects, unchanged, with hone-cc and with LLVM. Runs their own tests, and compares build times.

The sources are Debian's. Times are CPU seconds of the build step alone, with the build tool and the linker in them.
"""

import argparse
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from common import HONE, Failed, finish, must, require_hone, run

FLOOR = 2.0
HERE = Path(__file__).resolve().parent
CRATES = Path("/usr/share/cargo/registry")
RUST_FLAGS = "-Cno-prepopulate-passes -Clinker-plugin-lto -Clinker=hone-cc"
PACKAGES = "clang-22 dpkg-dev autoconf automake libtool cmake meson zlib1g-dev librust-aho-corasick-dev"


@dataclass
class Project:
    kind: str
    configure: str
    build: str
    test: str
    is_c: bool = True


CMAKE = "cmake -B out -G Ninja -DCMAKE_C_FLAGS=-O2"
LIBDEFLATE = 'make CC="$CC" all test_programs'
PROJECTS = {
    "libyaml": Project("autoconf", "autoreconf -fi && ./configure", "make", "make check"),
    "jansson": Project(
        "CMake", f"{CMAKE} -DJANSSON_BUILD_DOCS=OFF", "ninja -C out -j1", "ctest --test-dir out --no-tests=error"
    ),
    "libdeflate": Project("make", "true", LIBDEFLATE, 'make CC="$CC" check'),
    "bzip2": Project(
        "make, dpkg-buildflags",
        "DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --export=sh > flags",
        '. ./flags && make -e CC="$CC" libbz2.a bzip2 bzip2recover',
        '. ./flags && make -e CC="$CC" test',
    ),
    "tinyxml2": Project(
        "Meson, C++", "meson setup out -Doptimization=2 -Dtests=true", "ninja -C out -j1", "meson test -C out", False
    ),
}


def shell(folder: Path, script: str, variables: Mapping[str, str]) -> float:
    """Returns the CPU time. The output is added to a log beside the folder."""
    settings = [f"{name}={value}" for name, value in variables.items()]
    result = run(["env", "-C", folder, "-u", "MAKEFLAGS", "CCACHE_DISABLE=1", *settings, "sh", "-c", script], 1800)
    log = folder.with_suffix(".log")
    with log.open("a") as out:
        out.write(f"$ {script}\n{result.out}{result.err}")
    if result.code != 0:
        raise Failed(f"`{script}` failed: see {log}")
    return result.cpu


def fresh_copy(source: Path, copy: Path) -> Path:
    shutil.rmtree(copy, ignore_errors=True)
    return Path(shutil.copytree(source, copy, symlinks=True))


def fetch(name: str, work: Path) -> Path:
    folder = work / "sources" / name
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.glob("*/debian")):
        must(["env", "-C", folder, HERE / "private-apt", work / "apt", "source", name], 600)
    return next(folder.glob("*/debian")).parent


def compare_project(name: str, work: Path) -> float:
    project, source, times = PROJECTS[name], fetch(name, work), work / "times"
    hone = {"CC": f"{HONE}-cc", "CXX": f"{HONE}-c++"}
    folder = fresh_copy(source, work / f"{name}-hone")
    shell(folder, project.configure, hone)
    times.write_text("")
    ours = shell(folder, project.build, hone | {"HONE_TIME_LOG": str(times)})
    shell(folder, project.test, hone)

    clang = {"CC": "clang-22", "CXX": "clang++-22"}
    folder = fresh_copy(source, work / f"{name}-clang")
    shell(folder, project.configure, clang)
    theirs = shell(folder, project.build, clang)

    runs = [line.split() for line in times.read_text().splitlines()]
    own = sum(float(seconds) for _, seconds, _ in runs)
    front_end = sum(float(seconds) for step, _, seconds in runs if step == "compile")
    print(
        f"{name:12} {project.kind:22} {theirs:7.1f} {ours:7.1f} {theirs / ours:7.2f}x "
        f"{front_end / ours:9.0%} {own / ours:6.0%}",
        flush=True,
    )
    return theirs / ours


def measure_cargo(folder: Path, variables: Mapping[str, str]) -> str:
    """A library is compiled only when it is linked, so this builds the tests."""
    source = f"--config 'source.crates-io.replace-with=\"debian\"' --config 'source.debian.directory=\"{CRATES}\"'"
    test = f"cargo test {source} --offline --release --target x86_64-unknown-linux-gnu --lib"
    shell(folder, "echo '[workspace]' >> Cargo.toml", {})  # Or Cargo would look for one in the folders above.
    build = shell(folder, f"{test} --no-run", variables)
    tests = shell(folder, test, variables)
    shell(folder, "echo '#[test] fn added() {}' >> src/lib.rs", {})
    rebuild = shell(folder, f"{test} --no-run", variables)
    return f"builds in {build:.1f} s, tests in {tests:.1f} s, rebuilds after a one-line edit in {rebuild:.1f} s"


def compare_cargo(work: Path) -> None:
    source = max(CRATES.glob("aho-corasick-*"))
    folder = fresh_copy(source, work / "cargo-hone")
    hone = {"RUSTFLAGS": RUST_FLAGS.replace("hone-cc", f"{HONE}-cc"), "HONE_CACHE": str(folder / "cache")}
    print(f"{source.name} with hone {measure_cargo(folder, hone)}", flush=True)
    print(f"{source.name} with LLVM {measure_cargo(fresh_copy(source, work / 'cargo-llvm'), {})}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to build")
    parser.add_argument("names", nargs="*", help=f"some of: {' '.join(PROJECTS)} cargo")
    arguments = parser.parse_args()
    names, work = arguments.names or [*PROJECTS, "cargo"], arguments.folder.absolute()
    if unknown := set(names) - {*PROJECTS, "cargo"}:
        parser.error(f"no such project: {min(unknown)}")
    require_hone()
    must([HERE.parent / "tools/install-packages", *PACKAGES.split()], 600)
    print(f"{'':35} {'clang':>7} {'hone':>7} {'speed':>8} {'front end':>9} {'hone':>6}")
    try:
        speeds = {name: compare_project(name, work) for name in names if name in PROJECTS}
        if "cargo" in names:
            compare_cargo(work)
    except Failed as failure:
        finish(False, str(failure))
    in_c = [speed for name, speed in speeds.items() if PROJECTS[name].is_c]
    if in_c:
        mean = geometric_mean(in_c)
        finish(mean >= FLOOR, f"all pass their tests; the C projects build {mean:.2f}x as fast (floor {FLOOR}x)")


if __name__ == "__main__":
    main()
