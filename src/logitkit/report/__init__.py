"""Self-contained HTML pages, made from plain records."""
