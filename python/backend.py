"""Builds a wheel or an sdist (PEP 517) with configure and make, so that pip downloads nothing.

A wheel holds a whole install inside the package's folder: bin, include, lib and share.
"""

import base64
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]
VERSION = re.findall(r"AC_INIT\(\[\w+\], \[(.*?)\]", (ROOT / "configure.ac").read_text())[0]
NAME = f"variate-{VERSION}"
# The library is loaded by ctypes, so one wheel serves every version of Python.
TAG = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
# The last folder searched for plugins lies under the prefix, so no user may be able to make it.
PREFIX = "/nonexistent"

SOURCES = """Makefile.am configure.ac variate.pc.in variate-plugin.pc.in pyproject.toml bootstrap
    README.md CHANGELOG.md cmake completions configs core docs plugins python tests""".split()
GENERATED = "configure Makefile.in aclocal.m4 config.h.in build-aux m4".split()
BUILT = shutil.ignore_patterns(".*", "*.o", "*.lo", "*.so", "lib", "__pycache__")
NEEDS = """
Variate is built from C. It needs GCC or Clang, GNU make, pkg-config, libyaml, SLEEF, jansson and
libcsv, and from git also autoconf, automake and libtool. On Debian or Ubuntu:

    sudo apt-get install gcc libc6-dev make pkg-config autoconf automake libtool \\
        libyaml-dev libsleef-dev libjansson-dev libcsv-dev
"""

# Importing this file has left its bytecode among the sources.
shutil.rmtree(ROOT / "python/__pycache__", ignore_errors=True)


def run(folder: Path, *command: str, advice: str = "") -> None:
    if not shutil.which(command[0]):
        sys.exit(f"error: {command[0]} is missing\n{NEEDS}")
    if subprocess.run(command, cwd=folder).returncode != 0:
        sys.exit(f"error: {command[0]} failed, as shown above\n{advice}")


@contextmanager
def configured() -> Iterator[Path]:
    """A build folder in a copy of the sources, which has nothing from an earlier build."""
    with tempfile.TemporaryDirectory() as temporary:
        tree = Path(temporary)
        is_sdist = (ROOT / "PKG-INFO").exists()
        for name in SOURCES + (GENERATED if is_sdist else []):
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, tree / name, ignore=BUILT)
            else:
                shutil.copy2(ROOT / name, tree)
        if not is_sdist:
            run(tree, "autoreconf", "--install", advice=NEEDS)
        build = tree / "build/wheel"
        build.mkdir(parents=True)
        flags = [f"--prefix={PREFIX}", f"--libdir={PREFIX}/lib", "--without-python"]
        flags += ["--without-mpi", "CFLAGS=" + os.environ.get("CFLAGS", "-O3")]
        flags += shlex.split(os.environ.get("CONFIGURE_FLAGS", ""))
        run(build, "sh", "../../configure", "--quiet", *flags, advice=NEEDS)
        yield build


def install(build: Path) -> Path:
    """Makes a folder that holds what the wheel does, and gives it."""
    top = build / "wheel"
    package = top / "variate"
    run(build, "make", "-s", f"-j{len(os.sched_getaffinity(0))}", "install", f"DESTDIR={top}")
    (top / PREFIX[1:]).rename(package)
    shutil.copytree(ROOT / "python/variate", package, ignore=BUILT, dirs_exist_ok=True)
    shutil.copy(ROOT / "python/_variate_command.py", top)

    # A wheel cannot hold links, so a linker script stands in for the one that -lvariate needs.
    lib = package / "lib"
    (lib / "libvariate.so.0").resolve().replace(lib / "libvariate.so.0")
    (lib / "libvariate.la").unlink()
    (lib / "libvariate.so").unlink()
    (lib / "libvariate.so").write_text("INPUT(libvariate.so.0)\n")
    for file in lib.glob("pkgconfig/*.pc"):
        file.write_text(file.read_text().replace(PREFIX, "${pcfiledir}/../.."))
    return top


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    info = Path(metadata_directory, f"{NAME}.dist-info")
    (info / "licenses").mkdir(parents=True)
    shutil.copy(ROOT / "core/rng/sobol_numbers.LICENSE", info / "licenses")
    metadata = (ROOT / "python/PKG-INFO.in").read_text()
    (info / "METADATA").write_text(metadata.replace("@PACKAGE_VERSION@", VERSION))
    (info / "entry_points.txt").write_text("[console_scripts]\nvariate = _variate_command:main\n")
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: variate {VERSION}\nRoot-Is-Purelib: false\nTag: {TAG}\n"
    )
    return info.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    path = Path(wheel_directory, f"{NAME}-{TAG}.whl")
    with configured() as build:
        top = install(build)
        record = prepare_metadata_for_build_wheel(str(top)) + "/RECORD"
        rows = ""
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as wheel:
            for file in sorted(filter(Path.is_file, top.rglob("*"))):
                data = file.read_bytes()
                digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=")
                rows += f"{file.relative_to(top)},sha256={digest.decode()},{len(data)}\n"
                wheel.write(file, file.relative_to(top))
            wheel.writestr(record, f"{rows}{record},,\n")
    return path.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """The sdist is the release tarball."""
    with configured() as build:
        run(build, "make", "-s", "dist")
        shutil.copy(build / f"{NAME}.tar.gz", sdist_directory)
    return f"{NAME}.tar.gz"
