import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def inputs():
    """Small invented files, each of which stands for a kind of fault."""
    return ROOT / "tests" / "samples"


@pytest.fixture(scope="session")
def shared_data():
    """The path of a public data file that is kept beside the repository, not in it."""

    def find(name):
        path = ROOT.parent / "shared" / "data" / name
        if not path.exists():
            pytest.skip(f"{name} is not in ../shared/data")
        return path

    return find


@pytest.fixture(scope="session")
def cli():
    """Run the command line as a process of its own."""

    def run(*args, **options):
        command = [sys.executable, "-m", "glyphfold", *map(str, args)]
        return subprocess.run(command, capture_output=True, text=True, timeout=240, check=False, **options)

    return run


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as driver:
        # Only WebGL goes through the software GPU. Compositing there too would double the tests' time.
        flags = ["--enable-unsafe-swiftshader", "--disable-gpu-compositing"]
        yield driver.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def own_registry(monkeypatch):
    """A registry that is thrown away after the test, with whatever the test put in it."""
    from glyphfold.plugin import registry

    monkeypatch.setattr(registry, "_registry", None)
    return registry.registry()
