"""Mirror, learn, plan, move, undo, ask and answer: the service behind every face of itmd."""
