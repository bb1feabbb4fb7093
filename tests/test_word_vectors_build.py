"""The build's hook, with a folder of wheels for a package index."""

import shutil
import subprocess
import sys
import zipfile

import pytest

import hatch_build
from rbank.errors import RbankError
from rbank.retrieve import tokens
from tests.pools import ROOT


@pytest.fixture
def checkout(project, monkeypatch):
    """The real build settings, round a package with no code."""
    for name in ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE", "NOTICE"):
        shutil.copy(ROOT / name, project)
    for name in ("rbank", "prompts", "sample_pools", "index"):
        (project / name).mkdir()
    (project / "rbank/__init__.py").touch()
    monkeypatch.delenv("UV", raising=False)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(project / "index"))
    return project


def publish(checkout, *, altered=None):
    release = f"wordllama-{hatch_build.VERSION}"
    with zipfile.ZipFile(checkout / f"index/{release}-py3-none-any.whl", "w") as wheel:
        metadata = f"Metadata-Version: 2.1\nName: wordllama\nVersion: {hatch_build.VERSION}\n"
        wheel.writestr(f"{release}.dist-info/METADATA", metadata)
        wheel.writestr(f"{release}.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        for name, (place, _) in hatch_build.FILES.items():
            wheel.writestr(place, b"other" if name == altered else tokens.shipped_file(name).read_bytes())


def build():
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_damaged_file_is_fetched_again_and_a_sound_one_is_not(checkout):
    publish(checkout)
    (checkout / "word_vectors").mkdir()
    for name in hatch_build.FILES:
        (checkout / "word_vectors" / name).write_text("cut short")
    assert build().returncode == 0
    shutil.rmtree(checkout / "index")
    assert build().returncode == 0
    with zipfile.ZipFile(next(checkout.glob("dist/*.whl"))) as wheel:
        for name in hatch_build.FILES:
            assert wheel.read(f"rbank/word_vectors/{name}") == tokens.shipped_file(name).read_bytes()
        assert any(name.endswith("licenses/NOTICE") for name in wheel.namelist())


def test_other_weights_are_refused(checkout):
    publish(checkout, altered="weights.safetensors")
    done = build()
    assert done.returncode == 1 and "safetensors has a wrong SHA-256" in done.stderr
    assert not (checkout / "word_vectors").exists()


def test_an_index_without_the_release_is_a_clear_error(checkout):
    done = build()
    assert done.returncode == 1 and "could not be downloaded" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_bare_checkout_says_how_to_get_the_vectors(monkeypatch, project):
    monkeypatch.setattr(tokens, "shipped", lambda name: project / name)
    with pytest.raises(RbankError, match=r"word vectors are missing.*pip install -e \."):
        tokens.shipped_file("weights.safetensors")
