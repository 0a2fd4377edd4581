"""Builds the C source that ships in this package, once for each version of it."""

import hashlib
import os
import platform
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from spyhop.errors import SpyhopError

HERE = Path(__file__).parent
MOST_SAID = 4000  # characters of a tool's complaint
CROSS = "mipsel-linux-gnu-"
PACKAGES = {"cc": "gcc", "clang": "clang", "qemu-system-mipsel": "qemu-system-mips"}  # Debian's, by tool
# Inlining is left to the source: the FFT needs every register, and flash is short.
TUNING = ("-O2", "-flto", "-fsched-pressure", "-fno-inline-functions", "-fno-inline-functions-called-once")
BARE_METAL = (
    *("-march=mips32r2", "-mtune=m14kec", "-msoft-float", "-mno-abicalls", "-fno-pic", "-G0"),
    *("-ffreestanding", "-fbuiltin", "-fno-tree-loop-distribute-patterns", "-nostdlib", "-static"),
    *("-mno-check-zero-division", "-Wno-main", "-Wl,--build-id=none", "-Wl,-z,max-page-size=4096"),
)


def tool(name: str) -> str:
    if path := shutil.which(name):
        return path
    package = PACKAGES.get(name, "gcc-mipsel-linux-gnu")
    raise SpyhopError(f"the firmware needs {name}, which is not installed; on Debian: apt install {package}")


def run(name: str, *arguments: str | Path) -> str:
    done = subprocess.run([tool(name), *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise SpyhopError(f"{name} could not build the firmware:\n{done.stderr.strip()[:MOST_SAID]}")
    return done.stdout


def build(compiler: str, ports: Sequence[str], flags: Sequence[str], extra: Sequence[Path] = ()) -> Path:
    """The portable source, these ports and any `extra` files, as one file in the user's cache."""
    folders = [HERE / "src", *(HERE / "ports" / port for port in ports)]
    files = [*(file for folder in folders for file in sorted(folder.iterdir())), *extra]
    recipe = repr((platform.machine(), compiler, flags, [file.read_bytes() for file in files]))
    kept = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spyhop" / "firmware"
    built = kept / f"{ports[-1]}-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"
    if extra or not built.exists():  # the recipe misses any headers that an extra file includes
        kept.mkdir(parents=True, exist_ok=True)
        sources = [file for file in files if file.suffix in (".c", ".S")]
        includes = [f"-I{folder}" for folder in folders]
        with tempfile.TemporaryDirectory(dir=kept) as scratch:  # other processes may be building it too
            run(compiler, "-std=c11", *flags, *includes, *sources, "-o", Path(scratch, "built"))
            Path(scratch, "built").replace(built)
    return built


@cache
def host_library() -> Path:
    return build("cc", ["host"], ["-O2", "-shared", "-fPIC"])


def bare_metal(port: str, *, dsp: bool = True, extra: Sequence[Path] = (), flags: Sequence[str] = ()) -> Path:
    """An ELF file for `qemu` or `pic32mz`. Without `dsp`, every kernel is its plain C twin."""
    script = (f"-L{HERE / 'ports'}", f"-T{HERE / 'ports' / port / 'link.ld'}")
    flags = [*TUNING, *BARE_METAL, *script, *(["-mdspr2"] if dsp else []), *flags]
    return build(f"{CROSS}gcc", ["mips", port], flags, extra)


def intel_hex(elf: Path) -> bytes:
    """Programmers take physical addresses: each addition wraps a cached or uncached view round to them."""
    views = {".text": 0x8000_0000, ".boot": 0x6000_0000, ".config": 0x6000_0000}
    moves = [f"--change-section-lma={name}+{view:#x}" for name, view in views.items()]
    with tempfile.TemporaryDirectory() as scratch:
        run(f"{CROSS}objcopy", "-O", "ihex", "--set-start=0", *moves, elf, Path(scratch, "hex"))
        return Path(scratch, "hex").read_bytes()


def defines(elf: Path, symbol: str) -> bool:
    return symbol in run(f"{CROSS}nm", "--defined-only", elf).split()


def section_bytes(elf: Path) -> dict[str, int]:
    """The size of each section that takes room in the chip."""
    rows = [line.split() for line in run(f"{CROSS}size", "-A", elf).splitlines() if line.startswith(".")]
    return {name: int(size) for name, size, address in rows if int(address)}
