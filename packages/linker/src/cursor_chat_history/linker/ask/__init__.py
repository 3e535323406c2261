"""Having the user's own model choose reasons among passages. Only a typed `--ask` leads here."""
