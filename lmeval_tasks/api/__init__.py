"""Models behind a web API, through their makers' own clients."""
