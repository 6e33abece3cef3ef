"""Two tests of service.py for pytest, of which one needs forty times the memory of the other."""

import service


def test_catalog() -> None:
    assert len(service.load_catalog()) == service.SKUS


def test_report() -> None:
    assert service.spike(service.load_catalog()) > 0
