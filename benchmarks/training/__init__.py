"""How many small breaks of the training Python the training checks catch."""
