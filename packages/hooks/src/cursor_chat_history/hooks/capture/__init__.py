"""What runs when an editor or git fires a hook, and the inbox where it leaves its note."""
