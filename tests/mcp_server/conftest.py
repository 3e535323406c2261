import pytest

from cursor_chat_history.linker.sync import brief_refresh


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    monkeypatch.setattr(brief_refresh, "PATIENCE_SECONDS", 60)
