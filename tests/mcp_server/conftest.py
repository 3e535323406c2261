import pytest

from cursor_chat_history.linker.sync import lock


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE_SECONDS", 60)
