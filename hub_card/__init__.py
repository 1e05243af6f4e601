"""The Hub-ready dataset folder: its card, writing it and reading it."""
