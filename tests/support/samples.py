"""Files that the agents themselves wrote. Other projects own them, so they are kept beside the checkout."""

from pathlib import Path

import pytest

SAMPLES = Path(__file__).resolve().parents[3] / "shared" / "samples"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="no sample transcripts beside the checkout")
