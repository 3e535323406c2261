"""Making workers take part in work that is too short to be worth sharing."""

from concurrent.futures import Future

from cursor_chat_history.linker import workers


def bring_in_workers(monkeypatch, *, for_every_item=True):
    """Give the list that their answers are added to. `for_every_item` needs workers that can start."""
    answers = []

    class Watched(workers._Worker):
        def answer(self, item):
            answer = super().answer(item)
            if item is not None:
                answers.append(answer)
            return answer

    if for_every_item:
        monkeypatch.setattr(Future, "cancel", lambda _: False)
    monkeypatch.setattr(workers, "_Worker", Watched)
    monkeypatch.setattr(workers, "spare_cores", lambda: 2)
    monkeypatch.setattr(workers, "_is_worth_sharing", lambda *_: True)
    return answers


def keep_out_workers(monkeypatch):
    monkeypatch.setattr(workers, "_is_worth_sharing", lambda *_: False)
