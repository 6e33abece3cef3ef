"""Compressed files as other tools write them give what the plain file gives."""

import gzip
import struct
import subprocess

from tests.support.case import Case

TEXT, STACKS = b"main;load 41\nmain;save 12\n", {"main>load": 41, "main>save": 12}


def pack(tool, *flags, content=TEXT):
    return subprocess.check_output([tool, "-c", *flags], input=content)


def skippable(content, variant=0):
    return struct.pack("<II", 0x184D2A50 + variant, len(content)) + content


class Compression(Case):
    def read(self, content):
        self.write(content)
        self.assertTrue(self.json("info", "--json")["complete"])
        return self.stacks()

    def test_zeros_after_the_data_are_padding(self):
        for tool in "gzip", "zstd", "lz4":
            for zeros in 1, 300_000:
                with self.subTest(tool, zeros=zeros):
                    self.assertEqual(self.read(pack(tool) + bytes(zeros)), STACKS)

    def test_a_member_after_padding_is_read(self):
        doubled = {stack: 2 * value for stack, value in STACKS.items()}
        self.assertEqual(self.read((pack("gzip") + bytes(100)) * 2), doubled)

    def test_other_bytes_after_padding_are_damage(self):
        self.write(pack("gzip") + bytes(100) + b"garbage")
        self.assertIn("gzip data is corrupt", self.run_tool("summary", status=3).stderr)

    def test_skippable_frames_may_be_anywhere(self):
        for tool, name in ("zstd", "zstd"), ("lz4", "LZ4"):
            with self.subTest(tool):
                head = b"".join(skippable(b"tag"[:n], n) for n in range(16))
                parts = pack(tool, content=TEXT[:9]), pack(tool, content=TEXT[9:]), b""
                content = head + skippable(bytes(300_000)) + skippable(b"x", 15).join(parts)
                self.assertEqual(self.read(content), STACKS)
                self.assertIn(name, self.run_tool("info").stdout)
                self.assertEqual(self.stacks("-", input=gzip.compress(content)), STACKS)

    def test_a_skippable_frame_without_data_behind_it_names_the_cause(self):
        for content, cause in [
            (skippable(b"tag"), "is empty"),
            (skippable(b"tag")[:-1], "cut short"),
            (skippable(b"tag")[:5], "cut short"),
            (skippable(b"tag") + TEXT, "no LZ4 or zstd frame follows"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.refused("summary", self.write(content)))

    def test_zstds_long_windows_are_read(self):
        for bits in 28, 31:
            self.assertEqual(self.read(pack("zstd", f"--long={bits}")), STACKS)

    def test_a_fourth_layer_is_refused_by_naming_the_limit(self):
        three = pack("lz4", content=pack("zstd", content=pack("gzip")))
        self.assertEqual(self.read(three), STACKS)
        self.write(pack("gzip", content=three))
        self.assertIn("out.bin: more than the limit of 3 layers of compression",
                      self.refused("summary"))
