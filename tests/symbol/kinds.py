"""Builds the split workload as every kind of binary, for this machine or for the guest."""

import lzma
import pathlib
import re
import shutil
import subprocess

HERE = pathlib.Path(__file__).resolve().parent
GUEST_PREFIX = "aarch64-linux-gnu-"
LIBRARIES = ("-ldl", "-pthread")
MANGLED = {
    "cxx": ("_ZN5split3hotEm", "_ZN5split4coldIiEEvm"),
    "rust": ("_ZN5split3hot17h0123456789abcdefE", "_RNvCs1234_5split4cold"),
}


class Kinds:
    """A directory of binaries, each named after its kind."""

    def __init__(self, directory, prefix=""):
        self.directory = directory
        self.prefix = prefix
        self.has_lld = bool(shutil.which("ld.lld"))
        self.compile("")
        for name, (hot, cold) in MANGLED.items():
            self.compile(name, f"-DHOT={hot}", f"-DCOLD={cold}")
            self.tool("gcc", "-o", name, f"{name}split.o", f"{name}split_functions.o", *LIBRARIES)
        self.link_all("bfd")
        if self.has_lld:
            # A cross compiler looks for a linker only under its own prefix.
            (directory / "ld.lld").symlink_to(shutil.which("ld.lld"))
            self.link_all("lld")
        self.strip_all()

    def tool(self, name, *args):
        return subprocess.run([self.prefix + name, *map(str, args)], cwd=self.directory, check=True,
                              stdout=subprocess.PIPE, text=True).stdout

    def compile(self, tag, *flags):
        for source in "split", "split_functions":
            self.tool("gcc", "-O1", "-g", "-fPIC", *flags, "-c", HERE / f"{source}.c",
                      "-o", f"{tag}{source}.o")

    def link(self, name, *flags):
        self.tool("gcc", "-o", name, "split.o", "split_functions.o", "-Wl,--build-id", *flags,
                  *LIBRARIES)

    def link_all(self, linker):
        flags = ["-B.", f"-fuse-ld={linker}"]
        self.link(f"{linker}-pie", "-pie", *flags)
        self.link(f"{linker}-fixed", "-no-pie", *flags)
        self.tool("gcc", "-shared", "-o", f"lib{linker}.so", "split_functions.o", *flags)
        self.link_to_library(f"{linker}-shared", linker, *flags)

    def link_to_library(self, name, library, *flags):
        self.tool("gcc", "-o", name, "split.o", "-L.", f"-l{library}", "-Wl,-rpath,$ORIGIN",
                  *LIBRARIES, *flags)

    def split_off(self, whole, name, debug, link=True):
        (self.directory / debug).parent.mkdir(parents=True, exist_ok=True)
        self.tool("objcopy", "--only-keep-debug", whole, debug)
        self.tool("objcopy", "--strip-all", *[f"--add-gnu-debuglink={debug}"] * link, whole, name)

    def strip_all(self):
        self.link("dynsym", "-rdynamic", "-s")
        self.link("anonymous", "-Wl,--build-id=none")
        self.tool("objcopy", "--strip-all", "bfd-pie", "stripped")
        self.split_off("bfd-pie", "debuglink", "debuglink.debug")
        self.split_off("anonymous", "checksum", ".debug/checksum.debug")
        digits = re.search(r"Build ID: (\w+)", self.tool("readelf", "-n", "bfd-fixed"))[1]
        self.split_off("bfd-fixed", "build-id", f"debug/.build-id/{digits[:2]}/{digits[2:]}.debug",
                       link=False)
        self.pack("minidebug", lzma.compress((self.directory / "debuglink.debug").read_bytes()))

    def pack(self, name, packed):
        (self.directory / "packed").write_bytes(packed)
        self.tool("objcopy", "--add-section", ".gnu_debugdata=packed", "stripped", name)

    def files(self):
        return {str(path.relative_to(self.directory)): path for path in self.directory.rglob("*")
                if path.is_file() and not path.is_symlink()}
