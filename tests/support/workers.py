"""Making workers take part in work that is too short to be worth sharing."""

from concurrent.futures import Future

from cursor_chat_history.linker import workers


def bring_in_workers(monkeypatch, *, for_every_item=True):
    """Give the list that their answers are added to."""
    answers = []
    real = workers._Worker.answer

    def watched(worker, item):
        answer = real(worker, item)
        if item is not None:
            answers.append(answer)
        return answer

    monkeypatch.setattr(workers._Worker, "answer", watched)
    monkeypatch.setattr(workers, "spare_cores", lambda: 2)
    monkeypatch.setattr(workers, "_is_worth_sharing", lambda *_: True)
    if for_every_item:
        monkeypatch.setattr(Future, "cancel", lambda _: False)
    return answers


def keep_out_workers(monkeypatch):
    monkeypatch.setattr(workers, "_is_worth_sharing", lambda *_: False)
