"""The one objective: loss, penalty and coordinates."""
