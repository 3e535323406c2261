"""Where our files are, and the log of faults. Hooks use this, so it must stay quick to import."""

from cursor_chat_history.store.disk.atomic_files import OWNER_ONLY, replace_file
from cursor_chat_history.store.disk.config_folders import folders_named_by, remember_folders
from cursor_chat_history.store.disk.fault_log import MAX_LOG_BYTES, log_fault, log_path
from cursor_chat_history.store.disk.locations import beside_store, home_folder, store_path

__all__ = [
    "MAX_LOG_BYTES",
    "OWNER_ONLY",
    "beside_store",
    "folders_named_by",
    "home_folder",
    "log_fault",
    "log_path",
    "remember_folders",
    "replace_file",
    "store_path",
]
