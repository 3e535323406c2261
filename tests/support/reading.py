"""Running one reader by itself."""

from cursor_chat_history.hooks.formats.report import Report


def read_all(reader):
    """Every transcript that the reader finds, by id, and its report."""
    report = Report()
    loaded = [entry.load(report) for entry in reader.entries(sorted(reader.files(report)), report)]
    return {transcript.conversation_id: transcript for transcript in loaded if transcript}, report
