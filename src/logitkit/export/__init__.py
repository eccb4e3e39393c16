"""Write a fitted model, with its preprocessing, in a form that runs without Python."""
