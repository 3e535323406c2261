"""What several agents do alike: prompts, questions, plans, tokens, and folders that a variable moves."""
