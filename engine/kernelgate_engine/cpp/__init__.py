"""Just enough C++ to evaluate registrations: nothing is read, expanded or parsed until it is needed."""
