"""Native captures from the command line: hidden frames, missing images, debuginfod."""

import os
import struct
import subprocess

from tests.support.case import ROOT, Case
from tests.support.writer import Capture

BIAS = 0x7F0000000000
BUILD_ID = "00112233445566778899aabbccddeeff00112233"


def segments_of(library):
    elf = library.read_bytes()
    (start,), (size, count) = struct.unpack_from("<Q", elf, 32), struct.unpack_from("<HH", elf, 54)
    headers = [struct.unpack_from("<IIQQQQQ", elf, start + i * size) for i in range(count)]
    return [(header[3], header[6]) for header in headers if header[0] == 1]


class Native(Case):
    def build(self, name, *flags):
        library = self.folder / name
        source = ROOT / "tests/programs/chain.c"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, *flags], check=True)
        os.utime(library, (1_600_000_000, 1_600_000_000))
        listing = subprocess.check_output(["nm", "--defined-only", library], text=True)
        self.addresses = {
            line.split()[2]: BIAS + int(line.split()[0], 16) + 2 for line in listing.splitlines()
        }
        return library

    def capture(self, library, python, native):
        capture = Capture(native=True)
        capture.images((str(library), BIAS, segments_of(library)))
        capture.allocate(python, 100, native=[self.addresses[name] for name in native])
        self.write(capture)

    def test_interpreter_and_profiler_frames_come_back_with_all_frames(self):
        library = self.build(
            "libpython3.so",
            "-Dchain=_PyEval_EvalFrameDefault",
            "-Dmiddle=_PyObject_MakeTpCall",
            "-Ddeep=_ZN6memray4hookEv",
        )
        self.capture(
            library,
            "main",
            [
                "_PyEval_EvalFrameDefault",
                "_PyObject_MakeTpCall",
                "leaf",
                "_ZN6memray4hookEv",
            ],
        )
        self.assertEqual(self.stacks(), {"main>leaf": 100})
        self.assertEqual(
            self.stacks("--all-frames"), {"main>_PyObject_MakeTpCall>leaf>memray::hook()": 100}
        )

    def test_a_store_made_without_an_image_is_rebuilt_once_it_is_back(self):
        library = self.build("libshop.so")
        self.capture(library, "", ["chain", "leaf"])
        library.rename(self.folder / "away")
        done = self.run_tool("info")
        self.assertRegex(done.stderr, r"libshop.so: not found.*--sysroot")
        self.assertRegex(done.stdout, f"Missing image +{library}")
        self.assertRegex(next(iter(self.stacks())), r"^libshop.so\+0x\w+>libshop.so\+0x\w+$")
        (self.folder / "away").rename(library)
        self.assertEqual(self.stacks(), {"chain>leaf": 100})

    def test_names_stay_in_the_store_when_the_image_goes(self):
        library = self.build("libshop.so")
        self.capture(library, "", ["chain"])
        self.run_tool("ingest", "-o", "run.tkdb")
        library.unlink()
        self.assertEqual(self.stacks("run.tkdb"), {"chain": 100})
        self.assertEqual(self.stacks("out.bin"), {"chain": 100})
        self.assertIn("already named", self.refused("info", "run.tkdb", "--sysroot", "."))

    def test_debuginfod_is_asked_only_with_the_flag(self):
        library = self.build("libshop.so", "-g", f"-Wl,--build-id=0x{BUILD_ID}")
        self.write(library.read_bytes(), f"server/buildid/{BUILD_ID}/debuginfo")
        subprocess.run(["strip", "-p", library], check=True)
        self.capture(library, "", ["middle"])
        env = dict(
            os.environ,
            DEBUGINFOD_URLS=(self.folder / "server").as_uri(),
            DEBUGINFOD_CACHE_PATH=str(self.folder / "fetched"),
        )
        self.assertRegex(next(iter(self.stacks(env=env))), r"^libshop.so\+")
        self.assertFalse((self.folder / "fetched").exists())
        self.assertEqual(self.stacks("--debuginfod", env=env), {"middle": 100})
