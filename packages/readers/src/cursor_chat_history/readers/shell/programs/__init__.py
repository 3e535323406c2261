"""What a program that an agent typed into the shell writes. Its source is read, and never run."""
