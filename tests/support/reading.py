"""Running one reader by itself."""

from cursor_chat_history.readers import Report


def read_all(reader):
    """Every transcript that the reader finds, by id, and its report."""
    report = Report()
    loaded = [job.load(report) for job in reader.jobs(sorted(reader.files(report)), report)]
    return {transcript.conversation_id: transcript for transcript in loaded if transcript}, report
