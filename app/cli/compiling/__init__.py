"""`gfxlens compile`: runs the user's own llc or clang, and compares what it made. The server never imports this."""
