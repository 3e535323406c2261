"""Choosing the passages of a conversation that tell why some lines are so. No model is called."""
