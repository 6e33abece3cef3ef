"""Native captures from the command line: hidden frames, missing images, debuginfod."""

import os
import re
import resource
import struct
import subprocess

from tests.support.case import ROOT, Case
from tests.support.opens import count_opens
from tests.support.writer import Capture

BIAS = 0x7F0000000000
BUILD_ID = "00112233445566778899aabbccddeeff00112233"


def segments_of(library):
    elf = library.read_bytes()
    (start,), (size, count) = struct.unpack_from("<Q", elf, 32), struct.unpack_from("<HH", elf, 54)
    headers = [struct.unpack_from("<IIQQQQQ", elf, start + i * size) for i in range(count)]
    return [(header[3], header[6]) for header in headers if header[0] == 1]


class NativeCase(Case):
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

    def capture(self, library, python, native, name="out.bin"):
        capture = Capture(native=True)
        capture.images((str(library), BIAS, segments_of(library)))
        capture.allocate(python, 100, native=[self.addresses[symbol] for symbol in native])
        self.write(capture, name)

    def shell(self, command):
        subprocess.run(command, shell=True, cwd=self.folder, check=True)


class Native(NativeCase):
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

    def test_a_store_keeps_its_symbol_options_in_the_form_that_version_1_did(self):
        self.write("a;b 1\n")
        options = "--debug-dir", "/usr", "--sysroot", "/"
        self.run_tool("ingest", "out.bin", "-o", "run.tkdb", *options)
        facts = self.run_tool("info", "--json", "run.tkdb", *options).stdout
        self.assertIn('"--sysroot / --debug-dir /usr"', facts)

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


class SharedBinaries(NativeCase):
    def library_of(self, count, name="libmany.so"):
        """Function i begins on line 100 * i + 1, and the line table is several stretches long."""
        body = "v++;\n" * 98
        source = "".join(f"void f{i}(volatile int v) {{\n{body}}}\n" for i in range(count))
        self.write(source, "many.c")
        self.shell(f"cc -g -shared -fPIC many.c -o {name} && touch -d 2020-01-01 {name}")
        listing = subprocess.check_output(["nm", "--defined-only", self.folder / name], text=True)
        self.addresses = {
            symbol: BIAS + int(address, 16) + 2
            for address, _, symbol in map(str.split, listing.splitlines())
        }
        return self.folder / name

    def test_captures_read_one_binarys_debug_file_once_whatever_their_addresses(self):
        library = self.library_of(60)
        self.shell(
            "objcopy --only-keep-debug libmany.so many.debug &&"
            "objcopy -p --strip-all --add-gnu-debuglink=many.debug libmany.so"
        )
        names = [f"child{i}" for i in range(60)]
        for i, name in enumerate(names):
            self.capture(library, "", ["f7", f"f{i}"], name)
        debug_file = self.folder / "many.debug"
        alone = count_opens(debug_file, lambda: self.export("--no-store", "child0"))
        self.assertGreater(alone, 0)
        self.assertEqual(count_opens(debug_file, lambda: self.export(*names)), alone)
        places = [
            [(frame["function"], frame["line"]) for frame in frames]
            for frames, _, _ in self.export("--leaks", *names)
        ]
        self.assertCountEqual(places, [[("f7", 701), (f"f{i}", 100 * i + 1)] for i in range(60)])

    def test_more_binaries_than_descriptors_are_each_named_twice(self):
        content = self.build("libshop.so").read_bytes()
        names = []
        for function in ("leaf", "middle"):
            for i in range(140):
                library = self.write(content, f"lib{i}.so")
                names.append(f"{function}{i}")
                self.capture(library, "", [function], names[-1])
        merged = self.stacks(
            "--leaks", *names,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)),
        )
        self.assertEqual(merged, {"leaf": 14000, "middle": 14000})


def libdw_is_at_least(version):
    return subprocess.run(["pkg-config", f"--atleast-version={version}", "libdw"]).returncode == 0


class UnusableDebugInformation(NativeCase):
    def prepare(self, *flags):
        self.capture(self.build("libshop.so", "-g", *flags), "", ["middle"])

    def change(self, command):
        """Changes the files, but not so that the library seems newer than the run."""
        self.changes = getattr(self, "changes", 0) + 1
        self.shell(f"{command} && touch -d @{1_600_000_000 + self.changes} libshop.so")

    def assert_warns(self, pattern):
        for _ in ("new store", "cached store"):
            self.assertRegex(self.run_tool("summary").stderr, f"^tracekit: warning: .*{pattern}")

    def assert_whole(self, *words):
        self.assertEqual(self.run_tool("summary", *words).stderr, "")
        (frame,) = self.export(*words)[0][0]
        self.assertEqual((frame["function"], frame["line"] > 0), ("middle", True))

    def test_a_binary_without_any_gets_no_warning(self):
        self.prepare("-g0")
        self.assertEqual(self.run_tool("summary").stderr, "")

    def test_zstd_is_read_or_named_and_the_remedy_works(self):
        self.prepare()
        self.change("objcopy --compress-debug-sections=zstd libshop.so")
        if not libdw_is_at_least("0.189"):
            self.assert_warns("libshop.so: .*zstd.*objcopy --compress-debug-sections=zlib")
            self.change("objcopy --compress-debug-sections=zlib libshop.so")
        self.assert_whole()

    def test_a_separate_file_of_another_build_is_named(self):
        self.prepare()
        self.change(
            "objcopy --only-keep-debug libshop.so good && cp good shop.debug &&"
            "objcopy -g --add-gnu-debuglink=shop.debug libshop.so && echo >>shop.debug"
        )
        self.assert_warns(r"shop.debug \(for libshop.so\): .*another build")
        self.change("cp good shop.debug")
        self.assert_whole()

    def test_a_separate_file_in_zlib_is_found_by_build_id_and_read(self):
        self.prepare(f"-Wl,--build-id=0x{BUILD_ID}")
        folder = f"debug/.build-id/{BUILD_ID[:2]}"
        self.change(
            f"mkdir -p {folder} && objcopy --only-keep-debug --compress-debug-sections=zlib"
            f" libshop.so {folder}/{BUILD_ID[2:]}.debug && strip libshop.so"
        )
        self.assert_whole("--debug-dir", "debug")

    def test_a_separate_file_in_zstd_is_read_or_named(self):
        self.prepare()
        self.change(
            "objcopy --only-keep-debug --compress-debug-sections=zstd libshop.so shop.debug &&"
            "objcopy -g --add-gnu-debuglink=shop.debug libshop.so"
        )
        if libdw_is_at_least("0.189"):
            self.assert_whole()
        else:
            self.assert_warns(r"shop.debug \(for libshop.so\): .*zstd")

    def test_a_binary_is_not_taken_for_the_debug_file_of_its_own_name(self):
        self.prepare()
        self.change(
            "mkdir away && objcopy --only-keep-debug libshop.so away/libshop.so.1 &&"
            "objcopy -g --add-gnu-debuglink=away/libshop.so.1 libshop.so libshop.so.1 &&"
            "ln -sf libshop.so.1 libshop.so"
        )
        self.assertEqual(self.run_tool("summary").stderr, "")

    def test_damaged_sections_are_named(self):
        self.prepare("-gz=zlib")
        library = self.folder / "libshop.so"
        header = struct.pack("<II", 1, 0)
        damaged = re.sub(header + rb"(.{16})\x78", header + rb"\1!", library.read_bytes(), 0, re.S)
        library.write_bytes(damaged)
        self.change("true")
        self.assert_warns("libshop.so: .*damaged")

    def test_a_missing_dwo_is_named_until_it_is_back(self):
        for version in (4, 5):
            self.prepare("-gsplit-dwarf", f"-gdwarf-{version}")
            (dwo,) = self.folder.glob("*.dwo")
            dwo.rename(self.folder / "away")
            self.assert_warns(rf"{dwo} \(for libshop.so\): .*not found.*\.dwp.*-gsplit-dwarf")
            (self.folder / "away").rename(dwo)
            self.assert_whole()

    def test_a_dwp_that_cannot_be_read_is_named(self):
        self.prepare("-gsplit-dwarf")
        self.change("rm *.dwo && echo junk >libshop.so.dwp")
        self.assert_warns(r"libshop.so.dwp \(for libshop.so\): .*elfutils 0.191")

    def share_with_dwz(self, *flags):
        self.prepare()
        self.change(
            f"cp libshop.so twin.so && dwz {' '.join(flags)} -m $PWD/common libshop.so twin.so"
        )

    def test_a_missing_dwz_file_is_named_and_found_in_a_debug_dir(self):
        self.share_with_dwz()
        self.assert_whole("--no-store")
        self.change("mkdir elsewhere && mv common elsewhere")
        self.assert_warns(r"common \(for libshop.so\): .*dwz.*--debug-dir")
        self.assert_whole("--debug-dir", "elsewhere")

    def test_another_builds_dwz_file_gives_no_wrong_names(self):
        self.share_with_dwz()
        self.build("a.so", "-g", "-Dmiddle=wrong_name")
        self.shell("cp a.so b.so && rm common && dwz -m common a.so b.so")
        self.assert_warns(r"common \(for libshop.so\): .*another build")
        self.assertEqual(self.stacks(), {"middle": 100})

    def test_a_dwarf_5_supplement_is_named(self):
        self.share_with_dwz("--dwarf-5")
        self.change("rm common")
        self.assert_warns("libshop.so: .*--dwarf-5")
