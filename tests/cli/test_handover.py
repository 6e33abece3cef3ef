"""A table that is still seen to keep a leak when moving to a larger block takes a while."""

from tests.support.case import Case
from tests.support.writer import Capture


class Handover(Case):
    def kept_at(self, share):
        """Each table lives on beside its successor for 1/share of its life."""
        capture, table, frees = Capture(), None, {}
        for tick in range(1, 1000):
            for _ in range(10):
                capture.allocate("main>handle:3", 500)
            if tick in (20, 60, 140, 300, 620):
                if table:
                    frees[tick + (tick + 20) // 2 // (share - 1)] = table
                table = capture.allocate("main>handle:4", 80 * tick)
            if tick in frees:
                capture.free(frees[tick])
            capture.tick()
        self.write(capture)
        finding = self.json("leaks", "--json", "--no-store")["findings"][0]
        return [place["line"] for place in finding["kept_at"]]

    def test_the_old_block_may_overlap_the_new_by_a_tenth_of_its_life(self):
        self.assertEqual(self.kept_at(10), [4])
        self.assertEqual(self.kept_at(8), [])
