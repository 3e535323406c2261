"""What may leave: which of a conversation's words may go to other people, or be told to an agent unasked."""
