"""Benchmarks, each beside its peer. `make bench` runs them; docs/performance.md has the figures."""

from functools import cache

import pytest

from decoybench.harness.models import fetch_model
from decoybench.harness.submission import load_submission


@pytest.fixture(scope="session")
def model_path():
    listed = {model.partition("@")[0]: model for model in load_submission("baseline_roberta").models}

    @cache
    def path(name):
        model = fetch_model(listed[name], print)
        return model.folder / "snapshots" / model.commit

    return path


@pytest.fixture
def rate(benchmark, request):
    """Times `work`, and reports it as so many of `items` a second."""

    def measure(work, items, group, rounds=3, **notes):
        benchmark.group = group
        result = benchmark.pedantic(work, rounds=rounds)
        notes["per_second"] = round(items / benchmark.stats.stats.median, 1)
        benchmark.extra_info.update(notes)
        request.node.user_properties.extend(notes.items())
        return result

    return measure


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.getreports("passed"):
        notes = ", ".join(f"{key} {value}" for key, value in report.user_properties)
        terminalreporter.write_line(f"{report.head_line}: {notes}")
