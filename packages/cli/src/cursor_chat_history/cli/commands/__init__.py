"""Each command's options and steps. They import what they need when run, which keeps `--help` quick."""
