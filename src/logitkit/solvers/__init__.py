"""Methods that minimise the objective, and the driver that says when they are done."""
