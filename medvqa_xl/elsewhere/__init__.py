"""Replies made outside the harness: prompts go out, and replies come back to be scored."""
