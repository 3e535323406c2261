"""`demo`: an invented project and history in a scratch folder, put through the real pipeline."""
