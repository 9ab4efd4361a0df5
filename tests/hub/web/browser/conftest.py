"""Tests in this folder run on the real clock, and need Chromium."""

from pathlib import Path

import pytest

from tests.kit.browser import signed_in_page, toy_hub


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.real_time)
            item.add_marker(pytest.mark.needs("chromium"))


@pytest.fixture
def page(tmp_path):
    """Signed in to `page.hub`, which has toy engines, and lights in the kitchen and the study."""
    return signed_in_page(toy_hub(tmp_path))
