"""Just enough of C++ to read registrations: scanner, preprocessor and parser."""
