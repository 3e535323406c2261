"""What may leave: which of a conversation's words may go to other people, or to an agent unasked."""
