"""Questions for the user, and what their answers mean."""
