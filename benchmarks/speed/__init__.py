"""Times every command and interface, in multiples of one `git grep` of the tree."""
