"""The program comes first: what `tracekit record` does with processes, signals and files."""

import os
import pathlib
import resource
import select
import shutil
import signal
import subprocess
import time
import unittest

from tests.support.case import TRACEKIT
from tests.support.recording import RecordingCase, build

OWN = "--leaks", "--focus", "^(before|after|in_child)$"


def program():
    return build("record_process.c")


class Passing(RecordingCase):
    def start(self):
        """The recorder and its program's pid, once the program is waiting."""
        recorder = subprocess.Popen(
            [TRACEKIT, "record", "-q", "-f", program(), "waits"],
            cwd=self.folder, stdout=subprocess.PIPE, preexec_fn=os.setpgrp,
        )
        self.addCleanup(recorder.communicate)
        self.addCleanup(recorder.kill)
        return recorder, int(recorder.stdout.readline())

    def test_streams_status_and_options_are_the_programs(self):
        script = 'cat; echo "$@" >&2; exit 7'
        done = self.record("sh", "-c", script, "sh", "-o", "--cpu", input=b"in\n", status=7)
        self.assertEqual((done.stdout, done.stderr), ("in\n", "-o --cpu\n"))
        self.assertRegex(self.run_tool("info").stdout, r"State +complete\n(.*\n)*  Exit status +7")

    def test_it_says_what_it_wrote_and_what_to_do_next(self):
        done = self.run_tool("record", "--", program(), "after")
        self.assertRegex(done.stderr, r"^tracekit: wrote out.bin \(.*\)\. Next: tracekit leaks ")

    def test_ignored_and_blocked_signals_and_limits_are_inherited_as_they_were(self):
        def prepare():
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.signal(signal.SIGXFSZ, on_size_limit)
            resource.setrlimit(resource.RLIMIT_NOFILE, (100, 200))
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

        command = "grep", "-E", "^(Sig(Blk|Ign)|Threads|Max)", "/proc/self/status"
        command += ("/proc/self/limits",)
        for on_size_limit in signal.SIG_IGN, signal.SIG_DFL:
            alone = subprocess.check_output(command, preexec_fn=prepare, text=True)
            self.assertEqual(self.record(*command, preexec_fn=prepare).stdout, alone)

    def test_a_pipe_ends_when_the_program_closes_it(self):
        reading, writing = os.pipe()
        script = f"exec >&- 2>&- {writing}>&-; read line"
        with open(reading, "rb") as inherited, subprocess.Popen(
            [TRACEKIT, "record", "bash", "-c", script], cwd=self.folder, pass_fds=[writing],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        ) as recorder:
            os.close(writing)
            for pipe in inherited, recorder.stdout, recorder.stderr:
                self.assertTrue(select.select([pipe], [], [], 60)[0])
                self.assertEqual(pipe.read(), b"")
            self.assertIsNone(recorder.poll())
            recorder.stdin.close()
            recorder.wait(60)
            self.assertIn(b"wrote out.bin", recorder.stderr.read())

    def test_signals_reach_the_program(self):
        for number in signal.SIGTERM, signal.SIGUSR1:
            recorder, _ = self.start()
            recorder.send_signal(number)
            self.assertEqual(recorder.wait(60), number)

    def test_it_stops_and_goes_on_with_the_program(self):
        recorder, _ = self.start()
        recorder.send_signal(signal.SIGTSTP)
        self.assertEqual(os.WSTOPSIG(os.waitpid(recorder.pid, os.WUNTRACED)[1]), signal.SIGTSTP)
        recorder.send_signal(signal.SIGCONT)
        recorder.terminate()
        self.assertEqual(recorder.wait(60), signal.SIGTERM)

    def test_a_killed_or_crashed_program_loses_nothing(self):
        def without_core():
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

        for number in int(signal.SIGKILL), int(signal.SIGSEGV):
            self.record(program(), "dies", number, status=-number, preexec_fn=without_core)
            self.assertEqual(self.stacks("--leaks"), {"main>dies>before": 1000})
            self.assertIn(f"ended by signal {number}", self.run_tool("summary").stderr)

    def test_a_capture_is_readable_while_it_grows_and_once_the_recorder_is_killed(self):
        recorder, _ = self.start()
        self.assertIn("another recording", self.refused("record", "-f", "true"))
        deadline = time.monotonic() + 60
        parse = [TRACEKIT, "parse", self.folder / "out.bin"]
        while b"size=1000 " not in subprocess.run(parse, capture_output=True).stdout:
            self.assertLess(time.monotonic(), deadline)
        recorder.send_signal(signal.SIGSTOP)  # which lets a write finish, as SIGKILL might not
        os.waitpid(recorder.pid, os.WUNTRACED)
        recorder.kill()
        self.assertEqual(recorder.stdout.read(), b"")  # so the program has gone too
        self.assertEqual(self.stacks(*OWN), {"main>waits>before": 1000})
        self.assertFalse(self.json("info", "--json")["complete"])

    def test_the_programs_descriptors_are_left_alone(self):
        self.record(program(), "descriptors")
        self.assertEqual(self.total("after", "--leaks"), 60)

    def test_another_preloaded_library_is_kept(self):
        environment = {**os.environ, "LD_PRELOAD": "libm.so.6"}
        environment["ASAN_OPTIONS"] = "verify_asan_link_order=0"
        self.assertIn("libm.so", self.record("cat", "/proc/self/maps", env=environment).stdout)


class Children(RecordingCase):
    def test_children_of_a_threaded_program_leave_the_capture_alone(self):
        for case in "forks", "raw_fork":
            self.record(program(), case)
            expected = {f"main>{case}>before": 1000, f"main>{case}>after": 30}
            self.assertEqual(self.stacks(*OWN), expected)
            self.assertEqual(self.children(), [])

    def test_followed_children_get_complete_captures_of_their_own(self):
        self.record("--follow-fork", program(), "forks")
        self.assertEqual(self.total("in_child", "--leaks"), 0)
        children = self.children()
        self.assertEqual(len(children), 10)
        self.assertEqual(self.stacks(*OWN, *children), {"fork_or_churn>in_child": 2000})
        self.assertTrue(self.json("info", "--json", *children)["complete"])
        self.record("--follow-fork", program(), "orphan")
        self.assertIn("and 9 more: from an earlier run", self.run_tool("info", "--workers").stderr)

    def test_other_programs_are_recorded_only_if_followed(self):
        command = "sh", "-c", '"$0" after; true', program()
        self.record(*command)
        self.assertEqual((self.total("after", "--leaks"), self.children()), (0, []))
        self.record("--follow-fork", *command)
        self.assertEqual(self.stacks(*OWN, *self.children()), {"main>after": 30})

    def test_a_child_built_with_a_sanitizer_still_runs(self):
        child = build("record_frames.c", "-fsanitize=address")
        environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
        done = self.record("sh", "-c", '"$0" pauses; echo $?', child, env=environment)
        self.assertEqual(done.stdout, "alone\n0\n")

    def test_a_child_that_outlives_the_program_is_waited_for(self):
        self.record("--follow-fork", program(), "orphan")
        self.assertEqual(self.stacks(*OWN, *self.children()), {"main>orphan>in_child": 200})

    def test_so_is_a_daemon(self):
        self.record("--follow-fork", program(), "detaches")
        self.assertEqual(self.total("in_child", "--leaks", *self.children()), 200)
        for capture in "out.bin", *self.children():
            self.assertTrue(self.json("info", "--json", capture)["complete"])

    def test_exec_goes_on_in_the_same_capture_and_ends_the_old_heap(self):
        self.record(program(), "execs")
        self.assertEqual(self.stacks(), {"main>execs>before": 1000})
        self.assertEqual(self.stacks("--leaks"), {"main>after": 30})
        self.assertRegex(self.run_tool("info").stdout, r"Command .* after\n(.*\n)*.*exec .* execs")


class Files(RecordingCase):
    def test_more_than_the_ring_holds_arrives_whole(self):
        self.record(program(), "floods")
        size = sum(i * i % 1009 + 1 for i in range(600_000))
        self.assertEqual(self.below("floods", "--metric", "allocated")["floods"], (size, 600_000))

    def test_a_full_disk_stops_the_recording_and_not_the_program(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

        for output, prepare in ("out.bin", limit), ("/dev/full", None):
            done = self.record("-o", output, program(), "floods", preexec_fn=prepare)
            self.assertEqual(done.stdout, "finished\n")
            self.assertRegex(done.stderr, f"{output}: cannot write: .* without being recorded")
        self.assertFalse(self.json("info", "--json")["complete"])

    def test_a_capture_is_replaced_only_with_force_and_by_another(self):
        old = self.write("precious" * 1000)
        self.assertIn("out.bin: already exists; -f", self.refused("record", "touch", "ran"))
        self.assertFalse((self.folder / "ran").exists())
        self.assertIn("no such command", self.record("no-such-program", status=127).stderr)
        self.assertIn("cannot run", self.record(self.write("", "data"), status=126).stderr)
        self.assertEqual(old.read_text(), "precious" * 1000)
        self.record(program(), "after")
        self.assertEqual(self.stacks(), {"main>after": 30})

    def test_a_static_program_is_refused_or_reported(self):
        static = build("record_process.c", "-static")
        self.assertIn("is statically linked", self.refused("record", static, "after"))
        script = self.write(f"#!{static} after\n", "script")
        script.chmod(0o755)
        self.assertIn("nothing was recorded", self.record(script).stderr)
        self.assertFalse((self.folder / "out.bin").exists())
        done = self.record("sh", "-c", 'exec "$0" after', static)
        self.assertIn("became a program that cannot be recorded", done.stderr)
        self.assertFalse(self.json("info", "--json")["complete"])

    def test_a_program_for_musl_is_refused(self):
        for_musl = build("record_process.c", "-Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1")
        self.assertIn("musl, on which recording is unsupported", self.refused("record", for_musl))

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_a_setuid_program_is_refused(self):
        if os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            self.skipTest("setuid has no effect in this folder")
        copy = shutil.copy(program(), self.folder / "app")
        os.chown(copy, 65534, -1)
        os.chmod(copy, 0o4700)
        self.assertIn("app: is setuid", self.refused("record", copy, "after"))

    def test_wrong_usage_is_explained(self):
        self.assertIn("needs a program", self.refused("record"))
        self.assertIn("add --cpu", self.refused("record", "--rate", 10, "true"))
        self.assertIn("is the program's", self.refused("record", "-o", "-", "true"))
        self.assertIn("no/out: cannot write", self.refused("record", "-o", "no/out", "true"))

    def test_an_installed_copy_finds_its_library_even_under_an_awkward_path(self):
        prefix = self.folder / "my tools"
        for folder in "bin", "lib/tracekit":
            (prefix / folder).mkdir(parents=True)
        command = [shutil.copy(TRACEKIT, prefix / "bin"), "record", program(), "after"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertIn("libtracekit.so is neither in", done.stderr)
        shutil.copy(pathlib.Path(TRACEKIT).with_name("libtracekit.so"), prefix / "lib/tracekit")
        subprocess.run(command, cwd=self.folder, capture_output=True, check=True)
        self.assertEqual(self.stacks(), {"main>after": 30})
