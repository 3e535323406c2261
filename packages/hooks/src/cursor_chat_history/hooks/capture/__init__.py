"""What runs inside editors and git."""

from cursor_chat_history.hooks.capture.hook import MAX_PAYLOAD_BYTES, capture_hook

__all__ = ["MAX_PAYLOAD_BYTES", "capture_hook"]
