from tests.support.case import Case

NAMED = [
    ("heap profile", "heap profile: 4: 4096 [6: 8192] @ heap/2\n3: 3072 [4: 4096] @ 0x4a1c25\n"),
    ("gperftools", "heap profile:    1:   64 [   1:   64] @ heapprofile\n   1:   64 [ 1: 64] @\n"),
    ("heap snapshot", '{"snapshot":{"meta":{"node_fields":["type"]}},"nodes":[9,1]}'),
    ("legacy text", "goroutine profile: total 2\n2 @ 0x43b7f2\n"),
    ("legacy text", "--- contention:\ncycles/second=1000\n19 3 @ 0x43b7f2\n"),
    ("ms_print", "-" * 80 + "\nCommand:   ./app\nMassif arguments:   (none)\n"),
    ("callgrind", "version: 1\ncreator: xdebug 3\npositions: line\n\nevents: Time\nfn=f\n1 20\n"),
    ("ftrace", "# tracer: function\n  bash-12 [000] 5.000001: sched_switch: prev_pid=12\n"),
    ("perf report", "# Samples: 9\n# Overhead  Command\n  50.00%  app\n"),
    ("perf stat", "\n Performance counter stats for 'ls':\n\n   12 page-faults\n"),
    ("bpftrace", "@[\n\t4011a0 leaf+12 (/srv/app)\n\t401370 main+3 (/srv/app)\n]: 5\n"),
    ("DTrace", "CPU     ID      FUNCTION:NAME\n  0  64091   :tick-60s\n\n  app`main+0x1\n  5\n"),
    ("Java thread dump", "2025-01-06 10:00:00\nFull thread dump OpenJDK:\n"),
    ("JSON", '[\n {\n  "a;b": 1\n }\n]\n'),
    ("SVG", '<?xml version="1.0"?>\n<svg>a;b 1\n'),
    ("xz", b"\xfd7zXZ\0\0\4"),
    ("bzip2", b"BZh91AY&SY\1"),
    ("zip", b"PK\3\4\24\0"),
    ("tar archive", b"out.bin".ljust(257, b"\0") + b"ustar".ljust(255, b"\0") + b"a;b 1\n"),
    ("7z", b"7z\xbc\xaf\x27\x1c\0\4"),
    ("legacy format", b"\2\x21\x4c\x18\x0d\0\0\0"),
    ("git lfs pull", "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n"),
    ("Flight Recorder", b"FLR\0\0\2"),
    ("core dump", b"\x7fELF\2\1\1\0"),
]

UNNAMED = [
    "2025-01-06 10:00:00;INFO;took 12\n2025-01-06 10:00:01;INFO;took 15\n",
    "request served; status 200\nrequest refused; status 503\n",
    "\x1b[1;32mINFO\x1b[0m took 12\n",
    "Jan  6 10:00:00 host sshd[7]: accepted on port 22\n",
    "12.345: INFO: started\n12.400: ERROR: bad request\n",
    "worker 12 3.500000: error: bad request\n",
    "0.123: [GC (Allocation Failure) 512K->64K(2048K), 0.001 secs]\n",
    "Error: 404 not found (try again)\n",
    "name;street\nAda;Main Street 12\nBob;High Street 7\n",
    "name,size\nlibz, 12\n",
    "1 20\n2 30\n3 45\n",
    "VmPeak: 1200\nVmSize: 1100\n",
    'http_requests{code="200"} 12\n',
    "Chapter one 12\nChapter two 30\n",
    "int a; // 1\nint b; // 2\n",
    "f:\n\tadd eax, 1\n\tdec ecx\n\tadd ebx, 2\n",
    "  401126:\t55      \tpush   %rbp\n  401127:\t48 89 e5\tmov    %rsp,%rbp\n",
    "00000000: 7f45 4c46 0201\n00000010: 0300 3e00 0100\n",
    "0000000000401126 T main\nffffffff81000000 T _text\n",
    "  12 apples (red)\n   7 pears (green)\n",
    "\t12\tapples\n\t7\tpears\n",
]


class Detection(Case):
    def test_other_tools_files_are_refused_by_name(self):
        for name, content in NAMED:
            with self.subTest(name):
                self.assertIn(name, self.refused("info", self.write(content)))

    def test_logs_tables_and_source_code_are_no_capture(self):
        for content in UNNAMED:
            with self.subTest(content):
                self.assertIn("not a capture", self.refused("info", self.write(content)))

    def test_stacks_that_begin_like_another_format_are_read(self):
        for root in "{main}", "[unknown]", "<module>", "heap profile", "@timer", "PK":
            with self.subTest(root):
                self.assertEqual(self.stacks(self.write(f"{root};f 1\n")), {f"{root}>f": 1})

    def test_perf_text_may_follow_its_warnings(self):
        warning, sample = "Failed to open libz.so\n", "app 1 1.0: cycles: 10 f (/srv/app)\n"
        self.assertEqual(self.stacks(self.write(warning * 2 + sample)), {"f": 1})
        self.refused("info", self.write(warning * 3 + sample))
