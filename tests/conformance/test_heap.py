"""Fresh captures: every heap metric, stack by stack, against memray's own reader."""

from memray import FileReader

from tests.conformance.live import LiveCase, python_rows


def interval_rows(records, keep):
    for record in records:
        kept = [
            i
            for i in record.intervals
            if keep(i.allocated_before_snapshot, i.deallocated_before_snapshot or float("inf"))
        ]
        stack = tuple(reversed(record.stack_trace()))
        yield stack, sum(i.n_bytes for i in kept), sum(i.n_allocations for i in kept)


class Heap(LiveCase):
    def test_peak_leaks_and_temporaries(self):
        for name, capture in self.workloads():
            reader = FileReader(capture)
            for flags, records in (
                ([], reader.get_high_watermark_allocation_records()),
                (["--max-memory-records", 4], reader.get_high_watermark_allocation_records()),
                (["--leaks"], reader.get_leaked_allocation_records()),
                (["--temporary-allocations"], reader.get_temporary_allocation_records(threshold=1)),
                (
                    ["--temporary-allocation-threshold", 5],
                    reader.get_temporary_allocation_records(threshold=5),
                ),
            ):
                with self.subTest(name=name, flags=flags):
                    self.assert_python_stacks(flags, python_rows(records))

    def test_what_a_range_leaves_behind(self):
        for name, capture in self.workloads():
            reader = FileReader(capture)
            lifetimes = list(reader.get_temporal_allocation_records(merge_threads=False))
            last = len(list(reader.get_memory_snapshots())) // 2
            with self.subTest(name):
                self.assert_python_stacks(
                    ["--leaks", "--snapshots", f"0:{last}"],
                    interval_rows(lifetimes, lambda born, died: born <= last < died),
                )
